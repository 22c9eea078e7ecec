"""Scorers grade a reply to an item.

Each module in this folder is one scorer: it is named after its `type` in `spec/scoring.py`, and exports `SCORER`.
The shared code is in `common/` (base classes and comparisons) and `parsing/` (reading an answer out of a reply).
"""

from collections.abc import Callable
from pkgutil import resolve_name

from driftwatch.reproduce.scorers.common.scorer import Grade, Scorer
from driftwatch.spec.protocol import Protocol

__all__ = ["Grade", "Scorer", "open_scorer", "scorer_for"]


def scorer_for(protocol: Protocol) -> Scorer:
    """Return the protocol's scorer, not yet started: it can name its columns and check items, but not grade."""
    scorer: Scorer = resolve_name(f"{__name__}.{protocol.scorer.type}:SCORER")(protocol)
    return scorer


def open_scorer(protocol: Protocol, note: Callable[[str], None] = lambda _: None, sandbox: str | None = None) -> Scorer:
    """Return a started scorer, which runs code in the pin's `sandbox`. Raises `Unavailable` if no sandbox works."""
    scorer = scorer_for(protocol)
    scorer.pinned_sandbox = sandbox
    scorer.start(note)
    return scorer
