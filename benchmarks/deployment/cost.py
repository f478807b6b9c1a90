"""CPU seconds of this process, of those it started, and of Postgres. It reads Linux's /proc."""

import os
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


class Meter:
    def __init__(self, postmaster: int) -> None:
        self._roots = [os.getpid(), postmaster]

    def cost(self, work: Callable[[], object]) -> float:
        before, own = self._others(), time.process_time()
        work()
        return time.process_time() - own + self._others() - before

    def _others(self) -> float:
        children, ended = defaultdict(list), {}
        for file in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                fields, pid = file.read_text().rpartition(")")[2].split(), int(file.parent.name)
                children[int(fields[1])].append(pid)
                ended[pid] = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
        total, waiting = 0.0, list(self._roots)
        while waiting:
            pid = waiting.pop()
            waiting += children[pid]
            total += ended[pid]
            if pid != os.getpid():
                with suppress(OSError):  # This is how Linux numbers the CPU clock of a process.
                    total += time.clock_gettime(~pid << 3 | 2)
        return total
