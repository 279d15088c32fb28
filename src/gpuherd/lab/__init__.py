"""A cluster of Podman containers in which only the GPU is simulated."""

SIMULATION_NOTICE = "Lab nodes are containers, and their GPU is simulated."
