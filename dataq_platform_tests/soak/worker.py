"""A writer, or upkeep, as the soak sees it: a process to kill, and the record of what it said."""

import multiprocessing
import os
import threading
import time
from contextlib import suppress

from dataq_platform_tests.soak import suspension, work

# A fork of a process that has loaded Dagster is at work again at once, which leaves the time to the faults.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload([work.__name__, "pyarrow.dataset", "pandas", "obstore"])
_STARTING = threading.Lock()
"""A start collects the exit status of every process that has ended, as `join` does."""


class Worker:
    def __init__(self, name, folder):
        self.name, self.log = name, folder / f"{name}.log"
        self.stop_flag = folder / f"{name}.stop"
        self.rounds = {}
        """By number: the last state that was reported, and its detail."""
        self.working_since = None
        """When the write or upkeep that is under way began."""
        self.usual_seconds = 1.0
        self.process, self.died = None, False

    def start(self):
        self._ending = False
        self._pipe, theirs = _PROCESSES.Pipe()
        environment = os.environ | {suspension.FLAG: str(self.stop_flag)}
        arguments = (self.name, len(self.rounds), theirs, environment, self.log)
        process = _PROCESSES.Process(target=work.main, args=arguments, daemon=True)
        with _STARTING:
            process.start()
        self.process = process
        theirs.close()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def kill(self):
        """Send SIGKILL, and return whether that cut a write or upkeep short."""
        if not self.process:
            return False
        self._ending = True
        with _STARTING:
            self.process.kill()
            self.process.join()
        self._listener.join()
        self._pipe.close()
        cut, self.working_since, self.process = self.working_since is not None, None, None
        return cut

    def signal(self, number):
        os.kill(self.process.pid, number)

    def finish(self):
        self._ending = True
        self._pipe.send("stop")
        self.process.join(180)
        assert self.process.exitcode == 0, f"{self.name} did not stop. See {self.log}"
        self.kill()

    def numbers(self, *states):
        return [number for number, (state, _) in self.rounds.copy().items() if state in states]

    def details(self, *states):
        return [self.rounds[number][1] for number in self.numbers(*states)]

    def _listen(self):
        with suppress(EOFError, OSError):
            while True:
                number, state, detail = self._pipe.recv()
                if state == "done" and self.working_since:
                    self.usual_seconds = min(time.monotonic() - self.working_since, self.usual_seconds * 1.5)
                self.working_since = time.monotonic() if state == "working" else None
                self.rounds[number] = (state, detail)
                if state in ("failed", "crashed"):
                    with self.log.open("a") as log:
                        print(f"Round {number} {state}: {detail}", file=log)
        self.died = not self._ending
