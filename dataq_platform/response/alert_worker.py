"""Sending alerts from the web server, so that they go out while Dagster is down."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from dataq_platform.alerts.outbox import any_alert_due
from dataq_platform.errors import UnavailableError
from dataq_platform.incidents.store import any_card_or_cause_due
from dataq_platform.project import Project
from dataq_platform.response.deliver import alert
from dataq_platform.state.bookmarks import read_bookmark
from dataq_platform.telemetry.gauges import INCIDENT_TICK
from dataq_platform.times import now

_POLL_SECONDS = 1
_REST_SECONDS = 0.1
"""Between two polls, however many requests wake the worker."""
_CARD_SECONDS = 3
_SENSOR_STOPPED_SECONDS = 15
_ACTIVE_SECONDS = 300
_IDLE_POLL_SECONDS = 60

_log = logging.getLogger("dataq")


class AlertWorker:
    """A thread that sends alerts while the incident sensor is not running.

    Only the sensor and `dataq run` know which checks a run has yet to report, so they group alerts better. This
    worker therefore polls every second only after a request has woken it, and otherwise once a minute.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._woken = threading.Event()
        self._stopping = False
        self._woken_at = self._polled_at = time.monotonic()

    def wake(self) -> None:
        self._woken_at = time.monotonic()
        self._woken.set()

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._run, name="alerts", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopping = True
            self._woken.set()
            thread.join(2 * _CARD_SECONDS)

    def _run(self) -> None:
        last_problem = None
        while not self._stopping:
            self._woken.clear()
            try:
                self._poll()
                last_problem = None
            except Exception as error:  # The thread's boundary: it must outlive any outage.
                if str(error) != last_problem:
                    _log.warning("Alerts wait: %s", error, exc_info=not isinstance(error, UnavailableError))
                last_problem = str(error)
            time.sleep(_REST_SECONDS)
            self._woken.wait(_POLL_SECONDS)

    def _poll(self) -> None:
        overdue = time.monotonic() - self._polled_at > _IDLE_POLL_SECONDS
        if not overdue and time.monotonic() - self._woken_at > _ACTIVE_SECONDS:
            return
        with self._project.database.connection() as db:
            sensor_works = (
                now().timestamp() - (read_bookmark(db, INCIDENT_TICK) or 0) < _SENSOR_STOPPED_SECONDS
            )
            due = overdue or any_alert_due(db) or any_card_or_cause_due(db)
        if due:
            self._polled_at = time.monotonic()
            if not sensor_works:
                alert(self._project, seconds=_CARD_SECONDS)
