"""Another tool's YAML or JSON, as mappings that know their line and which of their keys nobody has read."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml

from dataq_platform.config.document import FAST_LOADER, MAX_BYTES, compose
from dataq_platform.errors import InputError
from dataq_platform.text import read_text

NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,2})?"
_NOUNS = {str: "text", list: "a list", bool: "true or false", int: "a whole number", float: "a number"}


class UntranslatableError(Exception):
    """One rule of the file cannot become a check. The message says why."""


class Keys(dict[str, Any]):
    """A mapping. Reading a key with `take` or `need` says that the translation accounts for it."""

    def __init__(self, place: str = "") -> None:
        super().__init__()
        self.place = place
        self.places: dict[str, str] = {}
        self.read: set[str] = set()

    def take(self, key: str, kind: type | None = None, default: Any = None) -> Any:
        self.read.add(key)
        return default if self.get(key) is None else expect(self[key], kind, f'"{key}"')

    def need(self, key: str, kind: type | None = None) -> Any:
        if (value := self.take(key, kind)) is None or (kind is str and not value):
            raise UntranslatableError(f'"{key}" is missing')
        return value

    def names(self, key: str) -> list[str]:
        if not (names := self.need(key, list)):
            raise UntranslatableError(f'"{key}" is empty')
        return [expect(name, str, f'each of "{key}"') for name in names]

    def skip(self, *keys: str) -> None:
        """Account for keys, and all that is in them, without using them."""
        self.read.update(keys)
        for key in keys:
            discard(self.get(key))


def expect(value: Any, kind: type | None, what: str) -> Any:
    if kind is None or type(value) is kind or (kind is float and type(value) is int):
        return value
    raise UntranslatableError(f"{what} should be {_NOUNS.get(kind, 'a mapping')}")


def discard(value: Any) -> None:
    if isinstance(value, Keys):
        value.skip(*value)
    for item in value if isinstance(value, list) else ():
        discard(item)


def unread(value: Any) -> Iterator[tuple[str, str]]:
    """Yield the place and name of each key that has a value and was never read."""
    if isinstance(value, Keys):
        for key, item in value.items():
            if key in value.read:
                yield from unread(item)
            elif item not in (None, [], {}):
                yield value.places[key], key
    for item in value if isinstance(value, list) else ():
        yield from unread(item)


def number(text: str) -> int | float:
    return int(text) if re.fullmatch(r"[-+]?\d{1,400}", text) else float(text)


def read_source(path: Path, fill: Callable[[str], str] = str) -> Keys:
    """Parse a file by the rules of YAML 1.2, in which `NO` is text. `fill` rewrites each scalar first."""
    text = read_text(path, MAX_BYTES)
    if text.lstrip().startswith("{"):
        text = text.replace("\t", " ")  # JSON may be indented with tabs, and YAML may not.

    def convert(node: yaml.Node) -> Any:
        place = f"{path.name}:{node.start_mark.line + 1}"
        if isinstance(node, yaml.ScalarNode):
            # JSON spells a character past U+FFFF as two escapes.
            value = fill(node.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            return value if node.style else _plain(value)
        if isinstance(node, yaml.SequenceNode):
            return [convert(item) for item in node.value]
        keys, bases = Keys(place), []
        for key, item in node.value:
            place, value = f"{path.name}:{key.start_mark.line + 1}", convert(item)
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{place}: a key must be plain text.")
            if key.value == "<<":
                bases += value if isinstance(value, list) else [value]
            elif (name := fill(key.value)) in keys:
                raise InputError(f'{place}: "{name}" is already set at {keys.places[name]}.')
            else:
                keys[name], keys.places[name] = value, place
        for base in bases:
            if not isinstance(base, Keys):
                raise InputError(f"{keys.place}: `<<` takes a mapping.")
            for name in [name for name in base if name not in keys]:
                keys[name], keys.places[name] = base[name], base.places[name]
        return keys

    try:
        try:
            root = compose(text, path.name, FAST_LOADER)
        except yaml.YAMLError:  # Only the slow loader takes all that JSON allows, such as those escapes.
            root = compose(text, path.name, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path.name}:{line}: not valid YAML or JSON: {error.problem}.") from None
    except (yaml.YAMLError, ValueError, OverflowError):
        raise InputError(
            f"{path.name}: it holds control characters, or an escape that is no character."
        ) from None
    document = convert(root) if root else None
    if not isinstance(document, Keys):
        raise InputError(f"{path.name}: should be a mapping of keys to values.")
    return document


def _plain(text: str) -> Any:
    if text in ("", "~", "null", "Null", "NULL"):
        return None
    if text in ("true", "True", "TRUE", "false", "False", "FALSE"):
        return text.lower() == "true"
    return number(text) if re.fullmatch(NUMBER, text, re.ASCII) else text
