---
argument_specs:
  main:
    short_description: Adopt or install MPI, and join the nodes into a cluster
    description:
      - >-
        Adopts the MPI that is there, or installs one, and joins the nodes into a cluster.
    options: &options
      mpi_users:
        description: >-
          The job users, in the form of gpuherd_users, which is the default.
        type: raw
      mpi_cluster:
        description: Hosts with the same value form one cluster.
        type: str
        default: default
      mpi_implementation:
        description: >-
          The MPI that the node must have. If empty, one that is there is adopted, and
          otherwise that of its peers, or Open MPI, is installed.
        type: str
        choices: ["", openmpi, mpich]
        default: ""
      mpi_network:
        description: >-
          The cluster's subnet, such as 10.0.0.0/24. If empty, the one that most nodes
          are on.
        type: str
        default: ""
      mpi_slots:
        description: The node's slots in the hostfile. It is gpu, core or a number.
        type: raw
        default: gpu
  install:
    short_description: Install MPI where there is none
    options: *options
  keys:
    short_description: Give each job user a key on each node
    options: *options
  names:
    short_description: Let the nodes find each other by name
    options: *options
  trust:
    short_description: Let job users log in among the nodes
    options: *options
  hostfile:
    short_description: Give each job user a hostfile
    options: *options
  network:
    short_description: Hold MPI to the cluster's subnet
    options: *options
  lists:
    short_description: Take the steps names, trust, hostfile and network together
    options: *options
