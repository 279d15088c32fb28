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

- name: Change the nodes
  ansible.builtin.include_tasks: changes.yml
  when: __gpuherd_run.changes

- name: Run an MPI job across the nodes
  ansible.builtin.include_tasks: mpi_test.yml
  when: __gpuherd_run.verifies

- name: Report  # noqa: run-once[task] (the strategy is linear)
  gpuherd_controller:
    call: report
  run_once: true
  register: __gpuherd_report

- name: Fail the nodes that do not pass
  ansible.builtin.fail:
    msg: "The verdict is {{ __gpuherd_report.verdicts[inventory_hostname] }}: see the report above."
  when: inventory_hostname in __gpuherd_report.verdicts
