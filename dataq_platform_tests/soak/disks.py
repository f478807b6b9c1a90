"""Two ways to leave no room for a write."""

import resource
import shutil
import subprocess
from contextlib import suppress


class Tmpfs:
    """A small file system of the soak's own, under the lake's files and the project's `.dataq`."""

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
        with self._filler.open("ab", buffering=0) as filler, suppress(OSError):
            filler.write(bytes(max(shutil.disk_usage(self._folder).free - spare, 0)))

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


def _limit(pids, limits):
    for pid in pids:
        with suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
