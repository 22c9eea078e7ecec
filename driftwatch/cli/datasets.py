"""`datasets add` and `list`."""

from collections import defaultdict
from pathlib import Path

import click

from driftwatch.base.errors import DriftwatchError, Exit, worst_exit
from driftwatch.cli.output import json_option, print_json, say, say_table, warn
from driftwatch.reproduce import datasets
from driftwatch.spec.protocol_loading import library_protocols, load_protocol


@click.group("datasets")
def datasets_command() -> None:
    """Bring test sets to a machine without network, or bring your own licensed copy.

    \b
    Example:
      driftwatch datasets add HumanEval.jsonl.gz
    """


@datasets_command.command("add")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE...")
@json_option
def add_command(files: tuple[Path, ...], as_json: bool) -> Exit:
    """Copy files, or the test sets in a folder or an archive, into this user's cache.

    The library's files are known by their hash, whatever their names. A protocol names any other as
    `source: dataset:NAME`, or by its sha256.

    \b
    Example:
      driftwatch datasets add test.jsonl gpqa_diamond.csv data.tar
    """
    added, failures = [], []
    for path in files:
        try:
            added += datasets.add(path)
        except DriftwatchError as error:
            warn(f"error: {error}")
            failures.append(error)
    _report(added, as_json, [str(failure) for failure in failures])
    return worst_exit(failure.exit for failure in failures)


@datasets_command.command("list")
@json_option
def list_command(as_json: bool) -> None:
    """List the files that were added.

    \b
    Example:
      driftwatch datasets list
    """
    added = datasets.list_added()
    _report(added, as_json, [])
    if not (added or as_json):
        say("Nothing has been added. Use `driftwatch datasets add FILE`.")


def _report(added: list[datasets.AddedDataset], as_json: bool, errors: list[str]) -> None:
    users = _library_users()
    serves = [sorted(users[one.sha256] | users[one.name]) for one in added]
    if as_json:
        entries = [
            {"name": one.name, "sha256": one.sha256, "bytes": one.size, "replaced": one.replaced, "protocols": ids}
            for one, ids in zip(added, serves, strict=True)
        ]
        print_json({"datasets": entries, "errors": errors})
    elif added:
        lines = [(one.name, one.sha256, _use(one, ids)) for one, ids in zip(added, serves, strict=True)]
        say_table(("file", "sha256", "use"), lines, widest=200)


def _use(added: datasets.AddedDataset, protocols: list[str]) -> str:
    if protocols:
        return f"serves {', '.join(protocols)}"
    own = f"no library file; a protocol can say source: {datasets.ADDED_PREFIX}{added.name}"
    return own + " (which named another file until now)" * added.replaced


def _library_users() -> dict[str, set[str]]:
    """Return the library's protocols by the hash of each file that they read, or by its name if it has no hash."""
    users = defaultdict(set)
    for listed in library_protocols():
        for file in datasets.files_of_protocol(load_protocol(Path.cwd(), listed.path)):
            for key in file.hashes or (file.name,):
                users[key].add(listed.id)
    return users
