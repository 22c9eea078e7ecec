"""Shell completion of arguments. It reads only the workspace's files, and offers nothing if they are invalid."""

from collections.abc import Callable, Iterable
from pathlib import Path

import click

from driftwatch.base.errors import DriftwatchError
from driftwatch.spec.workspace import Workspace

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def _completer(names_in: Callable[[Workspace], Iterable[str]]) -> Completer:
    def complete(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[str]:
        try:
            workspace = Workspace.open(Path(ctx.find_root().params.get("folder") or ".").expanduser())
            return [name for name in names_in(workspace) if name.startswith(incomplete) and name.isprintable()]
        except DriftwatchError:
            return []

    return complete


complete_clause = _completer(lambda workspace: (file.id for file in workspace.clause_files()))
complete_channel = _completer(lambda workspace: workspace.channel_names)
