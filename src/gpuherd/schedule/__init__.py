"""Running the drift check every night."""
