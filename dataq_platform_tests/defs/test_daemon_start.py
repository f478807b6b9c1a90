"""`dataq exec -- dagster-daemon run` does not give up while Postgres is down."""

import os
import socket
import subprocess

from dataq_platform_tests.conftest import DATAQ


def test_it_names_the_cause_and_tries_again(tmp_path):
    (tmp_path / "dataq.yaml").write_text("project: shop\n")
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        environment = os.environ | {
            "DATAQ_CONFIG": str(tmp_path / "dataq.yaml"),
            "DATAQ_DATABASE_URL": f"postgresql://dataq@127.0.0.1:{refusing.getsockname()[1]}/dataq",
        }
        command = [DATAQ, "exec", "--", "dagster-daemon", "run"]
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as daemon:
            warnings = [daemon.stderr.readline() for _ in range(2)]
            daemon.kill()
    assert all("tries again: Postgres is not available" in warning for warning in warnings)
