---
- name: Hold MPI to the cluster's subnet
  ansible.builtin.import_tasks: lists.yml
  vars: {__mpi_steps: [mpi/network]}
