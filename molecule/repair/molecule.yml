---
# Provisioned nodes are broken in several ways at once, repaired and restarted.
provisioner:
  playbooks:
    converge: ../../playbooks/repair.yml
  inventory:
    group_vars:
      all:
        lab_arguments: [--nodes=2, --profile=tk1, --profile=x86]
    host_vars:
      tegra101:
        lab_faults: [access.group, access.device_mode, driver.libcuda_missing, toolkit.link]
      tegra102:
        lab_faults: [access.group, driver.not_loaded, env.missing]
scenario:
  test_sequence: [destroy, create, prepare, converge, idempotence, side_effect, verify, destroy]
