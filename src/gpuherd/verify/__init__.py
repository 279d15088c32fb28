"""A real MPI job across the nodes, and the search for the cause when it fails."""
