---
# Plays target all hosts, since `hosts:` cannot read gpuherd_hosts from the inventory.
# They fall back on localhost only so that an empty inventory fails here.
- name: Read the inventory  # noqa: run-once[task] (the strategy is linear)
  gpuherd_controller:
    call: begin
    action: "{{ __gpuherd_action }}"
  run_once: true
  register: __gpuherd_run

- name: Leave out the hosts outside gpuherd_hosts
  ansible.builtin.meta: end_host
  when: inventory_hostname not in __gpuherd_run.hosts

- name: Observe the nodes
  gpuherd_controller:
    call: observe
  become: true
  register: __gpuherd_node

# Every host loops over the same list: Ansible does not keep the order of per-host lists.
- name: Take the steps in order
  ansible.builtin.include_tasks: step.yml
  loop: "{{ __gpuherd_run.steps if __gpuherd_node.steps else [] }}"
  loop_control:
    loop_var: __gpuherd_step
    label: "{{ __gpuherd_step.name }}"

- name: Observe the nodes again
  gpuherd_controller:
    call: observe_again
  become: true
  when: __gpuherd_node.steps | length > 0 and not ansible_check_mode

- name: Report  # noqa: run-once[task] (the strategy is linear)
  gpuherd_controller:
    call: report
  run_once: true
  register: __gpuherd_report

- name: Fail the nodes that do not pass
  ansible.builtin.fail:
    msg: "The verdict is {{ __gpuherd_report.verdicts[inventory_hostname] }}: see the report above."
  when: inventory_hostname in __gpuherd_report.verdicts
