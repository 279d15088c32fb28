---
- name: Give the node its lists of peers
  become: true
  block:
    - name: Survey the nodes
      gpuherd_survey:
        users: "{{ mpi_users }}"

    - name: Plan the lists of peers
      gpuherd_plan_lists:
        steps: "{{ __mpi_steps | default([]) }}"
        users: "{{ mpi_users }}"
      register: __mpi_plan

    - name: Change the lists
      block:
        - name: Write the peers' names and keys, the hostfile and MPI's subnet
          cluster_lists:
            blocks: "{{ item.blocks | default(omit) }}"
            replacements: "{{ item.replacements | default(omit) }}"
            user: "{{ item.user | default(omit) }}"
            authorized_keys: "{{ item.authorized_keys | default(omit) }}"
            hostfile: "{{ item.hostfile | default(omit) }}"
          loop: "{{ __mpi_plan.writes }}"
          loop_control:
            label: "{{ item.user | default('root') }}"
      # An absent user loses their way in, even if another's home cannot be written.
      always:
        - name: Take away the lists of absent users, and a pin that is no longer needed
          setup_removal:
            removal: "{{ item }}"
          loop: "{{ __mpi_plan.removals }}"
          loop_control:
            label: "{{ item.names | join(', ') }}"
