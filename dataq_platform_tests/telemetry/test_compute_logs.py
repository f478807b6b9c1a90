import shutil

import pytest
from dagster._core.storage.compute_log_manager import ComputeIOType

from dataq_platform.defs import compute_logs
from dataq_platform.defs.instance import open_instance
from dataq_platform.operations.log_retention import COMPUTE_LOGS
from dataq_platform_tests.pipelines import go


def test_a_steps_output_is_read_from_storage_on_a_machine_that_did_not_run_it(pipeline, storage):
    code = """
        @dg.asset
        def talks() -> None: print("opening postgres://u:hunter22@db")
    """
    project = pipeline(code, storage)
    go(project, "talks")
    with open_instance(project) as instance:
        shutil.rmtree(instance.storage_directory())
        logs, (run_id,) = instance.compute_log_manager, instance.get_run_ids()
        (key,) = logs.get_log_keys_for_log_key_prefix([run_id, "compute_logs"], ComputeIOType.STDERR)
        assert logs.is_capture_complete(key)
        data = logs.get_log_data(key)
        assert data.stdout == b"opening postgres://u:***@db\n"
        assert logs.get_log_metadata(key).stderr_location.startswith(f"{project.files.base_path}_dataq/")
        logs.delete_logs(prefix=[run_id])
        assert not list(project.files.list("_dataq/compute_logs"))


def test_a_run_that_is_cut_short_still_stores_its_log(pipeline):
    project = pipeline()
    with open_instance(project) as instance:
        capture = instance.compute_log_manager.capture_logs(["run", "step"])
        with pytest.raises(KeyboardInterrupt), capture:
            print("last words")
            raise KeyboardInterrupt
    assert project.files.read(f"{COMPUTE_LOGS}run/step.out") == b"last words\n"


def test_a_running_log_can_be_followed_and_a_huge_one_keeps_both_ends(pipeline, monkeypatch):
    monkeypatch.setattr(compute_logs, "_KEPT_AT_EACH_END", 5)
    project, key = pipeline(), ["run", "compute_logs", "step"]

    def stored():
        return {f.key.rpartition("/")[2]: project.files.read(f.key) for f in project.files.list(COMPUTE_LOGS)}

    with open_instance(project) as instance:
        with instance.compute_log_manager.open_log_stream(key, ComputeIOType.STDERR) as log:
            print("first", end="", file=log, flush=True)
            instance.compute_log_manager.on_progress(key)
            assert stored() == {"step.err.partial": b"first"}
            log.write("." * 1000 + "error")
        assert stored() == {"step.err": b"first\n[1,000 bytes are left out]\nerror"}
