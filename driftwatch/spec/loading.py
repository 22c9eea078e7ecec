"""Validates a parsed file against its model. An error names the file, line, key and fix."""

import re
import typing
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from driftwatch.base.decoding import decode_text
from driftwatch.base.errors import InputError
from driftwatch.base.files import MB, read_bytes
from driftwatch.base.text import closest, one_line, suggest
from driftwatch.spec.fields import FieldError
from driftwatch.spec.secret import CommandCache
from driftwatch.spec.yamlfile import KeyPath, ParsedYaml, parse_yaml

M = TypeVar("M", bound=BaseModel)

MAX_FILE_BYTES = 2 * MB
_MAX_ERRORS = 10
_UNKNOWN_VALUE = ("literal_error", "union_tag_invalid")
_SECRET_KEY = re.compile("key|secret|password|token|url|database|header")


def read_yaml(path: Path, name: str) -> ParsedYaml:
    text = decode_text(read_bytes(path, MAX_FILE_BYTES, shown=name), name)
    return replace(parse_yaml(text, name), folder=path.parent)


def validate(model: type[M], parsed: ParsedYaml, *, where: Callable[..., str] | None = None) -> M:
    """Build the model. Unambiguous typing mistakes are corrected in `parsed`; all others are reported together.

    `where` locates a field, for a value that was merged from several files.
    """
    if not isinstance(parsed.value, dict):
        problem = "is empty" if parsed.value is None else "must hold 'key: value' lines"
        raise InputError(problem, where=parsed.where(), fix=f"Its keys are: {', '.join(_keys(model))}.")
    while True:
        try:
            return model.model_validate(parsed.value, context=CommandCache(parsed.folder))
        except ValidationError as failure:
            errors = [_LocatedError(model, parsed, details) for details in failure.errors(include_url=False)]
        if not [error for error in errors if error.autocorrect()]:
            raise _report(errors, where or parsed.where)


def _report(errors: list["_LocatedError"], where: Callable[..., str]) -> InputError:
    # A misspelt key is also a missing one, and a list of bad entries is also too short: report only the cause.
    causes = [error for error in errors if not any(error.follows_from(other) for other in errors)]
    messages: dict[KeyPath, str] = {}
    for error in causes:
        messages.setdefault(error.path, f"{where(*error.path)}: {error.explain()}")
    lines = list(messages.values())
    if len(lines) > _MAX_ERRORS:
        lines[_MAX_ERRORS:] = [f"... and {len(lines) - _MAX_ERRORS} more"]
    return InputError("\n".join(lines), place=next((where(*path) for path in messages), None))


def _fold(name: object) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", str(name))).casefold()


def _keys(model: type[BaseModel]) -> dict[str, Any]:
    return {field.alias or name: field.annotation for name, field in model.model_fields.items()}


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _models_in(argument)


def _literals_in(annotation: Any) -> Iterator[Any]:
    for argument in typing.get_args(annotation):
        yield from [argument] if typing.get_origin(annotation) is typing.Literal else _literals_in(argument)


