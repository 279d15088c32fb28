---
- name: Take one step
  # For each task. Ansible's own modules would wait for a frozen node without end.
  timeout: "{{ __gpuherd_seconds_of[__gpuherd_step] }}"
  # The tags were applied when the step was chosen.
  tags: [always]
  block:
    - name: Run the role, and survive its failure
      block:
        - name: Run the role's entry point
          ansible.builtin.include_role:
            name: "{{ __gpuherd_step | dirname }}"
            tasks_from: "{{ __gpuherd_step | basename }}"
            # The inventory was checked as a whole, before any node was touched.
            rolespec_validate: false
          # On a block, it would be worked out again for each of the role's tasks.
          when: >-
            __gpuherd_step in (__gpuherd_chosen.steps_of[inventory_hostname] | default('')).split()
      rescue:
        - name: Record the failure
          gpuherd_record_failure:
            step: "{{ __gpuherd_step }}"

    - name: Run its handlers, and survive their failure
      block:
        - name: Run the handlers
          ansible.builtin.meta: flush_handlers
      rescue:
        - name: Record the failure
          gpuherd_record_failure:
            step: "{{ __gpuherd_step }}"
