"""The code location: `python_module: dataq_platform.definitions` in workspace.yaml."""

import gc

from dataq_platform.defs.location import build_definitions

defs = build_definitions()
# These stay for the life of the process, and Dagster goes on to build a job for each schedule.
gc.freeze()
