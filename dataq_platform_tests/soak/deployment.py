"""Everything that runs during the soak."""

import os
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psycopg
import yaml

from dataq_platform.defs.instance import open_instance
from dataq_platform.defs.run import prepare
from dataq_platform.errors import UnavailableError
from dataq_platform.project import Project
from dataq_platform.state.bookmarks import read_bookmark
from dataq_platform.state.cluster import PrivateCluster
from dataq_platform.telemetry.gauges import CAUGHT_UP
from dataq_platform_tests.conftest import DATAQ
from dataq_platform_tests.services import Service, seaweedfs
from dataq_platform_tests.soak import pipeline, suspension
from dataq_platform_tests.soak.disks import small_disk
from dataq_platform_tests.soak.proxy import Proxy
from dataq_platform_tests.soak.work import UPKEEP
from dataq_platform_tests.soak.worker import Worker
from dataq_platform_tests.support import Receiver, execute, until

CHECK = "not_null_amount"
POSTGRES, STORAGE, WEBHOOK = "Postgres", "storage", "webhook"


class Daemon(Service):
    def __init__(self, folder):
        self.stop_flag = folder / "daemon.stop"
        command = [DATAQ, "exec", "--", "dagster-daemon", "run"]
        super().__init__("daemon", command, folder, None, os.environ | {suspension.FLAG: str(self.stop_flag)})
        self.started_at, self.exits, self._turn = 0, [], threading.RLock()

    def signal(self, number):
        os.killpg(self._process.pid, number)

    def restart(self):
        with self._turn:
            self.stop()
            self.started_at = time.time()
            self.start(wait=False)

    def supervise(self):
        """Keep the last words of a daemon that exits unasked, and start it again so that the soak goes on."""
        with self._turn:
            if self._process and self._process.poll() is not None:
                self.exits.append(self.log.read_text(errors="replace")[-1500:])
                self.restart()


class Deployment:
    """`megabytes` is the size of the lake's disk. With none, nothing is mounted."""

    def __init__(self, folder, stack, *, storage, megabytes):
        def behind_proxy(name, target):
            self.proxies[name] = stack.enter_context(closing(Proxy(target)))
            return self.proxies[name].address

        self.given_up, self.proxies, self.alert_seconds = False, {}, []
        self._outages, self._calm, self._calm_since, self._turn = 0, 0, time.monotonic(), threading.Lock()
        self.folder, root = folder, folder / "disk"
        self.disk = small_disk(root, megabytes, stack)
        self.postgres_disk = small_disk(folder / "server", megabytes and 256 + 4 * megabytes, stack)
        self.postgres = PrivateCluster(folder / "server")
        stack.callback(self.postgres.stop)
        self.direct_url = self.postgres.start()
        with psycopg.connect(self.direct_url, autocommit=True) as db:
            # A short log fits the disk, and soon needs a new file when that is full.
            for setting in ("max_wal_size = '64MB'", "min_wal_size = '32MB'", "wal_recycle = off"):
                db.execute(f"ALTER SYSTEM SET {setting}")
            db.execute("SELECT pg_reload_conf()")
            address = behind_proxy(POSTGRES, f"{db.info.host}/.s.PGSQL.{db.info.port}")
            url = (
                f"postgresql://dataq:{db.info.password}@{address}/postgres?sslmode=disable&gssencmode=disable"
            )
        self.receiver = stack.enter_context(Receiver())
        stack.callback(self.receiver.shutdown)
        config, self.storage = _config(f"http://{behind_proxy(WEBHOOK, self.receiver.server_port)}"), None
        if storage == "s3":
            (root / "volumes").mkdir()
            self.storage, store = seaweedfs(folder / "s3", root / "volumes")
            stack.enter_context(self.storage).start()
            store["endpoint"] = f"http://{behind_proxy(STORAGE, store['endpoint'].rpartition(':')[2])}"
            config |= {"lake": {"storage": "s3://data/lake", "connection": "s"}, "connections": {"s": store}}
        (root / "dataq.yaml").write_text(yaml.safe_dump(config))
        # With a URL, no command starts the server for itself.
        os.environ.update(DATAQ_DATABASE_URL=url, DATAQ_CONFIG=str(root / "dataq.yaml"))
        os.environ["PYTHONPATH"] = str(Path(__file__).parents[2])
        self.daemon = Daemon(folder)
        self.writers = [Worker(table, folder) for table in pipeline.TABLES]
        self.upkeep = Worker(UPKEEP, folder)
        self.workers = [*self.writers, self.upkeep]
        self.project = Project()
        stack.callback(self.project.database.close)
        prepare(self.project)
        stack.callback(self.daemon.stop)
        self.daemon.restart()
        for worker in self.workers:
            stack.callback(worker.kill)
            worker.start()
        self.wait(lambda: all(worker.numbers("done") for worker in self.workers))

    def wait(self, condition, seconds=300):
        """Wait, and fail at once if a worker dies unasked."""

        def look():
            assert not self.given_up
            self.daemon.supervise()
            for worker in self.workers:
                assert not worker.died, f"{worker.name} died unasked. See {worker.log}"
            with suppress(UnavailableError):
                return condition()

        return until(look, seconds)

    @contextmanager
    def outage(self):
        """Mark a time in which no alert can be expected to arrive."""
        self.calm_seconds(1)
        try:
            yield
        finally:
            self.calm_seconds(-1)

    def calm_seconds(self, more_outages=0):
        """Return a clock that stands still during outages."""
        with self._turn:
            now = time.monotonic()
            self._calm += 0 if self._outages else now - self._calm_since
            self._calm_since, self._outages = now, self._outages + more_outages
            return self._calm

    def instance(self):
        return open_instance(self.project)

    def has_caught_up(self, moment):
        """Whether the sensor has taken up everything from before a time."""
        with self.project.database.connection() as db:
            return (read_bookmark(db, CAUGHT_UP) or 0) > moment

    def worker(self, name):
        return next(worker for worker in self.workers if worker.name == name)

    def writes(self):
        return sum(len(writer.numbers("done")) for writer in self.writers)

    def errors(self):
        return [text for worker in self.workers for text in worker.details("failed", "crashed")]

    def settle(self):
        """Let each worker show that it has recovered, stop them, and wait for the daemon to send what is left."""
        before = {worker: len(worker.rounds) for worker in self.workers}
        self.wait(lambda: all(max(worker.numbers("done")) >= first for worker, first in before.items()))
        for worker in self.workers:
            worker.finish()
        stopped = time.time()
        self.wait(lambda: self.has_caught_up(stopped))
        waiting = "SELECT FROM notice UNION ALL SELECT FROM delivery WHERE state = 'pending'"
        self.wait(lambda: not execute(self.project, f"SELECT count(*) FROM ({waiting}) w")[0][0])
        self.daemon.stop()


def _config(receiver):
    return {
        "project": "soak",
        "pipelines": [pipeline.__name__],
        "suites": [
            {"name": table, "table": f"main.{table}", "checks": [{"kind": "not_null", "column": "amount"}]}
            | ({"publish": "after_checks"} if table == pipeline.AUDITED else {})
            for table in pipeline.TABLES
        ],
        "channels": {"oncall": {"type": "webhook", "url": receiver, "default": True, "min_severity": "warn"}},
        # These checks do flap, and an alert that is held for it could not be told from a lost one.
        "alerts": {"flap_limit": 100_000, "group_wait": "10s"},
        "upkeep": {"keep_snapshots": "20s", "keep_files": "30s", "keep_writes": 2}
        | dict.fromkeys(("verify", "verify_deep", "maintain"), "never"),
    }
