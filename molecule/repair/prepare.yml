---
- name: Break the nodes
  hosts: all
  gather_facts: false
  tasks:
    - name: Make each fault
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, gpuherd, lab, break, "{{ inventory_hostname }}", "{{ item }}"]
      delegate_to: localhost
      vars:
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
      changed_when: true
      loop: "{{ lab_faults }}"

    - name: See that CUDA now fails for the job user
      cuda_device_query:
        user: mpinode
      become: true
      register: query
      failed_when: query.passed
