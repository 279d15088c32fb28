---
galaxy_info:
  author: The gpuherd maintainers
  description: Adopt or install a CUDA toolkit
  license: Apache-2.0
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: Ubuntu
dependencies:
  - role: gpuherd_common
