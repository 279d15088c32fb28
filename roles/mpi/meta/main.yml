---
galaxy_info:
  author: The gpuherd maintainers
  description: Adopt or install MPI, and join the nodes into a cluster
  license: Apache-2.0
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: Ubuntu
dependencies:
  - role: gpuherd_common
