---
galaxy_info:
  author: The gpuherd maintainers
  description: Let job users open the GPU's device nodes
  license: Apache-2.0
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: Ubuntu
dependencies:
  - role: gpuherd_common
