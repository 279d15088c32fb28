"""Pure functions from observations and wishes to findings and verdicts."""
