"""Scaffolds: the calls that lead from one request to one answer."""

from pkgutil import resolve_name

from driftwatch.reproduce.scaffolds.scaffold import AskModel, Scaffold
from driftwatch.spec.protocol import Protocol

__all__ = ["AskModel", "Scaffold", "scaffold_for"]

# Each type's module and class. A module is imported only for a protocol that uses it.
_SCAFFOLDS = {
    "direct": "scaffold:Scaffold",
    "react": "react:ReactScaffold",
    "critic": "critic:CriticScaffold",
    "map_reduce": "map_reduce:MapReduceScaffold",
    "map_reduce_options": "map_reduce:MapReduceScaffold",
    "shell": "shell:ShellScaffold",
}


def scaffold_for(protocol: Protocol) -> Scaffold:
    """One that can tell its first request and its size, but has not been started."""
    scaffold: Scaffold = resolve_name(f"{__name__}.{_SCAFFOLDS[protocol.scaffold.type]}")(protocol)
    return scaffold
