---
- name: Plan the hooks in users' own files
  gpuherd_controller:
    call: plan
    step: user_env/dotfiles
    users: "{{ user_env_users }}"
  become: true
  register: __user_env_plan

- name: Hook the user's own start-up file
  gpuherd_controller:
    call: hook_dotfile
    user: "{{ item.user }}"
    block: "{{ item.block }}"
  become: true
  loop: "{{ __user_env_plan.hooks | default([]) }}"
  loop_control:
    label: "{{ item.user }}"
