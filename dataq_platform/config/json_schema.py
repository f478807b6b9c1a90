"""The JSON Schema of dataq.yaml, as an editor needs it."""

import ast
import inspect
import json
import sys
from datetime import timedelta
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from dataq_platform.config.duration import spell_duration
from dataq_platform.config.model import Model
from dataq_platform.config.project import Config

FILE = "dataq.schema.json"
MODELINE = f"# yaml-language-server: $schema={FILE}\n"
"""The comment in dataq.yaml that points editors to the schema."""
_VARIABLE = {"type": "string", "pattern": r"\$\{"}


class _Generator(GenerateJsonSchema):
    def encode_default(self, dft: Any) -> Any:
        return spell_duration(dft) if isinstance(dft, timedelta) else super().encode_default(dft)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: Any) -> Any:
        described, model = super().model_schema(schema), schema["cls"]
        for name, field in model.model_fields.items():
            owner = next(base for base in model.__mro__ if name in inspect.get_annotations(base))
            if issubclass(owner, Model) and (
                text := _docstrings(owner.__module__).get((owner.__name__, name))
            ):
                described["properties"].get(field.alias or name, {}).setdefault("description", text)
        return described


@cache
def _docstrings(module: str) -> dict[tuple[str, str], str]:
    """Return the text under each field of a module's classes, by class and field."""
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {
        (model.name, ast.unparse(field.target)): inspect.cleandoc(str(below.value.value))
        for model in tree.body
        if isinstance(model, ast.ClassDef)
        for field, below in pairwise(model.body)
        if isinstance(field, ast.AnnAssign)
        and isinstance(below, ast.Expr)
        and isinstance(below.value, ast.Constant)
    }


def strict_schema() -> dict[str, Any]:
    """Return the schema of the parsed values."""
    return Config.model_json_schema(schema_generator=_Generator)


def schema_text() -> str:
    schema = {"$schema": _Generator.schema_dialect, **_as_typed(strict_schema()), "title": "dataq.yaml"}
    schema["patternProperties"] = {"^x-": {}}
    return json.dumps(schema, indent=1) + "\n"


def _as_typed(node: Any) -> Any:
    """Loosen it to match DataQ's YAML reader, which keeps `007` and `NO` as text and fills in `${NAME}`."""
    if isinstance(node, list):
        return list(map(_as_typed, node))
    if not isinstance(node, dict):
        return node
    node = {key: value if key == "default" else _as_typed(value) for key, value in node.items()}
    node.pop("discriminator", None)
    if node.get("type") not in ("string", "number", "integer", "boolean") or "const" in node:
        return node
    about = {key: node.pop(key) for key in ("description", "default") if key in node}
    if node["type"] == "string" and "enum" not in node:
        node["type"] = ["string", "number", "boolean"]
        node.pop("format", None)
        if "pattern" not in node:
            return about | node
    return about | {"anyOf": [node, _VARIABLE]}
