"""Real programs on loopback that a test can kill and start again, on the same ports and with the same data."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import yaml

from dataq_platform_tests.connections.remote.conftest import S3_SECRET, absent, free_ports, tool
from dataq_platform_tests.support import until

DEPLOY = Path(__file__).parents[1] / "deploy"
_HTTP = httpx.Client(trust_env=False, timeout=60, headers={"Connection": "close"})


def program(name):
    return shutil.which(name) or absent(f"no {name}: run .ci/install-tools")


def answers(url):
    return lambda: _HTTP.get(url).is_success


class Service:
    """`ready` says whether it is up, and may raise until it is."""

    def __init__(self, name, command, folder, ready, environment=None):
        self.log = folder / f"{name}.log"
        self._command, self._ready = [str(word) for word in command], ready
        self._options = {"cwd": folder, "env": environment, "start_new_session": True}
        self._process = None

    def __enter__(self):
        self.start(wait=False)
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self, wait=True):
        if self._process is None:
            with self.log.open("ab") as log:
                self._process = subprocess.Popen(self._command, stdout=log, stderr=log, **self._options)
        if wait:
            try:
                until(self._is_up, seconds=120)
            except AssertionError as error:
                raise AssertionError(f"{self.log}: {error}\n{self.log.read_text()[-3000:]}") from None
        return self

    def stop(self):
        if self._process:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._process = None

    def _is_up(self):
        assert self._process.poll() is None, "it stopped"
        with suppress(Exception):
            return self._ready()


def seaweedfs(folder, volumes=None):
    """Return S3 with the bucket `data`, and the connection that reaches it. Objects' bytes go to `volumes`."""
    from obstore.store import S3Store

    folder.mkdir()
    options = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = free_ports(len(options))
    identity = {"name": "tests", "credentials": [{"accessKey": "dummy", "secretKey": S3_SECRET}]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity | {"actions": ["Admin"]}]}))
    access = {
        "endpoint": f"http://127.0.0.1:{ports[0]}",
        "access_key_id": "dummy",
        "secret_access_key": S3_SECRET,
    }
    client = S3Store(
        "data",
        region="us-east-1",
        client_options={"allow_http": True},
        retry_config={"max_retries": 0},
        **access,
    )
    command = [tool("seaweedfs/bin/weed"), "server", "-s3", "-dir=.", "-s3.config=s3.json", "-ip=127.0.0.1"]
    command += ["-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none", "-s3.port.iceberg=0"]
    command += ["-volume.minFreeSpace=0", "-master.volumeSizeLimitMB=64", "-volume.max=32"]
    command += [f"-{option}={port}" for option, port in zip(options, ports, strict=True)]
    command += [f"-dir={volumes}", "-master.dir=.", "-volume.dir.idx=."] if volumes else []
    service = Service(
        "s3", command, folder, lambda: client.put("ready", b"yes"), {"PATH": os.environ["PATH"]}
    )
    return service, {"type": "s3", **access}


class Prometheus(Service):
    """With the settings and rules of deploy/, but for the address, the token's file and the pace."""

    def __init__(self, folder, target_port, token):
        folder.mkdir()
        settings = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
        settings["global"] = {"scrape_interval": "3s", "evaluation_interval": "3s"}
        (job,) = settings["scrape_configs"]
        job["static_configs"] = [{"targets": [f"127.0.0.1:{target_port}"]}]
        job["authorization"]["credentials_file"] = "token"
        (folder / "token").write_text(f"{token}\n")
        (folder / "prometheus.yml").write_text(yaml.safe_dump(settings))
        shutil.copy(DEPLOY / "prometheus/rules.yml", folder)
        address = f"127.0.0.1:{free_ports(1)[0]}"
        self.url = f"http://{address}"
        command = [program("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        command += [f"--web.listen-address={address}"]
        super().__init__("prometheus", command, folder, answers(f"{self.url}/-/ready"))

    def query(self, expression):
        answer = _HTTP.get(f"{self.url}/api/v1/query", params={"query": expression})
        return [float(series["value"][1]) for series in answer.raise_for_status().json()["data"]["result"]]
