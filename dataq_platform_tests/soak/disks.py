"""Two ways to leave no room for a write."""

import os
import resource
import shutil
import subprocess
from contextlib import suppress


class Tmpfs:
    """A small file system of the soak's own, under the lake's files and the project's `.dataq`, or under Postgres."""

    name = "a tmpfs that is filled"

    def __init__(self, folder):
        self._folder, self._filler = folder, folder / "filler"

    def mount(self, megabytes):
        command = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "dataq-soak", self._folder]
        return bool(shutil.which("mount")) and not subprocess.run(command, capture_output=True).returncode

    def unmount(self):
        subprocess.run(["umount", "--lazy", self._folder], check=True)

    def fill(self, spare, pids):
        """Take all but `spare` bytes. Called again, it takes what has been freed since."""
        assert self._folder.is_mount()
        with self._filler.open("ab") as filler, suppress(OSError):
            os.posix_fallocate(filler.fileno(), filler.tell(), shutil.disk_usage(self._folder).free - spare)

    def free(self, pids):
        self._filler.unlink(missing_ok=True)


class SizeLimit:
    """Where mounting is not allowed: the workers may not write past a few bytes of any file."""

    name = "a file-size limit on the writers and upkeep, in place of a tmpfs"

    def __init__(self):
        self._usual = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill(self, spare, pids):
        _limit(pids, (spare // 16, self._usual[1]))

    def free(self, pids):
        _limit(pids, self._usual)


def small_disk(folder, megabytes, stack):
    """Make a folder, and return a way to fill it. With no `megabytes`, nothing is mounted."""
    folder.mkdir()
    disk = Tmpfs(folder)
    if not (megabytes and disk.mount(megabytes)):
        return SizeLimit()
    stack.callback(disk.unmount)
    return disk


def _limit(pids, limits):
    for pid in pids:
        with suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
