---
- name: Plan the exports
  gpuherd_controller:
    call: plan
    step: user_env/exports
    users: "{{ user_env_users }}"
  become: true
  register: __user_env_plan

- name: Write the exports and their hooks
  ansible.builtin.include_role:
    name: gpuherd_common
    tasks_from: apply
    rolespec_validate: false
  vars:
    gpuherd_common_plan: "{{ __user_env_plan }}"
  when: __user_env_plan.changes | length > 0
