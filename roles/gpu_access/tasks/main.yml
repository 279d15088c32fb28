---
- name: Open the device nodes to their group, now and at boot
  ansible.builtin.import_tasks: modes.yml

- name: Put the job users in the device groups
  ansible.builtin.import_tasks: groups.yml
