"""The `dataq` command. Private."""
