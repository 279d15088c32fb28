---
argument_specs:
  main:
    short_description: Adopt an MPI or install Open MPI
    options: &options
      mpi_users:
        description: >-
          The job users, in the form of gpuherd_users, which is the default.
        type: raw
  install:
    short_description: Install Open MPI where there is no MPI
    options: *options
