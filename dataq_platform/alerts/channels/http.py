"""Posting JSON, for the channels that are a URL. The URL is a secret, so no error repeats it."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from email.utils import parsedate_to_datetime

import httpx
from pydantic import SecretStr

from dataq_platform.alerts.channels.failure import TIMEOUT_SECONDS, NotDelivered
from dataq_platform.times import in_utc, now

_ABOUT_THE_BODY = (400, 413, 415, 422)

# At INFO, httpx logs each request's URL.
logging.getLogger("httpx").setLevel(logging.WARNING)


def post(url: SecretStr, body: bytes, headers: Mapping[str, str] | None = None) -> str:
    """Return the start of a successful answer."""
    return _request("POST", url, body, {"Content-Type": "application/json", **(headers or {})})


def ping(url: SecretStr) -> None:
    _request("GET", url, None, {})


def _request(method: str, url: SecretStr, body: bytes | None, headers: Mapping[str, str]) -> str:
    headers = {"User-Agent": "dataq", **headers}
    try:
        with httpx.stream(
            method, url.get_secret_value(), content=body, headers=headers, timeout=TIMEOUT_SECONDS
        ) as response:
            if response.is_success:
                with suppress(httpx.HTTPError):
                    return next(response.iter_text(), "")[:500]
                return ""
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise NotDelivered(f"{type(error).__name__}: {error}") from None
    raise NotDelivered(
        f"HTTP {response.status_code} {response.reason_phrase}",
        final=response.status_code in _ABOUT_THE_BODY,
        retry_after=retry_after(response.headers.get("Retry-After", "")),
    )


def retry_after(header: str) -> timedelta | None:
    """Read `Retry-After`, which is seconds or an HTTP date."""
    with suppress(ValueError, OverflowError):
        return timedelta(seconds=max(float(header), 1))
    with suppress(ValueError, OverflowError):
        return max(in_utc(parsedate_to_datetime(header)) - now(), timedelta(seconds=1))
    return None
