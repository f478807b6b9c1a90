"""The cookies, and the token that ties a form to them."""

import hashlib
import hmac
from datetime import timedelta
from typing import Literal
from urllib.parse import quote, unquote

from fastapi import Response

from dataq_platform.web.visit import Visit

Name = Literal["session", "guest", "oidc", "flash"]


def _secure(visit: Visit) -> bool:
    return visit.base_url.startswith("https://")


def _spelled(visit: Visit, name: Name) -> str:
    # Browsers do not keep cookies apart by port, and one machine may serve several projects.
    project = hashlib.sha256(visit.project.config.project.encode()).hexdigest()[:8]
    return f"{'__Host-' * _secure(visit)}dataq_{name}_{project}"


def read(visit: Visit, name: Name) -> str:
    return unquote(visit.request.cookies.get(_spelled(visit, name), ""))


def write(visit: Visit, response: Response, name: Name, value: str, life: timedelta | None = None) -> None:
    """An empty value removes the cookie."""
    response.set_cookie(
        _spelled(visit, name),
        quote(value, safe=""),
        max_age=0 if not value else None if life is None else int(life.total_seconds()),
        httponly=True,
        secure=_secure(visit),
        samesite="lax",  # Strict would drop the session on a link from an alert.
    )


def form_token(secret: str) -> str:
    """Another site can make a browser send the cookie, but cannot read it, and so cannot work this out."""
    return hmac.new(secret.encode(), b"form", "sha256").hexdigest()
