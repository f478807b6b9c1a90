"""Loading, editing, walking and emitting lineage."""
