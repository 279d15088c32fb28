"""What each role entry point must do to a node, worked out from a fresh observation."""
