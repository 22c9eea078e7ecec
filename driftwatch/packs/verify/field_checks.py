"""Comparing what a pack states with what its evidence gives, and keeping track of the fields that were compared."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from driftwatch.base.text import one_line
from driftwatch.packs.pack_format import RESULT, Reader

FieldKind = Literal["fact", "copy", "judgement", "wording"]
"""What a mismatch means.

- A `fact` is counted from the evidence, so a mismatch is damage under any release.
- A `copy` repeats another file. A mismatch is damage, unless `pack` warned of it and withheld its reader's version.
- A `judgement` is a rule's conclusion. A mismatch is damage under the same rules, and a difference under others.
- `wording` is damage under the same rules too. Under others it cannot be checked.
"""
Field = tuple[str | int, ...]
"""The keys that lead to a value in result.json."""

_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Mismatch:
    basis: FieldKind
    text: str
    reader: Reader = "rules"
    file: str = RESULT
    field: Field = ()


@dataclass
class FieldChecker:
    mismatches: list[Mismatch] = field(default_factory=list)
    compared: set[Field] = field(default_factory=set)
    agreed: set[Field] = field(default_factory=set)

    def compare(
        self, field: Field, name: str, stated: Any, found: Any, basis: FieldKind, reader: Reader = "rules"
    ) -> None:
        """`name` is what a reader calls the field."""
        self.compared.add(field)
        if same(stated, found):
            self.agreed.add(field)
        else:
            self.agreed.discard(field)
            text = f"{name} is stated as {_shown(stated)}, but comes out as {_shown(found)}"
            self.mismatches.append(Mismatch(basis, text, reader, field=field))

    def fault(self, basis: FieldKind, text: str, reader: Reader = "rules", file: str = RESULT) -> None:
        self.mismatches.append(Mismatch(basis, text, reader, file))

    def take_as_stated(self, field: Field) -> None:
        """For a field that agrees only given others that cannot be checked, or that cannot be compared after all."""
        self.compared.discard(field)
        self.agreed.discard(field)

    def left_out(self, value: Any, field: Field = ()) -> Iterator[Field]:
        """The fields that hold something and were not compared. A field that a release adds starts out here."""
        if field in self.compared or value is None or value is False or value in ("", [], {}):
            return
        if not any(one[: len(field)] == field for one in self.compared):
            yield field
            return
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from self.left_out(inner, (*field, key))


def same(first: Any, second: Any) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same(value, second[key]) for key, value in first.items())
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(same, first, second))
    if isinstance(first, float) and isinstance(second, float):
        return abs(first - second) <= _TOLERANCE
    return bool(first == second)


def _shown(value: Any) -> str:
    return one_line(f"{value:.6g}" if isinstance(value, float) else str(value), 200)
