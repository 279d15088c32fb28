---
galaxy_info:
  author: The gpuherd maintainers
  description: Make an installed NVIDIA driver usable
  license: Apache-2.0
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: Ubuntu
dependencies:
  - role: gpuherd_common
