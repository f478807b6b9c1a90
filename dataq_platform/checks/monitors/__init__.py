"""The automatic monitors. A metric is a change as a multiple of what is tolerated, so 1 is flagged."""
