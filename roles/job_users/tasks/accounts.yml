---
- name: Plan the accounts
  gpuherd_controller:
    call: plan
    step: job_users/accounts
    users: "{{ job_users_users }}"
  become: true
  register: __job_users_plan

- name: Create the accounts
  ansible.builtin.user:
    name: "{{ item }}"
    shell: "{{ job_users_shell }}"
    create_home: true
  become: true
  loop: "{{ __job_users_plan.accounts | default([]) }}"
