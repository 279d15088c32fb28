---
- name: Let job users log in among the nodes
  ansible.builtin.import_tasks: lists.yml
  vars: {__mpi_steps: [mpi/trust]}
