"""driftwatch.lock: what each clause was pinned to. With it, a clone that lacks the store can still judge."""

import json
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import AwareDatetime, ValidationError

from driftwatch.base.decoding import decode_text
from driftwatch.base.errors import InputError
from driftwatch.base.files import MB, read_bytes, write_atomically
from driftwatch.spec.fields import Model

LOCK_FILE = "driftwatch.lock"
FORMAT = 1
MAX_LOCK_BYTES = 500 * MB
HEADLINE = "headline"
"""The name of the pin's part for the card's claim. The other parts are named by their protocols."""

RESTORE_LOCK = "Restore it from git, or from the store with `driftwatch store rebuild-lock`."


class SuitePin(Model):
    """One suite's protocol and baseline scores."""

    at: AwareDatetime
    reason: str | None = None
    digest: str
    protocol: dict[str, Any]
    """The resolved protocol, of which `digest` is the hash."""
    run: str
    """The baseline's run in the store. Later looks are filed under it."""
    earlier_runs: tuple[str, ...] = ()
    """The runs with the same replies, as graded before a fix. The looks that are filed under these still count."""
    endpoint: str
    release: date | None = None
    """The start date of the successor that applied at the pin."""
    served_models: tuple[str, ...] = ()
    sandbox: str | None = None
    adaptive_thinking: bool = False
    """Whether a `reasoning_effort` turned on Claude's thinking. Later looks ask as the baseline did."""
    counts: dict[str, int]
    tokens: tuple[float, float] | None = None
    """The mean input and output tokens of an item, where the endpoint counted them."""
    items: dict[str, tuple[str, list[float | None]]]
    """By id: the start of the item's digest, and its score in each trial, null where it went missing."""
    cut: dict[str, list[float]] = {}
    """For the items with a reply that the output limit cut: what each trial's score would gain if it had passed."""
    repeated: dict[str, list[int]] = {}
    """For the items with a reply that a cache gave again: the trials in which it did."""

    @property
    def runs(self) -> tuple[str, ...]:
        return (*self.earlier_runs, self.run)


class SourcePin(Model):
    snapshots: tuple[str, ...]
    claim: dict[str, Any]


class HeadlinePin(Model):
    """The card's claim at the pin."""

    at: AwareDatetime
    reason: str | None = None
    model: str
    benchmark: str
    where: dict[str, Any] = {}
    quote: str | None = None
    passages: tuple[str, ...] = ()
    sources: dict[str, SourcePin]
    """The sources that held the claim."""


class Superseded(Model):
    """A pin that a later one replaced."""

    at: AwareDatetime
    reason: str
    headline: HeadlinePin | None = None
    suites: dict[str, SuitePin] = {}

    @property
    def parts(self) -> dict[str, HeadlinePin | SuitePin]:
        return ClausePin(headline=self.headline, suites=self.suites).parts


class ClausePin(Model):
    headline: HeadlinePin | None = None
    suites: dict[str, SuitePin] = {}
    superseded: tuple[Superseded, ...] = ()

    @property
    def parts(self) -> dict[str, HeadlinePin | SuitePin]:
        """The parts that are pinned now: `headline`, and each suite by its protocol."""
        return {**({HEADLINE: self.headline} if self.headline else {}), **self.suites}

    def moved_without_reason(self, earlier: "ClausePin") -> list[str]:
        """Return the parts of `earlier` that this pin neither keeps nor supersedes, or brings back once superseded."""
        kept = [*self.parts.values(), *(part for pin in self.superseded for part in pin.parts.values())]
        ended = [part for pin in earlier.superseded for part in pin.parts.values()]
        lost = [name for name, part in earlier.parts.items() if part not in kept]
        back = [name for name, part in self.parts.items() if part in ended and part not in earlier.parts.values()]
        return list(dict.fromkeys(lost + back))


class Lock(Model):
    format: int = FORMAT
    clauses: dict[str, ClausePin] = {}


def read_lock(root: Path) -> Lock:
    if not (root / LOCK_FILE).exists():
        return Lock()
    try:
        content = json.loads(decode_text(read_bytes(root / LOCK_FILE, MAX_LOCK_BYTES, shown=LOCK_FILE), LOCK_FILE))
    except (ValueError, RecursionError) as error:
        raise InputError("is damaged", where=f"{LOCK_FILE}:{getattr(error, 'lineno', 1)}", fix=RESTORE_LOCK) from None
    if isinstance(content, dict) and isinstance(content.get("format"), int) and content["format"] > FORMAT:
        raise InputError("was written by a newer driftwatch", where=LOCK_FILE, fix="Upgrade driftwatch.")
    try:
        return Lock.model_validate(content)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(f"is damaged at '{field}'", where=LOCK_FILE, fix=RESTORE_LOCK) from None


def write_lock(root: Path, lock: Lock) -> None:
    content = lock.model_dump(mode="json")
    content["clauses"] = dict(sorted(content["clauses"].items()))
    write_atomically(root / LOCK_FILE, (_laid_out(content) + "\n").encode())


def _laid_out(value: Any, indent: str = "") -> str:
    """Return JSON with one item a line, so that git shows which baselines moved."""
    inner = indent + " "
    if isinstance(value, dict) and value:
        lines = (f"{inner}{json.dumps(key)}: {_laid_out(entry, inner)}" for key, entry in value.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and any(isinstance(entry, dict) for entry in value):
        return "[\n" + ",\n".join(inner + _laid_out(entry, inner) for entry in value) + f"\n{indent}]"
    return json.dumps(value)
