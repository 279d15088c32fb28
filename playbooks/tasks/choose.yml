---
- name: Choose each node's steps  # noqa: run-once[task] (the strategy is linear)
  gpuherd_next_changes:
  run_once: true
  register: __gpuherd_chosen

# Every task of a role reads this, and Ansible walks the whole of a variable to read a part.
- name: Choose each step's time limit  # noqa: run-once[task] (the strategy is linear)
  ansible.builtin.set_fact:
    __gpuherd_seconds_of: "{{ __gpuherd_chosen.seconds_of }}"
  run_once: true
  when: __gpuherd_chosen.has_work
