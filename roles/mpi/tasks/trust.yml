---
- name: Survey the nodes
  gpuherd_controller:
    call: survey
    users: "{{ mpi_users }}"
  become: true

- name: Plan SSH trust
  gpuherd_controller:
    call: plan
    step: mpi/trust
    users: "{{ mpi_users }}"
  become: true
  register: __mpi_plan

- name: List the nodes' host keys
  ansible.builtin.include_role:
    name: gpuherd_common
    tasks_from: apply
    rolespec_validate: false
  vars:
    gpuherd_common_plan: "{{ __mpi_plan }}"
  when: __mpi_plan.changes | length > 0

- name: Authorize the user's keys from the other nodes
  user_cluster_files:
    user: "{{ item.user }}"
    authorized_keys: "{{ item.authorized_keys }}"
  become: true
  loop: "{{ __mpi_plan.homes | default([]) }}"
  loop_control:
    label: "{{ item.user }}"
