---
galaxy_info:
  author: The gpuherd maintainers
  description: Adopt PyCUDA or install it in an environment of its own
  license: Apache-2.0
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: Ubuntu
dependencies:
  - role: gpuherd_common
