---
- name: Plan the toolkit's link
  gpuherd_controller:
    call: plan
    step: cuda_toolkit/link
    users: "{{ cuda_toolkit_users }}"
  become: true
  register: __cuda_toolkit_plan

- name: Link /usr/local/cuda
  ansible.builtin.file:
    src: "{{ __cuda_toolkit_plan.target }}"
    dest: /usr/local/cuda
    state: link
    follow: false
  become: true
  when: __cuda_toolkit_plan.changes | length > 0
