---
argument_specs:
  main:
    short_description: Make an installed NVIDIA driver usable
    options: &options
      gpu_driver_compute_mode:
        description: >-
          The compute mode of every GPU, now and after each boot. If empty, it is left
          alone. A Jetson has none.
        type: str
        choices: ["", default, exclusive_process]
        default: ""
  devices:
    short_description: Load the modules and make the device nodes, now and at boot
  loader:
    short_description: Let the dynamic loader find libcuda
  compute_mode:
    short_description: Keep the declared compute mode
    options: *options
