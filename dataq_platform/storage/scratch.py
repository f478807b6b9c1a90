"""Temporary files that do not outlive the process, however it ends."""

import os
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# A signal handler would miss SIGKILL and crashes, and only the main thread may set one. This shell waits
# until its input closes, which happens when this process ends.
_REMOVER = (
    'trap "" HUP INT TERM; read -r _; for path in "$1"*; do [ ! -e "$path" ] || rm -rf -- "$path"; done'
)
_PREFIX = f"dataq-{uuid.uuid4().hex[:12]}"
_removers: dict[str, subprocess.Popen[bytes]] = {}


def scratch_path(parent: Path | None = None) -> Path:
    """Return an unused path in `parent` or the temporary folder. What is there at the process's end is removed."""
    prefix = f"{Path(parent or tempfile.gettempdir(), _PREFIX).absolute()}-{os.getpid()}-"
    if prefix not in _removers:
        with suppress(OSError):  # With no shell, files are still removed on every orderly way out.
            _removers[prefix] = subprocess.Popen(
                ["/bin/sh", "-c", _REMOVER, "dataq-scratch", prefix],
                stdin=subprocess.PIPE,
                cwd="/",
                start_new_session=True,
            )
    return Path(prefix + uuid.uuid4().hex[:12])


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield an empty, private folder in the temporary folder."""
    folder = scratch_path()
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
