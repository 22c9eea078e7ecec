"""A tool's arguments with the defaults that its JSON Schema gives."""

from typing import Any

from driftwatch.reproduce.suites.cells import MAX_DEPTH

Schema = dict[str, Any]

_MOST_FORMS = 100


def with_defaults(value: Any, schema: Schema) -> Any:
    """An optional argument that is left out gets its default, or null if it has none and may be null."""
    return _filled(value, [schema], schema, 0)


def _filled(value: Any, schemas: list[Any], root: Schema, depth: int) -> Any:
    if depth > MAX_DEPTH or not isinstance(value, list | dict):
        return value
    forms = _forms(schemas, root)
    if isinstance(value, list):
        return [_filled(inner, [form.get("items") for form in forms], root, depth + 1) for inner in value]
    objects = [form for form in forms if isinstance(form.get("properties"), dict)]
    # Of several alternatives, only those that have all the given keys can be meant.
    objects = [form for form in objects if value.keys() <= form["properties"].keys()] or objects
    filled = dict(value)
    for form in objects:
        for key, inner in form["properties"].items():
            own = _forms([inner], root)
            if key in filled:
                continue
            if defaults := [one["default"] for one in own if "default" in one]:
                filled[key] = defaults[0]
            elif key not in form.get("required", ()) and any(map(_is_nullable, own)):
                filled[key] = None
    return {
        key: _filled(inner, [form["properties"].get(key) for form in objects], root, depth + 1)
        if key in value
        else inner
        for key, inner in filled.items()
    }


def _is_nullable(form: Schema) -> bool:
    kind = form.get("type")
    return kind == "null" or (isinstance(kind, list) and "null" in kind) or form.get("nullable") is True


def _forms(schemas: list[Any], root: Schema) -> list[Schema]:
    """The schemas with their alternatives, and with what their references within the same document point to."""
    forms = [schema for schema in schemas if isinstance(schema, dict)]
    for form in forms:
        if len(forms) < _MOST_FORMS:
            inner = [one for word in ("allOf", "anyOf", "oneOf") for one in form.get(word, ())]
            forms += [one for one in (*inner, _target(form.get("$ref"), root)) if isinstance(one, dict)]
    return forms


def _target(reference: Any, root: Schema) -> Any:
    if not isinstance(reference, str) or not reference.startswith("#"):
        return None
    target: Any = root
    for key in reference.split("/")[1:]:
        target = target.get(key) if isinstance(target, dict) else None
    return target
