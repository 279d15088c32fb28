---
- name: Choose each node's steps  # noqa: run-once[task] (the strategy is linear)
  gpuherd_controller:
    call: choose_steps
  run_once: true
  register: __gpuherd_chosen

# Every host loops over the same list: Ansible does not keep the order of per-host lists.
- name: Take the steps in order
  ansible.builtin.include_tasks: step.yml
  loop: "{{ __gpuherd_chosen.steps }}"
  loop_control:
    loop_var: __gpuherd_step
    label: "{{ __gpuherd_step.name }}"

- name: Observe the changed nodes again
  gpuherd_controller:
    call: observe_again
  become: true
  when: __gpuherd_chosen.steps | length > 0 and not ansible_check_mode
