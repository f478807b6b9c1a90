import os
import shutil
from importlib.util import find_spec


def test_an_altered_extension_is_refused(project, dataq, tmp_path):
    package = "duckdb_extension_ducklake"
    copy = shutil.copytree(find_spec(package).submodule_search_locations[0], tmp_path / "first" / package)
    (file,) = copy.rglob("*.duckdb_extension")
    with file.open("r+b") as stream:
        stream.seek(100_000)
        stream.write(b"altered")
    refusal = dataq("sql", "SELECT 1", env=os.environ | {"PYTHONPATH": str(copy.parent)}, status=3).stderr
    assert "ducklake extension does not load" in refusal and "signature" in refusal
