---
- name: Plan the device modes
  gpuherd_controller:
    call: plan
    step: gpu_access/modes
    users: "{{ gpu_access_users }}"
  become: true
  register: __gpu_access_plan

- name: Create the device groups
  ansible.builtin.group:
    name: "{{ item }}"
    system: true
  become: true
  loop: "{{ __gpu_access_plan.groups | default([]) }}"

- name: Open the closed device nodes
  ansible.builtin.file:
    path: "{{ item.path }}"
    group: "{{ item.group }}"
    mode: "{{ item.mode }}"
    follow: false
  become: true
  loop: "{{ __gpu_access_plan.nodes | default([]) }}"
  loop_control:
    label: "{{ item.path }}"

- name: Keep them open across boots
  ansible.builtin.include_role:
    name: gpuherd_common
    tasks_from: apply
    rolespec_validate: false
  vars:
    gpuherd_common_plan: "{{ __gpu_access_plan }}"
  when: __gpu_access_plan.changes | length > 0
