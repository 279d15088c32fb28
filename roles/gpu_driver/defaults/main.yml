---
gpu_driver_compute_mode: ""
