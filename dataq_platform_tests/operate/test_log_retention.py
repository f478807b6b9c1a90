"""Compute logs and audit files go only when `upkeep` says so."""

import os
import time
from datetime import timedelta
from pathlib import Path

from dataq_platform.core.verify_lake import verify_lake
from dataq_platform.operations.audit_log import read_audit
from dataq_platform.operations.lake_upkeep import maintain_lake
from dataq_platform.telemetry.audit import FOLDER, entry_line
from dataq_platform.telemetry.spool import NAME_TIME
from dataq_platform.times import now
from dataq_platform_tests.operate.lakes import put


def aged(path, days, content=b"text"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    os.utime(path, (time.time() - days * 86400,) * 2)
    return path


def test_old_logs_go_only_when_asked(make_project):
    project = make_project()
    put(project, 0)
    lake, local = Path(project.lake.base_path), project.state_dir / "dagster/storage"

    def audit_file(days):
        at = now() - timedelta(days=days)
        return aged(
            lake / f"{FOLDER}{at:%F}/{at:{NAME_TIME}}-0.jsonl", 999, entry_line(f"{days}", "a", "ok", {})
        )

    old = [
        audit_file(101),
        aged(lake / "_dataq/compute_logs/first/compute_logs/step.err", 11),
        aged(local / "first/compute_logs/step.err", 11),
    ]
    kept = [
        audit_file(99),
        aged(lake / FOLDER / "yours.jsonl", 999, b""),
        aged(lake / "_dataq/compute_logs/second/compute_logs/step.err", 9),
        aged(local / "first/step/result", 999),
    ]
    assert "audit_files" not in maintain_lake(project, "me").deleted

    project = make_project("upkeep: {keep_compute_logs: 10d, keep_audit_log: 100d}")
    counts = {"compute_log_files": 2, "audit_files": 1}.items()
    assert maintain_lake(project, "me", dry_run=True).deleted.items() >= counts
    assert all(path.exists() for path in old)
    assert maintain_lake(project, "me").deleted.items() >= counts
    assert all(path.exists() for path in kept) and not any(path.parent.exists() for path in old)

    log = read_audit(project, limit=100)
    assert (log.damaged, log.problem, verify_lake(project, deep=True).drift) == ([], None, [])
    assert {entry["action"] for entry in log.entries} == {"99", "lake.maintain"}
    assert log.entries[0]["details"]["deleted"]["audit_files"] == 1
