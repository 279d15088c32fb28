---
- name: Look for drift
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  strategy: linear
  any_errors_fatal: false
  ignore_unreachable: true
  tasks:
    - name: Run the flow
      ansible.builtin.import_tasks: tasks/flow.yml
      vars:
        __gpuherd_action: drift
