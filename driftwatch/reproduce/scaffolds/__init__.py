"""Scaffolds make the calls that lead from one prompt to one answer.

Each is the module named after its `type` in `spec/scaffolds.py`, and exports `SCAFFOLD`. `scaffold.py` is their base.
"""

from pkgutil import resolve_name

from driftwatch.reproduce.scaffolds.scaffold import AskModel, Scaffold
from driftwatch.spec.protocol import Protocol

__all__ = ["AskModel", "Scaffold", "scaffold_for"]


def scaffold_for(protocol: Protocol) -> Scaffold:
    """Return the protocol's scaffold, not yet started: it can give its first request and its usage, but not solve."""
    scaffold: Scaffold = resolve_name(f"{__name__}.{protocol.scaffold.type}:SCAFFOLD")(protocol)
    return scaffold
