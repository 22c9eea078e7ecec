"""The result of `verify`, and the check of a lock's baseline against its stored run."""

import numpy as np

from driftwatch.base.record import Record
from driftwatch.spec.digest import digest_of
from driftwatch.spec.lock import SuitePin
from driftwatch.store.runs import Run


class Verification(Record):
    """What `verify` found, in a store or in a pack."""

    problems: tuple[str, ...] = ()
    """The damage, each as "where: what"."""
    differences: tuple[str, ...] = ()
    """Where this release reads or judges a pack's evidence otherwise than the release that made it."""
    notes: tuple[str, ...] = ()
    """What could not be checked, and what else the reader should know."""
    checked: dict[str, int] = {}
    head: str | None = None
    digest: str | None = None
    """The SHA-256 of a pack's manifest."""


def pin_fault(pin: SuitePin, run: Run | None) -> str | None:
    """Return how a pin differs from its run, or None. Verdicts rest on the lock's copy, which anyone can edit."""
    if digest_of(pin.protocol) != pin.digest:
        return "the protocol does not match its digest"
    if run is None:
        return None
    if run.digest != pin.digest or set(run.items) != set(pin.items):
        return f"is not the protocol of run {run.id}"
    written = [pin.items[item][1] for item in run.items]
    # Clauses share a run, and another may have added trials to it.
    same = len(set(map(len, written))) == 1 and same_scores(written, run.scores[: len(written[0])].T)
    return None if same else f"the baseline differs from run {run.id}"


def same_scores(first: object, second: object) -> bool:
    """Whether the scores are equal to the six places that the lock keeps."""
    one, other = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    return one.shape == other.shape and bool(np.allclose(one, other, rtol=0, atol=1e-6, equal_nan=True))
