"""The code that runs inside Ansible, behind the gpuherd_controller action."""
