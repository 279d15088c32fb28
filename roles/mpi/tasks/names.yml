---
- name: Let the nodes find each other by name
  ansible.builtin.import_tasks: lists.yml
  vars: {__mpi_steps: [mpi/names]}
