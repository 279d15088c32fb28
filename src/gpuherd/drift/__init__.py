"""What changed on the nodes, since when, and who has been told."""
