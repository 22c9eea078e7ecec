"""Defines the base class of every file's model, and the field types that accept several spellings."""

import re
import shlex
from contextlib import suppress
from datetime import date, datetime
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, GetJsonSchemaHandler
from pydantic_core import CoreSchema

from driftwatch.spec.descriptions import descriptions_of

T = TypeVar("T")

_ID = re.compile(r"[^\W_][\w.+-]{0,99}")
_DATE_FORMATS = ("%Y %m %d", "%Y%m%d", "%d %m %Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")


def _describe_fields(schema: dict[str, Any], model: type[BaseModel]) -> None:
    for key, text in descriptions_of(model).items():
        schema["properties"][key] = dict(sorted({**schema["properties"][key], "description": text}.items()))


class Model(BaseModel):
    """A frozen model that rejects unknown keys. A field's docstring is its description in the JSON Schema."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True, json_schema_extra=_describe_fields
    )


class FieldError(ValueError):
    """A validation error about the field at `path`, so that the message can give that field's line."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path = path


def _check_id(text: str) -> str:
    if not _ID.fullmatch(text):
        raise ValueError(
            f"'{text}' cannot be an id. Use up to 100 letters, digits and . _ + -, as in 'acme-humaneval'."
        )
    return text


def _read_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number. Write it in digits, as in 84.0.")
    if not isinstance(value, str):
        return value
    text = value.strip().removesuffix("%").strip().replace("\u2212", "-")
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        whole, part = text.split(",")
        raise ValueError(f"'{value}' can be read two ways. Write {whole}{part} or {whole}.{part}.")
    return text.replace(",", ".") if re.fullmatch(r"-?\d+,\d+", text) else text


def read_date(value: Any) -> date:
    """Parse a date in any common format. Raises ValueError if it is ambiguous, as 01/02/2027 is."""
    if isinstance(value, date):
        return value
    text = str(value).strip()
    with suppress(ValueError):
        return datetime.fromisoformat(text).date()
    words = " ".join(re.sub(r"(?<=\d)(st|nd|rd|th)\b|[-,./]", " ", text).split())
    readings = set()
    # Only day-first countries write dates with dots.
    for date_format in _DATE_FORMATS if "." in text else (*_DATE_FORMATS, "%m %d %Y"):
        with suppress(ValueError):
            readings.add(datetime.strptime(words, date_format).date())  # noqa: DTZ007 - a day has no time zone
    if len(readings) == 1:
        return readings.pop()
    if readings:
        raise ValueError(f"'{text}' can be read two ways. Write {' or '.join(map(str, sorted(readings)))}.")
    raise ValueError(f"'{text}' is not a date. Write it as year-month-day, as in 2027-03-31.")


def _reject_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number. Write it in digits.")
    return value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _split_words(value: Any) -> Any:
    return shlex.split(value) if isinstance(value, str) else value


class _OneOrSeveral:
    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        several = handler(schema)
        return {"anyOf": [several, several["items"]]}


Id = Annotated[str, AfterValidator(_check_id)]
Text = Annotated[
    str, BeforeValidator(lambda value: value.strip() if isinstance(value, str) else value), Field(min_length=1)
]
Number = Annotated[float, BeforeValidator(_read_number)]
Whole = Annotated[int, BeforeValidator(_reject_bool)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_reject_bool)]
Points = Annotated[float, Field(ge=0, le=100), BeforeValidator(_read_number)]
Arguments = Annotated[tuple[str, ...], BeforeValidator(_split_words, json_schema_input_type=str | list[str])]
Day = Annotated[date, BeforeValidator(read_date)]
Several = Annotated[tuple[T, ...], BeforeValidator(_as_list), _OneOrSeveral()]
"""A list, of which a single entry may be written without the brackets."""