class _LocatedError:
    """One of pydantic's errors, with its path and value in the file."""

    def __init__(self, model: type[BaseModel], parsed: ParsedYaml, error: ErrorDetails) -> None:
        self.parsed, self.error, self.kind = parsed, error, error["type"]
        self.context: dict[str, Any] = error.get("ctx", {})
        self.parent: Any = None
        self.path: KeyPath = ()
        self.models = [model]
        self.choices: list[Any] = []
        steps = list(error["loc"])
        if self.kind in ("union_tag_invalid", "union_tag_not_found"):
            steps.append(self.context["discriminator"].strip("'"))
        elif isinstance(cause := self.context.get("error"), FieldError):
            steps += cause.path
        self._locate(steps)

    def _locate(self, steps: list[str | int]) -> None:
        """Walk the parsed file along the error's location, which also holds the names of union members."""
        self.value = self.parsed.value
        is_absent = self.kind in ("missing", "union_tag_not_found") or isinstance(self.context.get("error"), FieldError)
        inner = self.models  # The models that the current value may be.
        for number, step in enumerate(steps, 1):
            last = number == len(steps)
            if len(inner) > 1 and (tagged := [model for model in inner if _is_tagged(model, step)]):
                inner = tagged  # A union member's name, which may also be one of its keys.
                continue
            annotations = [_keys(model).get(str(step)) for model in inner]
            self.choices = [value for annotation in annotations for value in _literals_in(annotation)] or self.choices
            if isinstance(self.value, dict) and (step in self.value or (last and is_absent)):
                self.parent, self.value, self.models = self.value, self.value.get(step), inner
                inner = [found for annotation in annotations for found in _models_in(annotation)] or inner
            elif isinstance(self.value, list) and isinstance(step, int):
                self.parent, self.value = self.value, self.value[step]
            else:
                inner = [model for model in inner if _is_tagged(model, step)] or inner
                continue
            self.path += (step,)

    def known_keys(self) -> list[str]:
        return [key for model in self.models for key in _keys(model)]

    def follows_from(self, other: "_LocatedError") -> bool:
        if self.kind == "missing" and other.kind == "extra_forbidden" and self.parent is other.parent:
            return closest(str(other.path[-1]), other.known_keys()) == self.path[-1]
        return len(other.path) > len(self.path) and other.path[: len(self.path)] == self.path

    def autocorrect(self) -> bool:
        """Correct wrong letter case, a number where text belongs, or a blank key. Return whether anything changed."""
        if not self.path:
            return False
        key = self.path[-1]
        if self.kind == "extra_forbidden":
            return self._rename(key, self.known_keys())
        if self.kind == "union_tag_not_found":
            return any(self._rename(written, [str(key)]) for written in list(self.parent))
        if isinstance(self.parent, dict) and key in self.parent and self.parent[key] is None:
            del self.parent[key]
            return True
        corrected: object = None
        if self.kind == "string_type" and not isinstance(self.value, str):
            corrected = self.parsed.spellings.get(self.path)
        elif self.kind in _UNKNOWN_VALUE:
            corrected = next((choice for choice in self.choices if _fold(choice) == _fold(self.value)), None)
        if corrected is None or corrected == self.value:
            return False
        self.parent[key] = corrected
        return True

    def _rename(self, key: str | int, known: list[str]) -> bool:
        right = next((name for name in known if _fold(name) == _fold(key)), None)
        if right is None or right in self.parent or key not in self.parent:
            return False
        self.parent[right] = self.parent.pop(key)
        old, new = (*self.path[:-1], key), (*self.path[:-1], right)
        tables: tuple[dict[KeyPath, Any], ...] = (self.parsed.lines, self.parsed.spellings)
        for table in tables:
            table.update({new + path[len(old) :]: entry for path, entry in table.items() if path[: len(old)] == old})
        return True

    def explain(self) -> str:
        if self.kind == "extra_forbidden":
            return f"unknown key. {suggest(str(self.path[-1]), set(self.known_keys()))}"
        if self.kind in ("missing", "union_tag_not_found"):
            return f"is missing. Add '{self.path[-1]}: ...'."
        if self.kind in _UNKNOWN_VALUE:
            return f"{self._shown_value()} is not known. {suggest(str(self.value), set(map(str, self.choices)))}"
        if self.kind == "value_error":
            return str(self.context["error"])
        if self.kind in ("too_short", "string_too_short"):
            return "is empty. Give it a value."
        if self.kind in ("model_type", "dict_type", "model_attributes_type"):
            return f"{self._shown_value()} is not allowed here. Write 'key: value' lines under it, indented."
        wanted = re.sub(r"^\w+ should |, unable to .*|, got a number.*", "", self.error["msg"])
        return f"{self._shown_value()} is not allowed here. It must {wanted.replace('a valid string', 'text')}."

    def _shown_value(self) -> str:
        if isinstance(self.value, dict | list):
            return "a list" if isinstance(self.value, list) else "a group of keys"
        hidden = any(_SECRET_KEY.search(str(step).replace("tokens", "")) for step in self.path[-2:])
        return "this value" if hidden else f"'{one_line(str(self.value), 60)}'"


def _is_tagged(model: type[BaseModel], tag: str | int) -> bool:
    return any(tag in typing.get_args(annotation) for annotation in _keys(model).values())
