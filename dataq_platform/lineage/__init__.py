"""Edges, walks, the emitter and one module per source. Private."""
