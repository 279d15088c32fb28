---
# These follow steps.yml, from the first step that joins a node to its peers.
- name: One step
  block:
    - name: "Role mpi: give each job user a key on each node"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: mpi/keys}
      when: &is_chosen >-
        __gpuherd_step in (__gpuherd_chosen.steps_of[inventory_hostname] | default('')).split()
      tags: [mpi]

- name: One step
  block:
    - name: "Role mpi: list the peers' names and keys, write the hostfile, and hold MPI to the subnet"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: mpi/lists}
      when: *is_chosen
      tags: [mpi]

- name: One step
  block:
    - name: "Role pycuda: install PyCUDA where there is none"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: pycuda/install}
      when: *is_chosen
      tags: [pycuda]

- name: One step
  block:
    - name: "Role gpu_health: install gpuherd-health"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: gpu_health/command}
      when: *is_chosen
      tags: [gpu_health]
