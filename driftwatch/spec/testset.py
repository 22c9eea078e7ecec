"""Where a protocol's items come from, and which columns hold what."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from driftwatch.spec.fields import Count, FieldError, Id, Model, Number, Several, Text

FileFormat = Literal["jsonl", "json", "yaml", "csv", "tsv", "xlsx"]
PART = "{part}"


def _check_sha256(text: str) -> str:
    digits = text.strip().lower().removeprefix("sha256:")
    if not re.fullmatch("[0-9a-f]{64}", digits):
        raise ValueError("is no SHA-256. Give the 64 hex digits that `sha256sum FILE` prints.")
    return digits


def _read_parts(value: Any) -> Any:
    return {str(name): [] for name in value} if isinstance(value, list) else value


Sha256 = Annotated[str, AfterValidator(_check_sha256)]


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


class Files(Model):
    source: Text | None = None
    """A file in the workspace, a URL (with `#member` for a file in an archive), or `dataset:NAME` for a file
    that `datasets add` brought in."""
    sha256: Several[Sha256] = ()
    """The file's hash, or the hashes of copies that serve equally. A URL needs one."""
    parts: Annotated[dict[Id, Several[Sha256]], BeforeValidator(_read_parts)] = Field(default={}, max_length=1000)
    """For a set in several files: the names that fill `{part}` in the source, each with its sha256."""

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        if bool(self.parts) != (PART in (self.source or "")):
            raise FieldError(f"'parts' and '{PART}' in the source go together. Give both, or neither.", "source")
        hashed = all(self.parts.values()) if self.parts else self.sha256
        if is_url(self.source or "") and not hashed:
            field = "parts" if self.parts else "sha256"
            raise FieldError(
                "a URL needs a sha256, so that its items cannot change. Add what `sha256sum` prints.", field
            )
        return self


class Fields(Model):
    """The column that holds each part of an item. Case and spaces in column names do not matter."""

    id: Text = "id"
    """Without such a column, the id is the 0-based row number."""
    input: Text = "input"
    expected: Text = "expected"
    slice: Text = "slice"
    follow_ups: Text = "follow_ups"
    """Further user messages, each sent after the model's reply to the one before."""
    confidence: Text | None = "confidence"
    """The chance of passing that was given beforehand, as in 0.8 or 80%. With null, no column is read."""
    choices: Several[Text] = ()
    """For multiple choice: one column that holds a list, or one column for each choice."""


class RowFilter(Model):
    """The values of one column that keep a row."""

    one_of: Several[str] = ()
    at_least: Number | None = None
    at_most: Number | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_bare_values(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return value
        values = value if isinstance(value, list) else [value]
        return {"one_of": [str(one).lower() if isinstance(one, bool) else str(one) for one in values]}


class TestSet(Files):
    __test__ = False

    source: Text
    """A file in the workspace, a URL (with `#member` for a file in an archive), or `dataset:NAME` for a file
    that `datasets add` brought in."""
    name: str | None = None
    version: str | None = None
    licence: str | None = None
    format: FileFormat | None = None
    """Where the file's extension does not tell."""
    sheet: str | None = None
    """The worksheet, where several hold items."""
    columns: tuple[Text, ...] = ()
    """The column names of a table that has no header row."""
    fields: Fields = Field(default_factory=Fields)
    expected_is: Literal["letter", "index", "text"] | None = None
    """How `expected` names the right choice; an index counts from 0. A letter or a text is found without it."""
    shuffle_choices: bool = False
    """Put each item's choices in an order that its id fixes."""
    rows: Count | None = None
    """How many rows the source must have: a check on a copy whose hash is not known."""
    where: dict[str, RowFilter] = Field(default={})
    """Keep the rows whose columns have these values."""
    limit: Count | None = None
    """Use this many items, chosen by the hash of their ids. Always reported as a subset."""
    subset: Text | None = None
    """Says in reports that the source is only a part of the benchmark, as in "6 of 57 subjects"."""
    grows: bool = False
    """New items join without a new pin."""
