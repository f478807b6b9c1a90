"""How many requests are served at once. Reads and changes have separate places, so no read waits behind a change."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from dataq_platform.state.database import BusyError

AT_ONCE = 16
"""Of reads, and again of changes. Each may hold a connection, and Postgres allows 100 by default."""
LOCK_WAIT_SECONDS = 10
"""How long a change waits for other work on the same assets."""
_QUEUE_SECONDS = 2


class Places:
    def __init__(self) -> None:
        self._free = anyio.Semaphore(AT_ONCE)

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[None]:
        try:
            self._free.acquire_nowait()
        except anyio.WouldBlock:
            await self._queue()
        try:
            yield
        finally:
            self._free.release()

    async def _queue(self) -> None:
        try:
            with anyio.fail_after(_QUEUE_SECONDS):
                await self._free.acquire()
        except TimeoutError:
            raise BusyError("The server has more requests than it can take. Try again.") from None
