---
galaxy_info:
  author: The gpuherd maintainers
  description: Tasks that the other roles share. Not for direct use
  license: Apache-2.0
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: Ubuntu
dependencies: []
