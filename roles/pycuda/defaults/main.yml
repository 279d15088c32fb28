---
pycuda_version: ""
pycuda_pip_arguments: ""
