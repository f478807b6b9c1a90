"""Single faults at an exact moment, which the soak reaches only by chance."""

import pytest

from dataq_platform.actions.maintain_lake import maintain_lake
from dataq_platform.actions.verify_lake import verify_lake
from dataq_platform.errors import UnavailableError
from dataq_platform.lake.write import Repair, write
from dataq_platform_tests.operate.lakes import AT_ONCE, ORDERS, lake_keys, put, python, rows
from dataq_platform_tests.support import execute


def test_a_write_that_lost_its_lock_does_not_commit(project):
    put(project, 0, 1)
    same = {"data": "SELECT 7::BIGINT AS id, 1.5::DOUBLE AS amount", "mode": "merge", "key": ["id"]}

    def lose_the_lock():
        holder = """SELECT pg_terminate_backend(pid, 60000) FROM pg_locks JOIN pg_database d ON d.oid = database
                    WHERE locktype = 'advisory' AND datname = current_database()"""
        assert len(execute(project, holder)) == 1

    with pytest.raises(UnavailableError, match=r"^Cannot write raw.orders: its lock was lost"):
        write(project.lake, ORDERS, **same, run_id="first", repair=Repair(check=lose_the_lock))
    assert rows(project) == [0]
    write(project.lake, ORDERS, **same, run_id="again")
    assert rows(project) == [0, 7]


def test_the_draft_of_a_killed_bulk_write_is_a_leftover(make_project):
    project = make_project(AT_ONCE)
    put(project, 0)
    before = lake_keys(project.files)
    script = """
        import polars as pl
        from dataq_platform_tests.operate.lakes import ORDERS, publish
        os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
        publish(project, ORDERS, pl.DataFrame({"id": range(200_000), "amount": 1.5}), run_id="killed")
    """
    python(script, status=-9)
    (draft,) = lake_keys(project.files) - before
    found = verify_lake(project, deep=True)
    assert draft.endswith(".tmp") and not found.drift and found.leftovers == [project.lake.base_path + draft]
    assert maintain_lake(project, "me").orphans == found.leftovers and lake_keys(project.files) == before
