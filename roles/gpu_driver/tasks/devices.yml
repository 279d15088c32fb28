---
- name: Plan the modules and device nodes
  gpuherd_controller:
    call: plan
    step: gpu_driver/devices
  become: true
  register: __gpu_driver_plan

- name: Bring the driver up
  ansible.builtin.include_role:
    name: gpuherd_common
    tasks_from: apply
    rolespec_validate: false
  vars:
    gpuherd_common_plan: "{{ __gpu_driver_plan }}"
  when: __gpu_driver_plan.changes | length > 0
