---
__gpuherd_common_reinstall:
  - apt-get
  - install
  - --reinstall
  - --yes
  - --no-remove
  - --no-install-recommends
  - --option=DPkg::Lock::Timeout=300
  - --
