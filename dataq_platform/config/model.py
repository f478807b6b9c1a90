"""The base of every config model, and errors that point at the line."""

import hashlib
import re
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from dataq_platform.config.document import Section
from dataq_platform.config.secrets import redact
from dataq_platform.errors import DataQError, InputError, did_you_mean


class Model(BaseModel):
    """A frozen section of config. A validator refuses a value by raising `ValueError`."""

    # json_schema.py reads the fields' docstrings. Pydantic would parse each class's source at every start.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, validate_by_name=True)
    _place: str = PrivateAttr("")

    @property
    def place(self) -> str:
        """`file:line` of this section; empty when it was built in code."""
        return self._place

    @model_validator(mode="wrap")
    @classmethod
    def _locate(cls, data: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(data, Section):
            return handler(data)
        keys = _keys(cls)
        for key in data:
            if key not in keys:
                hint = did_you_mean(key, keys, cutoff=0.5) or f" Valid keys: {', '.join(keys)}."
                raise InputError(f'{data.places[key]}: unknown key "{key}".{hint}')
        model = handler({key: value for key, value in data.items() if value is not None})
        model._place = data.place
        return model


@cache
def _keys(model: type[Model]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def from_root(path: str, root: Path) -> Path:
    try:
        return Path(root, Path(path).expanduser())
    except RuntimeError:
        raise ValueError(f'"{Path(path).parts[0]}" names no user\'s home folder') from None


def _from_root(location: str, info: ValidationInfo) -> str:
    if "://" in location or not info.context:
        return location
    return str(from_root(location, info.context["root"]))


Location = Annotated[str, AfterValidator(_from_root)]
"""A URL, or a path that is made absolute against the folder of the file that names it."""

OneOrMore = Annotated[
    tuple[Annotated[str, Field(min_length=1)], ...],
    BeforeValidator(lambda v: [v] if isinstance(v, str) else v, json_schema_input_type=str | list[str]),
]
"""A list of names, or one alone."""


def _web_link(link: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#<>\"]+[^\s<>\"]*", link) or not link.isprintable():
        raise ValueError("should be a link that starts with http:// or https://, with no spaces")
    return link


WebLink = Annotated[str, Field(max_length=2000), AfterValidator(_web_link)]
"""A link that is safe to put on a page or in an alert."""

M = TypeVar("M", bound=Model)


def validate(model: type[M], document: Any, path: Path, name: str | None = None) -> M:
    """Build a model from what `read_document` read at `path`."""
    try:
        return model.model_validate(document, context={"root": path.absolute().parent})
    except ValidationError as error:
        raise InputError(_explain(error.errors()[0], document, f"{name or path.name}:1")) from None


def _explain(error: ErrorDetails, node: Any, place: str) -> str:
    key = None
    for step in error["loc"]:
        if isinstance(node, Section) and isinstance(step, str) and step in node:
            key, place, node = step, node.places[step], node[step]
        elif isinstance(node, list) and isinstance(step, int):
            node = node[step]
            place = getattr(node, "place", place)
    context = error.get("ctx", {})
    match error["type"]:
        case "missing":
            return f'{place}: "{error["loc"][-1]}" is required here.'
        case "union_tag_not_found":
            tag = context["discriminator"].strip("'")
            typo = next((k for k in node if did_you_mean(k, [tag])), None) if isinstance(node, dict) else None
            if typo:
                return f'{node.places[typo]}: unknown key "{typo}". Did you mean "{tag}"?'
            return f'{place}: "{tag}" is required here.'
        case "union_tag_invalid":
            tag, valid = context["discriminator"].strip("'"), context["expected_tags"].replace("'", "")
            hint = did_you_mean(context["tag"], valid.split(", ")) or f" Use one of: {valid}."
            return f'{node.places.get(tag, place)}: unknown {tag} "{context["tag"]}".{hint}'
        case "model_type" | "model_attributes_type" | "dict_type":
            problem = "should be a mapping of keys to values"
        case "tuple_type" | "list_type":
            problem = "should be a list"
        case _:
            problem = error["msg"].removeprefix("Value error, ").removeprefix("Input ").rstrip(".")
    named = key is not None and not (isinstance(node, Section) and error["type"] == "value_error")
    return f"{place}: {key}: {problem}." if named else f"{place}: {problem}."


def build_plugin(section: Model, build: Callable[[], object], expected: type) -> Any:
    """Call the method by which a section builds its connection or provider, and check what it returns."""
    name = f"{section.place}: {type(section).__name__}.{build.__name__}()".removeprefix(": ")
    try:
        built = build()
    except DataQError:
        raise
    except Exception as error:  # A plugin's boundary: another package's code may raise anything.
        raise InputError(redact(f"{name} failed: {type(error).__name__}: {error}")) from error
    if not isinstance(built, expected):
        raise InputError(f"{name} must return a {expected.__name__}, not {type(built).__name__}.")
    return built


@lru_cache(maxsize=4096)
def dagster_name(text: str, also: str = "") -> str:
    """Replace the characters that Dagster refuses, except those in `also`, and add a digest to keep it unique."""
    plain = re.sub(f"[^A-Za-z0-9_{also}]", "_", text)
    return text if plain == text else f"{plain}_{hashlib.sha256(text.encode()).hexdigest()[:6]}"
