"""Other catalogs that lineage is pulled from."""
