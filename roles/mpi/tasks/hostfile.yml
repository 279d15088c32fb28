---
- name: Survey the nodes
  gpuherd_controller:
    call: survey
    users: "{{ mpi_users }}"
  become: true

- name: Plan the hostfiles
  gpuherd_controller:
    call: plan
    step: mpi/hostfile
    users: "{{ mpi_users }}"
  become: true
  register: __mpi_plan

- name: Write the user's hostfile
  user_cluster_files:
    user: "{{ item.user }}"
    hostfile: "{{ item.hostfile }}"
  become: true
  loop: "{{ __mpi_plan.homes | default([]) }}"
  loop_control:
    label: "{{ item.user }}"
