---
- name: Remove the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove the nodes
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, gpuherd, lab, down]
      changed_when: true
