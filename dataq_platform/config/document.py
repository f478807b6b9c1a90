"""YAML as plain values that remember their line. Scalars stay text, so `NO` and `007` stay as typed."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from dataq_platform.errors import InputError
from dataq_platform.text import read_text

MAX_BYTES = 8 * 2**20
MAX_DEPTH = 40
MAX_VALUES = 1_000_000
MAX_CHARACTERS = 4 * MAX_BYTES
FAST_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_HINTED_CHARACTERS = 500
_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)(?::-([^}]*))?\}")


class Section(dict[str, Any]):
    """A YAML mapping, with `file:line` for itself and for each key."""

    def __init__(self, place: str) -> None:
        super().__init__()
        self.place = place
        self.places: dict[str, str] = {}


def read_document(path: Path, environment: Mapping[str, str], name: str | None = None) -> Any:
    """Parse a file and fill in `${NAME}` and `${NAME:-default}`. `$${NAME}` is literal. Errors call the file `name`."""
    name = name or path.name
    text = read_text(path, MAX_BYTES).rstrip("\x1a")
    try:
        root = compose(text, name, FAST_LOADER)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        if "nesting depth" in str(error.problem):  # Newer builds of libyaml get there first.
            raise InputError(f"{name}:{line + 1}: nested more than {MAX_DEPTH} deep.") from None
        written = "".join(text.splitlines()[line : line + 1])[:_HINTED_CHARACTERS]
        hint = " Indent with spaces, not tabs." if "\t" in written else ""
        if re.search(r"""[{\[].*[^"']\$\{""", written):
            hint = ' Inside {…} or […], put "${NAME}" in quotes.'
        raise InputError(f"{name}:{line + 1}: not valid YAML: {error.problem}.{hint}") from None
    except yaml.YAMLError:
        raise InputError(f"{name}: not valid YAML: it holds control characters.") from None
    return _Reader(name, environment).value(root) if root else Section(f"{name}:1")


def compose(text: str, name: str, loader: Any) -> yaml.Node | None:
    """Return the tree of a text that is within the limits. Invalid YAML raises `yaml.YAMLError`."""
    _refuse_past_limits(text, name, loader)
    root: yaml.Node | None = yaml.compose(text, loader)
    return root


def plain_documents(text: str, name: str) -> list[Any]:
    """Return the documents of another tool's YAML, with the types that PyYAML gives them."""
    try:
        _refuse_past_limits(text, name, yaml.SafeLoader)
        return list(yaml.safe_load_all(text))
    # PyYAML lets through whatever converting a value raises, as for the date 2024-13-01 or `!!bool maybe`.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, OverflowError) as error:
        # Not the error's own text, which quotes a line that may hold a password.
        mark = getattr(error, "problem_mark", None)
        raise InputError(f"{name}{f':{mark.line + 1}' if mark else ''}: not valid YAML.") from None


def _refuse_past_limits(text: str, name: str, loader: Any) -> None:
    """Measure the text as if its aliases were written out. Composing recurses, and in C that is a crash."""
    values = characters = deepest = 0
    # For each open collection: its anchor, and the three counts at its start.
    parents: list[tuple[str | None, int, int, int]] = []
    anchors: dict[str | None, tuple[int, int, int]] = {}
    for event in yaml.parse(text, loader):
        if isinstance(event, yaml.ScalarEvent):
            values, characters = values + 1, characters + len(event.value)
            anchors[event.anchor] = 1, len(event.value), 0
        elif isinstance(event, yaml.CollectionStartEvent):
            parents.append((event.anchor, values, characters, deepest))
            anchors[event.anchor] = 0, 0, MAX_DEPTH  # An alias inside its own anchor has no end.
            values, deepest = values + 1, len(parents)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before, deepest_before = parents.pop()
            anchors[anchor] = values - values_before, characters - characters_before, deepest - len(parents)
            deepest = max(deepest, deepest_before)
        elif isinstance(event, yaml.AliasEvent):
            own_values, own_characters, levels = anchors.get(event.anchor, (0, 0, 0))
            values, characters = values + own_values, characters + own_characters
            deepest = max(deepest, len(parents) + levels)
        if deepest > MAX_DEPTH or values > MAX_VALUES or characters > MAX_CHARACTERS:
            place = f"{name}:{event.start_mark.line + 1 if event.start_mark else 1}"
            if deepest > MAX_DEPTH:
                raise InputError(f"{place}: nested more than {MAX_DEPTH} deep.")
            grows = "aliases expand" if isinstance(event, yaml.AliasEvent) else "the file goes"
            raise InputError(
                f"{place}: {grows} past the limit of {MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters."
            )


class _Reader:
    def __init__(self, name: str, environment: Mapping[str, str]) -> None:
        self.name = name
        self.environment = environment

    def place(self, node: yaml.Node) -> str:
        return f"{self.name}:{node.start_mark.line + 1}"

    def value(self, node: yaml.Node) -> Any:
        if isinstance(node, yaml.MappingNode):
            return self.section(node)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item) for item in node.value]
        if node.tag.endswith(":null"):
            return None
        # After the last brace, each `${` would be a search to the end of the text.
        head, brace, tail = node.value.rpartition("}")
        return _VARIABLE.sub(lambda match: self.variable(match, node), head + brace) + tail

    def section(self, node: yaml.MappingNode) -> Section:
        section, bases = Section(self.place(node)), []
        for key, item in node.value:
            value = self.value(item)
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{self.place(key)}: a key must be plain text. Quote a value with braces.")
            if key.tag.endswith(":merge"):
                bases += value if isinstance(value, list) else [value]
            elif key.value in section:
                first = section.places[key.value]
                raise InputError(f'{self.place(key)}: "{key.value}" is already set at {first}.')
            else:
                section[key.value], section.places[key.value] = value, self.place(key)
        for base in bases:
            if not isinstance(base, Section):
                raise InputError(f"{section.place}: `<<` takes a mapping.")
            for name in [name for name in base if name not in section]:
                section[name], section.places[name] = base[name], base.places[name]
        return section

    def variable(self, match: re.Match[str], node: yaml.Node) -> str:
        escaped, name, default = match.groups()
        if escaped:
            return match[0][1:]
        value = self.environment.get(name)
        if default is not None:
            return value or default
        if value is None:
            raise InputError(f"{self.place(node)}: {name} is not set. Export it, or add it to .env.")
        return value
