"""OpenLineage events from other tools as edges, results and runs."""
