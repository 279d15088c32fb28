---
- name: Plan the launcher wrapper
  gpuherd_controller:
    call: plan
    step: gpu_access/wrapper
  become: true
  register: __gpu_access_plan

- name: Install gpuherd-one-gpu
  ansible.builtin.include_role:
    name: gpuherd_common
    tasks_from: apply
    rolespec_validate: false
  vars:
    gpuherd_common_plan: "{{ __gpu_access_plan }}"
  when: __gpu_access_plan.changes | length > 0
