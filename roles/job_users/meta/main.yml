---
galaxy_info:
  author: The gpuherd maintainers
  description: Create the job users that are declared with create
  license: Apache-2.0
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: Ubuntu
dependencies:
  - role: gpuherd_common
