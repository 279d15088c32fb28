---
argument_specs:
  main:
    short_description: Make an installed NVIDIA driver usable
  devices:
    short_description: Load the modules and make the device nodes, now and at boot
  loader:
    short_description: Let the dynamic loader find libcuda
