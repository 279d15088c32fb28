"""The report of a run, and the formats that render it."""
