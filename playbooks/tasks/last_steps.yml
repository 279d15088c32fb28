---
# These follow steps.yml, from the first step that joins a node to its peers.
- name: One step
  block:
    - name: "Role mpi: give each job user a key on each node"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: mpi/keys}
      tags: [mpi]

- name: One step
  block:
    - name: "Role mpi: let the nodes find each other by name"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: mpi/names}
      tags: [mpi]

- name: One step
  block:
    - name: "Role mpi: let job users log in among the nodes"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: mpi/trust}
      tags: [mpi]

- name: One step
  block:
    - name: "Role mpi: give each job user a hostfile"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: mpi/hostfile}
      tags: [mpi]

- name: One step
  block:
    - name: "Role mpi: hold MPI to the cluster's subnet"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: mpi/network}
      tags: [mpi]

- name: One step
  block:
    - name: "Role pycuda: install PyCUDA where there is none"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: pycuda/install}
      tags: [pycuda]

- name: One step
  block:
    - name: "Role gpu_health: install gpuherd-health"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: gpu_health/command}
      tags: [gpu_health]
