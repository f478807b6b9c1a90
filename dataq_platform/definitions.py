"""The code location: `python_module: dataq_platform.definitions` in workspace.yaml."""

from dataq_platform.defs.location import build_definitions

defs = build_definitions()
