---
user_env_users: "{{ gpuherd_users | default([]) }}"
user_env_variables: {}
user_env_dotfiles: auto
