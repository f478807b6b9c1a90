"""The exported tables take each result once, and nothing is written when nothing is new."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from dataq_platform.core.publish import publish
from dataq_platform.lake import history
from dataq_platform.lake.names import TableName
from dataq_platform.operations import exports
from dataq_platform.operations.exports import edge_table, if_changed, incident_table, new_results
from dataq_platform_tests.operate.lakes import keys, lake_keys, rows
from dataq_platform_tests.support import add, execute, link, result

RESULTS, OTHER = TableName("dataq", "check_results"), TableName("dataq", "other")


def export(project, write=None, table=RESULTS):
    return publish(project, table, write or new_results(project), run_id="export").rows


def passes(project, *ids):
    add(project, *(result("pass", id=each) for each in ids))


def stored(project):
    return history.current_snapshot(project.lake), lake_keys(project.files)


def test_only_new_results_are_written(project, monkeypatch):
    monkeypatch.setattr(exports, "_BATCH_ROWS", 2)
    assert export(project) == 0 and rows(project, RESULTS) == []
    empty = stored(project)
    assert export(project) == 0 and stored(project) == empty
    passes(project, *"abcde")
    assert export(project) == 5
    before = stored(project)
    assert export(project) == 0 and stored(project) == before
    passes(project, "f")
    assert export(project) == 1 and before[1] < stored(project)[1]
    assert rows(project, RESULTS) == list("abcdef")


def test_a_result_that_commits_late_with_a_lower_number_is_not_missed(project, monkeypatch):
    passes(project, "a")
    export(project)
    copy = """INSERT INTO result (suite, id, at, asset_id, check_name, status)
              SELECT suite, %s, at, asset_id, check_name, status FROM result WHERE id = 'a'"""
    with ThreadPoolExecutor(1) as pool, project.database.connection() as db, db.transaction():
        db.execute(copy, ["late"])
        execute(project, copy, "prompt")
        with monkeypatch.context() as patch:
            patch.setattr(exports, "_SETTLING_SECONDS", 0.1)
            assert export(project) == 0
        waiting = pool.submit(new_results, project)
        with pytest.raises(TimeoutError):
            waiting.result(0.2)
        db.execute("COMMIT; BEGIN")
    assert export(project, waiting.result()) == 2
    assert rows(project, RESULTS) == ["a", "late", "prompt"]


def test_exports_that_overlap_or_die_repeat_nothing(project, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    passes(project, "a")
    slow = new_results(project)
    passes(project, "b")
    assert (export(project), export(project, slow)) == (2, 0)
    for name, step in (("c", "lake.write._stamp"), ("d", "core.publish._record")):  # Around the commit.
        passes(project, name)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(f"dataq_platform.{step}", die)
            export(project)
        export(project)
    assert rows(project, RESULTS) == list("abcd")


def test_it_goes_on_from_an_earlier_release_s_table(project):
    passes(project, "a", "b")
    export(project, table=OTHER)
    export(project, f"SELECT * EXCLUDE (seq) FROM {OTHER.sql()}")
    passes(project, "c")
    assert (export(project), export(project)) == (3, 0)
    assert rows(project, RESULTS, columns="id, seq") == [("a", 1), ("b", 2), ("c", 3)]


def test_other_tables_are_written_when_they_differ_or_are_damaged(project):
    def incidents():
        return export(project, if_changed(incident_table(project)), OTHER)

    add(project, result("fail", partition="p"))
    assert incidents() == 1
    before = stored(project)
    assert incidents() == 0 and stored(project) == before
    add(project, result("fail", 1, partition="p"))
    assert (incidents(), incidents()) == (1, 0)
    project.files.delete(keys(project, OTHER)[0])
    project.lake.close()
    assert incidents() == 1 and rows(project, OTHER, columns="occurrences") == [2]


def test_edges_that_were_only_seen_again_are_written_once_a_day(project):
    def edges(seen_at):
        execute(project, "UPDATE edge SET seen_at = %s", seen_at)
        return export(project, if_changed(edge_table(project, "manual:test")), OTHER)

    link(project, ("a", "b"))
    assert [edges(f"2030-01-{at}") for at in ("01 01:00", "01 23:00", "02 01:00")] == [1, 0, 1]
