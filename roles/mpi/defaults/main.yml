---
mpi_users: "{{ gpuherd_users | default([]) }}"
mpi_cluster: default
mpi_implementation: ""
mpi_network: ""
mpi_slots: gpu
