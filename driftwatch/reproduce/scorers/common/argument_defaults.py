"""Fills a tool call's arguments with the defaults from the tool's JSON Schema."""

from typing import Any

from driftwatch.reproduce.suites.cells import MAX_DEPTH

Schema = dict[str, Any]

_MAX_VARIANTS = 100


def with_defaults(value: Any, schema: Schema) -> Any:
    """Give each omitted optional argument its default, or null if it has none and is nullable."""
    return _filled(value, [schema], schema, 0)


def _filled(value: Any, schemas: list[Any], root: Schema, depth: int) -> Any:
    if depth > MAX_DEPTH or not isinstance(value, list | dict):
        return value
    variants = _variants(schemas, root)
    if isinstance(value, list):
        return [_filled(inner, [variant.get("items") for variant in variants], root, depth + 1) for inner in value]
    objects = [variant for variant in variants if isinstance(variant.get("properties"), dict)]
    # Of several alternatives, only those that have all the given keys can be meant.
    objects = [variant for variant in objects if value.keys() <= variant["properties"].keys()] or objects
    filled = dict(value)
    for variant in objects:
        for key, inner in variant["properties"].items():
            options = _variants([inner], root)
            if key in filled:
                continue
            if defaults := [option["default"] for option in options if "default" in option]:
                filled[key] = defaults[0]
            elif key not in variant.get("required", ()) and any(map(_is_nullable, options)):
                filled[key] = None
    return {
        key: _filled(inner, [variant["properties"].get(key) for variant in objects], root, depth + 1)
        if key in value
        else inner
        for key, inner in filled.items()
    }


def _is_nullable(variant: Schema) -> bool:
    kind = variant.get("type")
    return kind == "null" or (isinstance(kind, list) and "null" in kind) or variant.get("nullable") is True


def _variants(schemas: list[Any], root: Schema) -> list[Schema]:
    """Return the schemas with their alternatives, and with the targets of their references in the same document."""
    variants = [schema for schema in schemas if isinstance(schema, dict)]
    for variant in variants:
        if len(variants) < _MAX_VARIANTS:
            inner = [schema for word in ("allOf", "anyOf", "oneOf") for schema in variant.get(word, ())]
            variants += [schema for schema in (*inner, _resolve(variant.get("$ref"), root)) if isinstance(schema, dict)]
    return variants


def _resolve(reference: Any, root: Schema) -> Any:
    if not isinstance(reference, str) or not reference.startswith("#"):
        return None
    target: Any = root
    for key in reference.split("/")[1:]:
        target = target.get(key) if isinstance(target, dict) else None
    return target
