---
- name: Give each job user a hostfile
  ansible.builtin.import_tasks: lists.yml
  vars: {__mpi_steps: [mpi/hostfile]}
