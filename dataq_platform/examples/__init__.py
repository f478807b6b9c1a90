"""What `dataq init` copies. Private."""
