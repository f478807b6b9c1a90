"""Object stores, for the lake's own files and for connections to other people's. Private."""
