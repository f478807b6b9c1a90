"""Users' names where only some characters are allowed."""

import hashlib
import re


def dagster_name(text: str, also: str = "") -> str:
    """Spell a name in Dagster's alphabet. A digest keeps apart names that differ only outside it."""
    plain = re.sub(f"[^A-Za-z0-9_{also}]", "_", text)
    return text if plain == text else f"{plain}_{hashlib.sha256(text.encode()).hexdigest()[:6]}"
