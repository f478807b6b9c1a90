"""How a channel says that it did not deliver."""

from datetime import timedelta

from dataq_platform.errors import UnavailableError

TIMEOUT_SECONDS = 15.0


class NotDelivered(UnavailableError):
    def __init__(self, reason: str, *, final: bool = False, retry_after: timedelta | None = None) -> None:
        super().__init__(reason)
        self.final = final
        """The service refused this very alert, and would again."""
        self.retry_after = retry_after
