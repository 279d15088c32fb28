---
cuda_toolkit_users: "{{ gpuherd_users | default([]) }}"
cuda_toolkit_version: ""
