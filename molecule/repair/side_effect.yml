---
- name: Restart the nodes
  hosts: all
  gather_facts: false
  tasks:
    - name: Boot each node again
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, gpuherd, lab, restart, "{{ inventory_hostname }}"]
      delegate_to: localhost
      vars:
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
      changed_when: true

- name: Check the restarted nodes
  ansible.builtin.import_playbook: ../../playbooks/check.yml
