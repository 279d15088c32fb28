---
gpu_access_users: "{{ gpuherd_users | default([]) }}"
gpu_access_groups: []
