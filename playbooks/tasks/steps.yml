---
# The order is that of policy/steps.py. Each step has a block of its own, since at an include
# Ansible copies the whole enclosing block for each host.
- name: One step
  block:
    - name: "Role job_users: create the job users"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: job_users/accounts}
      when: &is_chosen >-
        __gpuherd_step in (__gpuherd_chosen.steps_of[inventory_hostname] | default('')).split()
      tags: [job_users, users]

- name: One step
  block:
    - name: "Role job_users: let job users log in with their ssh_keys"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: job_users/logins}
      when: *is_chosen
      tags: [job_users, users]

- name: One step
  block:
    - name: "Role gpu_driver: install a driver where there is none"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: gpu_driver/install}
      when: *is_chosen
      tags: [gpu_driver, driver]

- name: One step
  block:
    - name: "Role gpu_driver: load the modules and make the device nodes, now and at boot"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: gpu_driver/devices}
      when: *is_chosen
      tags: [gpu_driver, driver]

- name: One step
  block:
    - name: "Role gpu_driver: let the dynamic loader find libcuda"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: gpu_driver/loader}
      when: *is_chosen
      tags: [gpu_driver, driver]

- name: One step
  block:
    - name: "Role gpu_access: open the device nodes to their group, now and at boot"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: gpu_access/modes}
      when: *is_chosen
      tags: [gpu_access, access]

- name: One step
  block:
    - name: "Role gpu_access: put the job users in the device groups"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: gpu_access/groups}
      when: *is_chosen
      tags: [gpu_access, access]

- name: One step
  block:
    - name: "Role gpu_driver: keep the driver ready, and away from unattended upgrades"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: gpu_driver/services}
      when: *is_chosen
      tags: [gpu_driver, driver]

- name: One step
  block:
    - name: "Role gpu_driver: keep the declared compute mode"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: gpu_driver/compute_mode}
      when: *is_chosen
      tags: [gpu_driver, driver]

- name: One step
  block:
    - name: "Role jetson: set a Jetson's power mode, clocks and package holds"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: jetson/settings}
      when: *is_chosen
      tags: [jetson, driver]

- name: One step
  block:
    - name: "Role gpu_access: install the wrapper that gives each process its own GPU"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: gpu_access/wrapper}
      when: *is_chosen
      tags: [gpu_access, access]

- name: One step
  block:
    - name: "Role container_toolkit: give Docker's and Podman's containers the GPU"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: container_toolkit/install}
      when: *is_chosen
      tags: [container_toolkit, containers]

- name: One step
  block:
    - name: "Role cuda_toolkit: install a toolkit where there is none"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: cuda_toolkit/install}
      when: *is_chosen
      tags: [cuda_toolkit, toolkit]

- name: One step
  block:
    - name: "Role cuda_toolkit: point /usr/local/cuda to the toolkit"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: cuda_toolkit/link}
      when: *is_chosen
      tags: [cuda_toolkit, toolkit]

- name: One step
  block:
    - name: "Role cuda_toolkit: give nvcc a gcc that it accepts"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: cuda_toolkit/compiler}
      when: *is_chosen
      tags: [cuda_toolkit, toolkit]

- name: One step
  block:
    - name: "Role mpi: install MPI where there is none"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: mpi/install}
      when: *is_chosen
      tags: [mpi]

- name: One step
  block:
    - name: "Role rcuda: unpack rCUDA"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: rcuda/install}
      when: *is_chosen
      tags: [rcuda]

- name: One step
  block:
    - name: "Role rcuda: start the server, or list a client's servers"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: rcuda/configure}
      when: *is_chosen
      tags: [rcuda]

- name: One step
  block:
    - name: "Role cuda_samples: bring the samples to the node"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: cuda_samples/install}
      when: *is_chosen
      tags: [cuda_samples]

- name: One step
  block:
    - name: "Role cuda_samples: build each job user's copy"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: cuda_samples/build}
      when: *is_chosen
      tags: [cuda_samples]

- name: One step
  block:
    - name: "Role user_env: write each user's exports, and hook them from the system's start-up files"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: user_env/exports}
      when: *is_chosen
      tags: [user_env, env]

- name: One step
  block:
    - name: "Role user_env: hook a user's own start-up file where the system's fall short"
      ansible.builtin.include_tasks: step.yml
      vars: {__gpuherd_step: user_env/dotfiles}
      when: *is_chosen
      tags: [user_env, env]
