"""Arguments that several commands take."""

import getpass
from datetime import timedelta

from dataq_platform.config.duration import parse_duration
from dataq_platform.errors import InputError


def duration(option: str, text: str) -> timedelta:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise InputError(f"{option}: {error}.") from None


def actor() -> str:
    """Return who is typing, for an incident's timeline."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "cli"
