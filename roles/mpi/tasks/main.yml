---
- name: Install MPI where there is none
  ansible.builtin.import_tasks: install.yml

- name: Give each job user a key on each node
  ansible.builtin.import_tasks: keys.yml

- name: Let the nodes find each other by name
  ansible.builtin.import_tasks: names.yml

- name: Let job users log in among the nodes
  ansible.builtin.import_tasks: trust.yml

- name: Give each job user a hostfile
  ansible.builtin.import_tasks: hostfile.yml

- name: Hold MPI to the cluster's subnet
  ansible.builtin.import_tasks: network.yml
