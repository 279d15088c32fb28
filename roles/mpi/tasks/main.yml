---
- name: Install MPI where there is none
  ansible.builtin.import_tasks: install.yml
  tags: [mpi]

- name: Give each job user a key on each node
  ansible.builtin.import_tasks: keys.yml
  tags: [mpi]

- name: Take the steps names, trust, hostfile and network together
  ansible.builtin.import_tasks: lists.yml
  tags: [mpi]
