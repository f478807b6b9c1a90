"""Dagster's compute logs in the lake's storage, where the UI finds them whichever machine ran the step."""

import json
import logging
import signal
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import dagster as dg

from dataq_platform.config.secrets import redact
from dataq_platform.defs.internals import (
    IO_TYPE_EXTENSION,
    CapturedLogContext,
    CapturedLogSubscription,
    CloudStorageComputeLogManager,
    ComputeIOType,
    ConfigurableClass,
    ConfigurableClassData,
    LocalComputeLogManager,
    PollingComputeLogSubscriptionManager,
)
from dataq_platform.defs.project import shared_project
from dataq_platform.errors import DataQError
from dataq_platform.lake.storage import COMPUTE_LOGS
from dataq_platform.storage.files import Files

_KEPT_AT_EACH_END = 25 << 20
_RESENT_AT_ONCE = 20
_PARTIAL = ".partial"
_log = logging.getLogger("dataq")


class LakeComputeLogManager(CloudStorageComputeLogManager[dg.DagsterInstance], ConfigurableClass):
    """Stores what each Dagster step prints in the lake's storage, with secrets removed.

    Output is captured on local disk and uploaded every 30 seconds. While storage is down, it stays on that disk and
    is uploaded later. It has no settings: the storage is that of the dataq.yaml which `DATAQ_CONFIG` names.

    Args:
        inst_data: Passed by Dagster when it builds the class from dagster.yaml.

    Example:
        In dagster.yaml::

            compute_logs:
              module: dataq_platform.defs.compute_logs
              class: LakeComputeLogManager
    """

    def __init__(self, inst_data: ConfigurableClassData | None = None) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._inst_data = inst_data
        self._subscriptions = PollingComputeLogSubscriptionManager(self)  # type: ignore[no-untyped-call]

    @property
    def inst_data(self) -> ConfigurableClassData | None:
        return self._inst_data

    @classmethod
    def config_type(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def from_config_value(cls, inst_data: ConfigurableClassData, config_value: Mapping[str, Any]) -> Self:
        return cls(inst_data)

    @cached_property
    def local_manager(self) -> LocalComputeLogManager:
        # Where Dagster's default puts them, so that the logs of earlier runs stay readable.
        return LocalComputeLogManager(self._instance.storage_directory())

    @property
    def upload_interval(self) -> int:
        return 30

    @cached_property
    def _files(self) -> Files:
        return shared_project().files

    @cached_property
    def _unsent(self) -> Path:
        """The folder with a marker file for each finished log that is not uploaded yet."""
        return Path(self._instance.storage_directory(), "dataq-unsent")

    def upload_to_cloud_storage(
        self, log_key: Sequence[str], io_type: ComputeIOType, partial: bool = False
    ) -> None:
        content = _redacted_content(self._local(log_key, io_type))
        # Dagster takes the finished log of standard error, even an empty one, to mean that capture is over.
        if content or (io_type is ComputeIOType.STDERR and not partial):
            self._files.put(_key(log_key, io_type, partial), content)

    @contextmanager
    def capture_logs(self, log_key: Sequence[str]) -> Iterator[CapturedLogContext]:
        # The base class uploads nothing after an exception, which is when the log is most needed.
        with ExitStack() as stack:
            # Dagster's helper processes inherit the mask. Without it, Ctrl-C prints a traceback from each.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            try:
                context = stack.enter_context(super().capture_logs(log_key))
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            try:
                yield context
            finally:
                stack.close()

    def on_progress(self, log_key: Sequence[str]) -> None:
        with suppress(DataQError, OSError):  # The whole log follows at the end.
            super().on_progress(log_key)  # type: ignore[no-untyped-call]

    def _on_capture_complete(self, log_key: Sequence[str]) -> None:
        try:
            self._send(log_key)
        except DataQError as error:
            self._unsent.mkdir(parents=True, exist_ok=True)
            (self._unsent / uuid.uuid4().hex).write_text(json.dumps(list(log_key)))
            _log.warning("Compute logs wait in %s: %s", self._unsent.parent, error)
        else:
            self.send_waiting()

    def send_waiting(self) -> None:
        """Upload some of the logs that an outage left on this machine."""
        with suppress(DataQError):
            for marker in list(self._unsent.glob("*"))[:_RESENT_AT_ONCE]:
                with suppress(FileNotFoundError, json.JSONDecodeError):  # Another process is uploading it.
                    log_key = json.loads(marker.read_text())
                    if self.has_local_file(log_key, ComputeIOType.STDERR):
                        self._send(log_key)
                    marker.unlink()

    def _send(self, log_key: Sequence[str]) -> None:
        for io_type in (ComputeIOType.STDOUT, ComputeIOType.STDERR):
            self.upload_to_cloud_storage(log_key, io_type)
        self.local_manager.delete_logs(log_key)
        with suppress(DataQError):  # A leftover does no harm: the finished log is read first.
            for io_type in ComputeIOType:
                self._files.delete(_key(log_key, io_type, partial=True))

    def cloud_storage_has_logs(
        self, log_key: Sequence[str], io_type: ComputeIOType, partial: bool = False
    ) -> bool:
        try:
            return self._files.stat(_key(log_key, io_type, partial)) is not None
        except DataQError as error:
            _log.info("Compute logs cannot be read: %s", error)
            return False

    def download_from_cloud_storage(
        self, log_key: Sequence[str], io_type: ComputeIOType, partial: bool = False
    ) -> None:
        path = self._local(log_key, io_type, partial)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(uuid.uuid4().hex)
        draft.write_bytes(self._files.read(_key(log_key, io_type, partial)))
        draft.replace(path)

    def get_log_keys_for_log_key_prefix(
        self, log_key_prefix: Sequence[str], io_type: ComputeIOType
    ) -> Sequence[list[str]]:
        ending = f".{IO_TYPE_EXTENSION[io_type]}"
        keys = (file.key for file in self._files.list(COMPUTE_LOGS + "/".join(log_key_prefix)))
        return [
            k.removeprefix(COMPUTE_LOGS).removesuffix(ending).split("/") for k in keys if k.endswith(ending)
        ]

    def delete_logs(self, log_key: Sequence[str] | None = None, prefix: Sequence[str] | None = None) -> None:
        self.local_manager.delete_logs(log_key, prefix)  # Refuses to be given neither.
        if log_key:
            keys = [_key(log_key, io_type, partial) for io_type in ComputeIOType for partial in (False, True)]
        else:
            keys = [file.key for file in self._files.list(COMPUTE_LOGS + "/".join(prefix or ()))]
        for key in keys:
            self._files.delete(key)

    def download_url_for_type(self, log_key: Sequence[str], io_type: ComputeIOType) -> str:
        return quote("/".join(["/logs", *log_key, IO_TYPE_EXTENSION[io_type]]))

    def display_path_for_type(self, log_key: Sequence[str], io_type: ComputeIOType) -> str:
        return self._files.base_path + _key(log_key, io_type)

    def on_subscribe(self, subscription: CapturedLogSubscription) -> None:
        self._subscriptions.add_subscription(subscription)

    def on_unsubscribe(self, subscription: CapturedLogSubscription) -> None:
        self._subscriptions.remove_subscription(subscription)

    def dispose(self) -> None:
        self._subscriptions.dispose()

    def _local(self, log_key: Sequence[str], io_type: ComputeIOType, partial: bool = False) -> Path:
        return Path(self.local_manager.get_captured_local_path(log_key, IO_TYPE_EXTENSION[io_type], partial))


def _key(log_key: Sequence[str], io_type: ComputeIOType, partial: bool = False) -> str:
    return f"{COMPUTE_LOGS}{'/'.join(log_key)}.{IO_TYPE_EXTENSION[io_type]}{_PARTIAL * partial}"


def _redacted_content(path: Path) -> bytes:
    """Return a log without secrets, and without its middle if it is huge: the error is usually at the end."""
    try:
        with path.open("rb") as file:
            content, skipped = file.read(_KEPT_AT_EACH_END), path.stat().st_size - 2 * _KEPT_AT_EACH_END
            if skipped > 0:
                file.seek(skipped, 1)
                content += f"\n[{skipped:,} bytes are left out]\n".encode()
            content += file.read(_KEPT_AT_EACH_END)
    except FileNotFoundError:
        return b""
    return redact(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")
