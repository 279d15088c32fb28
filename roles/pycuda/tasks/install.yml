---
- name: Plan PyCUDA
  gpuherd_controller:
    call: plan
    step: pycuda/install
  become: true
  register: __pycuda_plan

- name: Install what PyCUDA is built with
  ansible.builtin.include_role:
    name: gpuherd_common
    tasks_from: apply
    rolespec_validate: false
  vars:
    gpuherd_common_plan: "{{ __pycuda_plan }}"
  when: __pycuda_plan.changes | length > 0

# The distribution's NumPy is known to run on the board, where PyPI's may not.
- name: Install PyCUDA
  ansible.builtin.pip:
    name: ["{{ __pycuda_plan.requirement }}"]
    virtualenv: /opt/gpuherd/pycuda
    virtualenv_command: /usr/bin/python3 -m venv --system-site-packages
    extra_args: "{{ pycuda_pip_arguments | default(omit, true) }}"
    umask: "0022"
  environment:
    PATH: "{{ __pycuda_plan.path }}"
  become: true
  when: __pycuda_plan.changes | length > 0 and not ansible_check_mode
