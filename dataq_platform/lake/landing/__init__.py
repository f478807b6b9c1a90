"""The landing zone: files that others drop outside the catalog. `actions/land.py` ingests them."""
