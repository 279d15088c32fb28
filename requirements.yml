---
# The roles use only ansible.builtin.
collections: []
