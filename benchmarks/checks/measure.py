"""What a whole process costs, if need be under a cap on its memory."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

_LOOK_SECONDS = 0.01


class Cost(NamedTuple):
    wall: float
    cpu: float
    mib: float

    def __str__(self):
        return f"{self.wall:6.2f} s wall {self.cpu:7.2f} s CPU {self.mib:6.0f} MiB"


@cache
def cgroup(cap_mib):
    """Return the words that run a command in a cgroup with that limit and no swap, or none if none can."""
    if not shutil.which("systemd-run"):
        return ()
    limits = ("-p", f"MemoryMax={cap_mib}M", "-p", "MemorySwapMax=0")
    words = ("systemd-run", "--user", "--scope", "--quiet", *limits)
    # Without the memory controller, systemd accepts a limit and ignores it.
    read_limit = 'cat "/sys/fs/cgroup$(sed -n s/^0:://p /proc/self/cgroup)/memory.max"'
    probe = subprocess.run([*words, "sh", "-c", read_limit], capture_output=True, text=True, check=False)
    return words if probe.stdout.strip() == str(cap_mib * 2**20) else ()


def process(command, environment, cap_mib=None):
    """Return a command's cost and output. End the benchmark if it passes the cap or is killed."""
    within = cgroup(cap_mib) if cap_mib else ()
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        with subprocess.Popen([*within, *command], stdout=output, env=os.environ | environment) as child:
            _, status, used = _watch(child.pid, cap_mib) if cap_mib and not within else os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        mib = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        # The kernel's peak also covers what happened between two looks.
        if cap_mib and mib > cap_mib:
            sys.exit(f"{Path(command[0]).name} reached {mib:,.0f} MiB, past its cap of {cap_mib:,} MiB.")
        if os.WIFSIGNALED(status):
            sys.exit(f"{Path(command[0]).name} was killed at {mib:,.0f} MiB.")
        output.seek(0)
        return Cost(wall, used.ru_utime + used.ru_stime, mib), output.read().decode()


def _watch(pid, cap_mib):
    while not (ended := os.wait4(pid, os.WNOHANG))[0]:
        if _resident_mib(pid) > cap_mib:
            os.kill(pid, signal.SIGKILL)
        time.sleep(_LOOK_SECONDS)
    return ended


def _resident_mib(pid):
    if sys.platform == "linux":
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
    kib = subprocess.run(["ps", "-o", "rss=", "-p", str(pid)], capture_output=True, check=False).stdout
    return int(kib.strip() or 0) / 2**10
