"""Parameters as HTML forms send them, where a control that is left alone sends an empty text."""

from typing import Annotated, Any

from fastapi import Form
from pydantic import BeforeValidator


def _or_none(value: Any) -> Any:
    return value or None


Blankable = BeforeValidator(_or_none)
Optional = Annotated[str | None, Blankable]
Text = Annotated[str, Form()]
PAGE_SIZE = 50
