"""Defines the files of a pack. Later releases read them, so a field that is added needs a default."""

import functools
import io
import json
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AwareDatetime
from ruamel.yaml import YAML

from driftwatch.base.files import source_digest
from driftwatch.base.record import Record
from driftwatch.cards.claim import FacetValue
from driftwatch.cards.extractor import extractor_version
from driftwatch.measure.verification import same_scores
from driftwatch.net.addresses import NetworkZone
from driftwatch.packs.verify import check_exchanges
from driftwatch.spec.lock import LOCK_FILE
from driftwatch.verdict.suite.look_history import Look

FORMAT = 1
MANIFEST = "SHA256SUMS"
INDEX = "pack.json"
CLAUSE = "clause.yaml"
RESULT = "result.json"
README = "README.txt"
REPORTS = ("report.html", "report.pdf")
OWN_FILES = {CLAUSE, INDEX, LOCK_FILE, MANIFEST, README, RESULT}
"""The files that every pack has, besides its reports, and that its index does not name."""

PackFiles = Mapping[str, bytes]
Reader = Literal["cards", "rules", "exchanges"]
"""A part of our code that derives the result from the evidence, and whose version a pack records."""


class PackedCard(Record):
    """A snapshot, with its bytes in files."""

    id: str
    first_seen: AwareDatetime | None
    file: str
    extras: tuple[tuple[str, str], ...] = ()
    """The name and the pack's file of each extra that came with the page."""
    source: str
    location: str
    content_type: str | None
    zone: NetworkZone
    rendered: bool
    masked_id: str | None = None
    """The id of the packed copy, if a value of its URL is masked in its source or its bytes."""


class LabelledScore(Record):
    """A score that rests on a person's label, and not on the scorer alone."""

    trial: int
    column: int
    at: AwareDatetime


class PackedLook(Record):
    """The scores of the baseline or of one check, for one suite."""

    run: str
    at: AwareDatetime
    model: str | None = None
    served_models: tuple[str, ...] = ()
    sandbox: str | None = None
    file: str | None = None
    """The file of its requests, replies and grades. None for a private suite, or if the store lacks them."""
    counts: dict[str, int]
    columns: tuple[int, ...] | None = None
    """The suite's items that it had, by position. None means all of them, in order."""
    scores: tuple[tuple[float | None, ...], ...]
    """Trials by items, from 0 to 1, and null where an item is missing."""
    labels: tuple[LabelledScore, ...] = ()
    cut: tuple[tuple[int, int, float], ...] = ()
    """The trial, column and possible gain of each score with a reply that the output limit cut off."""
    repeated: tuple[tuple[int, int], ...] = ()
    """The trial and column of each score whose reply was a repeat from a cache."""

    def as_look(self, items: tuple[str, ...]) -> Look:
        scores = np.array(self.scores, dtype=float)
        cut, repeated = np.zeros(scores.shape), np.zeros(scores.shape, bool)
        for trial, column, gain in self.cut:
            cut[trial, column] = gain
        for cell in self.repeated:
            repeated[cell] = True
        return Look(self.at, items, scores, cut, repeated)

    def agrees_with(self, graded: ArrayLike, column: int | None = None) -> bool:
        """Return whether `graded` equals the scores, or one column of them, apart from those that a label replaced."""
        stated, found = np.array(self.scores, dtype=float), np.array(graded, dtype=float)
        columns = slice(None) if column is None else column
        unlabelled = np.ones(stated.shape, bool)
        for label in self.labels:
            unlabelled[label.trial, label.column] = False
        compared = unlabelled[:, columns]
        return found.shape == compared.shape and same_scores(stated[:, columns][compared], found[compared])


class PackedSuite(Record):
    protocol: str
    digest: str
    items: tuple[str, ...]
    """Ids; for a private suite, only the numbers #1, #2 and so on."""
    commitments: tuple[str, ...] = ()
    """For a private suite, the salted hash of each item."""
    facets: dict[str, FacetValue] = {}
    subset: str | None = None
    looks: tuple[PackedLook, ...]
    """The baseline, then each check since."""
    successor_from: int | None = None
    """The index of the first check that a successor model answered."""

    def items_of(self, look: PackedLook) -> tuple[str, ...]:
        return self.items if look.columns is None else tuple(self.items[column] for column in look.columns)


class PackIndex(Record):
    """The content of pack.json, which names the pack's other files."""

    format: int = FORMAT
    driftwatch: str
    clause: str
    made_at: AwareDatetime
    head: str | None
    """The head of the hash chain of the store that the pack came from."""
    may_share: bool | None
    readers: dict[str, str | None]
    """The version of each `Reader` that confirmed the result when packing. Null for one that did not confirm it."""
    benchmarks: dict[str, tuple[str, ...]] = {}
    cards: tuple[PackedCard, ...] = ()
    protocol: str | None = None
    """The pinned protocol's file."""
    test_set: tuple[str, ...] = ()
    scores: tuple[str, ...] = ()
    """The file of scores for each suite."""
    explanation: tuple[str, ...] = ()


@functools.cache
def reader_versions() -> dict[Reader, str]:
    rules = source_digest("verdict", "wording", "stats")
    return {"cards": extractor_version(), "rules": rules, "exchanges": check_exchanges.VERSION}


def as_json(record: Record, *, indent: int | None = 1) -> bytes:
    return (json.dumps(record.model_dump(mode="json"), indent=indent) + "\n").encode()


def as_yaml(value: Any) -> bytes:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = False, 1_000_000
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(value, text)
    return text.getvalue().encode()
