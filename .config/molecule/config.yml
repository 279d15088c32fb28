---
# What every scenario shares. The lab makes the nodes, so molecule needs no driver.
prerun: false
driver:
  name: default
platforms:
  - name: tegra101
  - name: tegra102
provisioner:
  name: ansible
  env:
    # Molecule turns it off by default.
    ANSIBLE_HOST_KEY_CHECKING: "true"
    ANSIBLE_DISPLAY_SKIPPED_HOSTS: "false"
    ANSIBLE_LIBRARY: ${MOLECULE_PROJECT_DIRECTORY}/library
    ANSIBLE_MODULE_UTILS: ${MOLECULE_PROJECT_DIRECTORY}/module_utils
    GPUHERD_LAB: molecule-${MOLECULE_SCENARIO_NAME}
  playbooks:
    create: ../common/create.yml
    destroy: ../common/destroy.yml
verifier:
  name: testinfra
  directory: ../common/tests
  env:
    GPUHERD_LAB: molecule-${MOLECULE_SCENARIO_NAME}
