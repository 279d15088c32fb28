---
- name: Observe the nodes, and choose the steps that each needs
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  strategy: linear
  any_errors_fatal: false
  ignore_unreachable: true
  tasks:
    - name: Read the inventory, and observe the nodes
      ansible.builtin.import_tasks: tasks/observe.yml
      vars:
        __gpuherd_action: provision
      tags: [always]

    - name: Look at the rest of the cluster
      ansible.builtin.import_tasks: tasks/witnesses.yml
      tags: [always]

    - name: Ask Kubernetes what is cordoned
      ansible.builtin.import_tasks: tasks/cordons.yml
      tags: [always]

    - name: Choose the steps
      ansible.builtin.import_tasks: tasks/choose.yml
      tags: [always]

# Plays of their own, which can end at once: a task that is skipped costs a fork for each host.
- name: Provision the nodes
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  strategy: linear
  any_errors_fatal: false
  ignore_unreachable: true
  tasks:
    - name: Get ready for the steps
      tags: [always]
      block:
        - &end_without_work
          name: End the play if every node is as declared
          ansible.builtin.meta: end_play
          when: not __gpuherd_chosen.has_work | default(false)

        - &leave_out_others
          name: Leave out the hosts that the run is not for
          ansible.builtin.meta: end_host
          when: inventory_hostname not in __gpuherd_run.hosts | default([inventory_hostname])

        - name: Drain nodes, and see which jobs run before the changes
          ansible.builtin.include_tasks: tasks/before_steps.yml
          when: __gpuherd_chosen.needs_preparing

        - name: Leave out the nodes that need none of these steps
          ansible.builtin.meta: end_host
          when: inventory_hostname not in __gpuherd_chosen.to_set_up

    - name: Take the steps that were chosen
      ansible.builtin.import_tasks: tasks/steps.yml

- name: Join the nodes, and take the last steps
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  strategy: linear
  any_errors_fatal: false
  ignore_unreachable: true
  tasks:
    - <<: *end_without_work
      tags: [always]

    - name: Leave out the nodes that need none of these steps
      ansible.builtin.meta: end_host
      when: inventory_hostname not in __gpuherd_chosen.to_join
      tags: [always]

    - name: Take the steps that were chosen
      ansible.builtin.import_tasks: tasks/last_steps.yml

- name: Finish the changes
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  strategy: linear
  any_errors_fatal: false
  ignore_unreachable: true
  tasks:
    - name: See what the steps did
      tags: [always]
      block:
        - *end_without_work
        - *leave_out_others

        - name: Reboot where that is allowed, and repair what the steps uncovered
          ansible.builtin.include_tasks: tasks/after_steps.yml

        - name: Keep the changes, or take them back
          ansible.builtin.include_tasks: tasks/trial.yml
          when: __gpuherd_chosen.is_on_trial | default(false)

- name: Check and verify the cluster
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  strategy: linear
  any_errors_fatal: false
  ignore_unreachable: true
  tasks:
    - <<: *leave_out_others
      tags: [always]

    - name: Run an MPI job across the nodes
      ansible.builtin.import_tasks: tasks/mpi_test.yml
      when: __gpuherd_run.verifies | default(false)
      tags: [verify, mpi]

    - name: Report
      ansible.builtin.import_tasks: tasks/report.yml
