---
job_users_users: "{{ gpuherd_users | default([]) }}"
job_users_shell: /bin/bash
