---
argument_specs:
  main:
    short_description: Adopt or install a CUDA toolkit
    options: &options
      cuda_toolkit_users:
        description: >-
          The job users, in the form of gpuherd_users, which is the default.
        type: raw
      cuda_toolkit_version:
        description: >-
          The toolkit that the node must have, such as "12.6", in quotes. If empty, one
          that is there is adopted, and otherwise the one for the L4T release or driver is
          installed.
        type: str
        default: ""
  install:
    short_description: Install a toolkit where there is none
    options: *options
  link:
    short_description: Point /usr/local/cuda to the toolkit
    options: *options
