"""Compares what a pack states with what its evidence gives, and sorts mismatches into damage and differences."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from driftwatch.base.text import one_line
from driftwatch.packs.pack_format import RESULT, PackIndex, Reader, reader_versions

MismatchKind = Literal["fact", "copy", "judgement", "wording"]
"""What a mismatch means.

- A `fact` is counted from the evidence, so a mismatch is damage under any release.
- A `copy` repeats another file. A mismatch is damage, unless `pack` warned of it and withheld its reader's version.
- A `judgement` is a rule's conclusion. A mismatch is damage under the same rules, and a difference under others.
- `wording` is damage under the same rules too. Under others it cannot be checked.
"""
FieldPath = tuple[str | int, ...]
"""The keys that lead to a value in result.json."""

_TOLERANCE = 1e-3


@dataclass
class FieldChecker:
    """What the checks of a pack have found so far, and which fields of result.json were compared and agreed."""

    index: PackIndex
    problems: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    disagreeing: set[Reader] = field(default_factory=set)
    """The readers that did not give the stated result."""
    compared: set[FieldPath] = field(default_factory=set)
    agreed: set[FieldPath] = field(default_factory=set)

    def compare(
        self, field: FieldPath, name: str, stated: Any, found: Any, kind: MismatchKind, reader: Reader = "rules"
    ) -> None:
        """Compare one field. `name` is what a message calls it."""
        self.compared.add(field)
        if same(stated, found):
            self.agreed.add(field)
        elif kind == "wording" and not self.was_confirmed_by(reader):
            self.disagreeing.add(reader)
            self.take_as_stated(field)
        else:
            self.agreed.discard(field)
            self.fault(kind, f"{name} is stated as {_shown(stated)}, but comes out as {_shown(found)}", reader)

    def fault(self, kind: MismatchKind, text: str, reader: Reader = "rules", file: str = RESULT) -> None:
        """Record a mismatch as damage or as a difference, as `MismatchKind` describes."""
        self.disagreeing.add(reader)
        was_disclosed = self.index.readers.get(reader, "") is None
        if kind == "fact" or self.was_confirmed_by(reader) or (kind == "copy" and not was_disclosed):
            self.problems.append(f"{file}: {text}")
        else:
            self.differences.append(f"{file}: {text}")
            self.notes.append(
                f"The pack says that driftwatch {self.index.driftwatch} made and confirmed it. Verify it with that."
                if self.index.readers.get(reader)
                else "The pack names no release that confirmed this: ask the buyer why."
            )

    def was_confirmed_by(self, reader: Reader) -> bool:
        """Return whether the pack says that this very version of the reader confirmed it."""
        return self.index.readers.get(reader) == reader_versions()[reader]

    def take_as_stated(self, field: FieldPath) -> None:
        """Count a field as not checked, because it cannot be compared, or agrees only given unchecked fields."""
        self.compared.discard(field)
        self.agreed.discard(field)

    def left_out(self, value: Any, field: FieldPath = ()) -> Iterator[FieldPath]:
        """Yield the fields that have a value and were not compared, which includes any that a release has added."""
        if field in self.compared or value is None or value is False or value in ("", [], {}):
            return
        if not any(path[: len(field)] == field for path in self.compared):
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
