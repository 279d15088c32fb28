---
- name: Open the device nodes to their group, now and at boot
  ansible.builtin.import_tasks: modes.yml

- name: Put the job users in the device groups
  ansible.builtin.import_tasks: groups.yml

- name: Install the wrapper that gives each process its own GPU
  ansible.builtin.import_tasks: wrapper.yml
