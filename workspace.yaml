# Add your other code locations here: DataQ watches them all.
load_from:
  - python_module:
      module_name: dataq_platform.definitions
      location_name: dataq
