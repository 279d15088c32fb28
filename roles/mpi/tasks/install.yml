---
- name: Survey the nodes
  gpuherd_controller:
    call: survey
    users: "{{ mpi_users }}"
  become: true

- name: Plan MPI
  gpuherd_controller:
    call: plan
    step: mpi/install
    users: "{{ mpi_users }}"
  become: true
  register: __mpi_plan

- name: Install MPI
  ansible.builtin.include_role:
    name: gpuherd_common
    tasks_from: apply
    rolespec_validate: false
  vars:
    gpuherd_common_plan: "{{ __mpi_plan }}"
  when: __mpi_plan.changes | length > 0
