import subprocess
import sys
from pathlib import Path

import pytest

from dataq_platform_tests.support import add, execute, link, result

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# It would soon revoke its own token or remove its own user, and from then on test only the 401.
KEEP_THE_FUZZER = """
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER keep BEFORE DELETE OR UPDATE ON account FOR EACH ROW WHEN (OLD.id = 1) EXECUTE FUNCTION keep();
CREATE TRIGGER keep BEFORE DELETE ON credential FOR EACH ROW WHEN (OLD.id = 1) EXECUTE FUNCTION keep();
"""


@pytest.mark.slow
def test_schemathesis_finds_no_server_error_and_no_answer_unlike_the_schema(site, admin, project, tmp_path):
    link(project, ("raw.orders", "curated.orders", "id", "id"))
    add(project, result("fail", suite="orders"), result("warn", on="curated.orders", metric=1.5))
    execute(project, KEEP_THE_FUZZER)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{site.url}/api/v1/openapi.json"]
    command += ["-H", f"Authorization: {admin.headers['Authorization']}", "--checks", CHECKS, "--no-color"]
    command += ["--phases", "coverage,fuzzing", "--seed", "1", "--max-examples", "10"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr
    assert admin.get("/api/v1/me").json()["role"] == "admin"
