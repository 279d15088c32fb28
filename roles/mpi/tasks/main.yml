---
- name: Install Open MPI where there is no MPI
  ansible.builtin.import_tasks: install.yml
