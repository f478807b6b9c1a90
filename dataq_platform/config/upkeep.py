"""The `upkeep` section."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field

from dataq_platform.config.duration import CronOrNever, Duration
from dataq_platform.config.model import Model

_Age = Annotated[Duration, Field(ge=timedelta(0))]


class UpkeepSettings(Model):
    """Verification, compaction, expiry and retention."""

    verify: CronOrNever = "23 * * * *"
    """When `dataq lake verify` runs: a cron expression in UTC, or `never`."""
    verify_deep: CronOrNever = "41 2 * * 0"
    """When `dataq lake verify --deep` runs."""
    maintain: CronOrNever = "41 3 * * *"
    """When `dataq lake maintain` runs."""
    keep_snapshots: _Age = timedelta(days=30)
    """How far back tables can be read and restored."""
    keep_writes: Annotated[int, Field(ge=1)] = 8
    """How many of each table's latest snapshots are kept at any age. The freshness monitor needs them."""
    keep_files: _Age = timedelta(days=7)
    """How long a file is kept after nothing refers to it. An older backup may miss files."""
    keep_results: _Age = timedelta(days=400)
    """How long check results, run records and sent alerts are kept."""
    keep_compute_logs: _Age | None = None
    """How long the stored output of Dagster's steps is kept. Without it, for ever."""
    keep_audit_log: _Age | None = None
    """How long audit entries are kept. Without it, for ever."""
