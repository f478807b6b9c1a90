"""Asset identity, aliases, registry and owners. Private."""
