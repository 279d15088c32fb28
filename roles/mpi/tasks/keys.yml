---
- name: Survey the nodes
  gpuherd_controller:
    call: survey
    users: "{{ mpi_users }}"
  become: true

- name: Plan the users' keys
  gpuherd_controller:
    call: plan
    step: mpi/keys
    users: "{{ mpi_users }}"
  become: true
  register: __mpi_plan

- name: Make a key on the node
  user_cluster_files:
    user: "{{ item.user }}"
    key: "{{ item.key }}"
  become: true
  loop: "{{ __mpi_plan.homes | default([]) }}"
  loop_control:
    label: "{{ item.user }}"
