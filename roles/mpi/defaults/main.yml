---
mpi_users: "{{ gpuherd_users | default([]) }}"
