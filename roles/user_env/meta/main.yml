---
galaxy_info:
  author: The gpuherd maintainers
  description: Give job users the CUDA and MPI paths in every kind of shell
  license: Apache-2.0
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: Ubuntu
dependencies:
  - role: gpuherd_common
