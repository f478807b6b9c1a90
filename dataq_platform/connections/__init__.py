"""One module per engine, behind one protocol. Private."""
