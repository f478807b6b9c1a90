"""Secrets in config, and keeping them out of whatever DataQ writes."""

import json
import re
from collections.abc import Mapping
from functools import cache
from typing import Annotated
from urllib.parse import unquote

from pydantic import AfterValidator, SecretStr

_SHORTEST = 4  # Hiding shorter secrets would garble ordinary words.
_URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,256}:)([^\s/]{1,1024})@")
_NAMED = re.compile(
    r"(?i)(?:(?<![a-z])|(?<=%3F))((?:password|passwd|pwd|secret|token|api_?key|accountkey|sig)(?:=|%3D))[^\s;&'\"]+"
)
_SECRET_NAME = re.compile(r"(?i)(password|passwd|secret|token|(api|access|private)_?key|webhook_url)$")
_WORD = re.compile(r"[a-z]{1,8}")
_ESCAPES = {" ": r"\+", "\n": r"\\n", "\t": r"\\t", **{c: r"\\" + re.escape(c) for c in "\\/\"'"}}
_secrets: set[str] = set()


def remember_secret(secret: str) -> None:
    """Have `redact` hide this value, and the password in it if it is a URL."""
    passwords = [match[2] for match in _URL_PASSWORD.finditer(secret)]
    _secrets.update(s for s in (secret, *passwords, *map(unquote, passwords)) if len(s) >= _SHORTEST)


def remember_secret_variables(environment: Mapping[str, str]) -> None:
    """Pipelines read their own credentials from the environment, and their errors may repeat them."""
    for name, value in environment.items():
        if _SECRET_NAME.search(name) and len(value) >= 2 * _SHORTEST:
            remember_secret(value)


def redact(text: str) -> str:
    """Return the text without known secrets or anything spelled like a credential."""
    is_encoded = "%" in text or "+" in text or "\\" in text
    for secret in sorted(_secrets, key=len, reverse=True):
        if secret in text or (is_encoded and len(secret) <= len(text)):
            text = _spellings(secret).sub("***", text)
    if "@" in text:
        text = _URL_PASSWORD.sub(r"\1***@", text)
    return _NAMED.sub(r"\1***", text) if "=" in text or is_encoded else text


@cache
def _spellings(secret: str) -> re.Pattern[str]:
    """Match a secret as it is, URL-encoded once or twice, or escaped as in JSON or Python."""

    def spellings(character: str) -> str:
        encoded = "".join(f"%(?:25)?(?i:{byte:02x})" for byte in character.encode(errors="replace"))
        escaped = _ESCAPES.get(character) or re.escape(json.dumps(character)[1:-1])
        return f"(?:{'|'.join(dict.fromkeys([encoded, escaped, re.escape(character)]))})"

    regex = "".join(map(spellings, secret))
    # A password that is a short plain word, such as "data", must not eat a longer word, such as "dataq".
    if _WORD.fullmatch(secret):
        regex = f"(?:(?<![a-z])|(?<=%[0-9a-f]{{2}})){regex}(?![a-z])"
    return re.compile(regex)


def _remembered(secret: SecretStr) -> SecretStr:
    remember_secret(secret.get_secret_value())
    return secret


Secret = Annotated[SecretStr, AfterValidator(_remembered)]
"""The type of a config key that is hidden in logs and messages. Read it with `get_secret_value()`."""
