---
# docs/variables.md lists every variable.
gpuherd_users:
  - name: mpinode
    create: true

# Each part is manage (the default), check or skip.
gpuherd_parts: {}

# Findings to list as waived, and not count.
gpuherd_ignore: []
