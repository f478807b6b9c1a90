load_from:
  - python_file: {relative_path: ingest.py, location_name: ingest}
  - python_file: {relative_path: transform.py, location_name: transform}
