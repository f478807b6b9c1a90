"""The pages under docs/reference, written from the code."""

import inspect
import json
from enum import EnumType
from typing import Literal, get_args, get_origin

from dataq_platform.config.json_schema import strict_schema
from dataq_platform.web.app import api_description
from dataq_platform_tests.surface.describe import commands

NOTE = "`make docs` writes this page from the code."


def table(headers, rows):
    cells = [[" ".join(str(cell).split()).replace("|", "\\|") for cell in row] for row in rows]
    lines = [headers, ["---"] * len(headers), *cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if cells else ""


def page(*parts):
    return "\n\n".join(filter(None, parts)) + "\n"


def cli():
    parts = ["# Commands", f"{NOTE} [Projects](../projects.md#commands) has what all commands share."]
    for path, command in commands():
        about, _, example = inspect.cleandoc(command.help).partition("Example: ")
        shown = [p for p in command.params if not p.hidden]
        arguments = [_argument(p) for p in shown if p.param_type_name == "argument"]
        rows = [
            (f"`{_argument(p) if p.param_type_name == 'argument' else _option(p)}`", _help(p)) for p in shown
        ]
        parts += [f"## {' '.join([path, *arguments])}", about.strip(), f"```sh\n{example.strip()}\n```"]
        parts.append(table(["", "meaning"], [row for row in rows if row[1] and row[0] != "`--json`"]))
        parts.append("It takes `--json`." if any("--json" in p.opts for p in shown) else "")
    return page(*parts)


def _argument(parameter):
    name = (parameter.metavar or parameter.name.upper()) + "…" * (
        (parameter.nargs or 1) < 0 and not parameter.metavar
    )
    return name if parameter.required else f"[{name}]"


def _option(parameter):
    flags = ", ".join((*parameter.opts, *parameter.secondary_opts))
    return flags if parameter.is_flag else f"{flags} {parameter.metavar or parameter.name.strip('_').upper()}"


def _help(parameter):
    kind, default = parameter.type_descriptor.annotation, parameter.default
    choices = (
        list(kind) if isinstance(kind, EnumType) else get_args(kind) if get_origin(kind) is Literal else ()
    )
    said = [parameter.help or "", f"One of {', '.join(map(str, choices))}." if choices else ""]
    return " ".join([*said, f"Default: `{default}`." if default and not callable(default) else ""]).strip()


def config():
    schema = strict_schema()
    models = {"dataq.yaml": schema} | schema["$defs"]
    kinds = [model["properties"] for model in models.values() if "blocking" in model["properties"]]
    common = {
        name: part for name, part in kinds[0].items() if name != "kind" and all(name in k for k in kinds)
    }
    parts = ["# dataq.yaml", f"{NOTE} [Projects](../projects.md#dataqyaml) says how the file is read."]
    for name in _in_order(models, "dataq.yaml", []):
        own = models[name]["properties"]
        if own in kinds:
            own = {
                key: part for key, part in own.items() if key not in common or key in models[name]["required"]
            }
        if name == "NotNull":
            parts += ["## Every check", _keys(common, ())]
        about = models[name].get("description", "") if name != "dataq.yaml" else ""
        parts += [f"## {'The top level' if name == 'dataq.yaml' else name}", about]
        parts.append(_keys(own, models[name].get("required", ())))
    return page(*parts)


def _in_order(models, name, seen):
    seen.append(name)
    for other in _references(models[name]["properties"]):
        if other not in seen:
            _in_order(models, other, seen)
    return seen


def _references(node):
    if isinstance(node, dict) and "$ref" in node:
        yield node["$ref"].rpartition("/")[2]
    elif isinstance(node, dict | list):
        for part in node.values() if isinstance(node, dict) else node:
            yield from _references(part)


def _keys(properties, required):
    def default(name, part):
        value = part.get("default")
        return "required" if name in required else "" if value in (None, "", [], {}) else _code(value)

    rows = [(f"`{n}`", _type(p), default(n, p), p.get("description", "")) for n, p in properties.items()]
    return table(["key", "value", "default", "meaning"], rows)


def _code(value):
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _type(node, linked=True):
    if "$ref" in node:
        name = node["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})" if linked else name
    if "const" in node or "enum" in node:
        return ", ".join(map(_code, node.get("enum") or [node["const"]]))
    if parts := node.get("anyOf") or node.get("oneOf"):
        return ", ".join(dict.fromkeys(_type(part, linked) for part in parts if part.get("type") != "null"))
    if node.get("type") == "array":
        return f"list of {_type(node.get('items', {}), linked)}"
    if isinstance(node.get("additionalProperties"), dict):
        return f"by name: {_type(node['additionalProperties'], linked)}"
    return {"string": "text", None: "anything"}.get(node.get("type"), node.get("type"))


def api():
    document = api_description()
    by_tag = {}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            asked = [f"`{p['name']}`" for p in operation.get("parameters", ()) if p["in"] == "query"]
            body = (
                operation.get("requestBody", {})
                .get("content", {})
                .get("application/json", {})
                .get("schema", {})
            )
            for model in _references(body):
                asked += [
                    f"JSON: {', '.join(f'`{n}`' for n in document['components']['schemas'][model]['properties'])}"
                ]
            row = (
                f"`{method.upper()} {path}`",
                operation["description"],
                operation["x-access"],
                ", ".join(asked),
            )
            by_tag.setdefault(operation["tags"][0], []).append(row)
    parts = [
        "# API",
        f"{NOTE} [The web app and API](../web.md#the-api) covers tokens, paging, errors and limits.",
    ]
    parts.append("The shape of each answer is in the OpenAPI document, at `/api/v1/openapi.json`.")
    for tag, rows in by_tag.items():
        parts += [f"## {tag.capitalize()}", table(["route", "does", "who", "takes"], rows)]
    return page(*parts)


PAGES = {"cli.md": cli, "config.md": config, "api.md": api}
