"""Finds the files that a check reads and that a fresh clone lacks."""

import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from driftwatch.base.errors import InputError
from driftwatch.base.files import write_atomically
from driftwatch.operations.schedule.job_settings import card_sources, clauses_of
from driftwatch.reproduce.datasets import ADDED_PREFIX, DataFile, DatasetReader, files_of_protocol
from driftwatch.spec.lock import LOCK_FILE
from driftwatch.spec.paths import is_remote
from driftwatch.spec.protocol import Protocol
from driftwatch.spec.protocol_loading import load_protocol
from driftwatch.spec.variables import has_variable
from driftwatch.spec.workspace import SETTINGS_FILE, Workspace

DATASETS_FOLDER = "ci-datasets"
"""The workflow adds its files to the runner's cache."""


def datasets_left_behind(workspace: Workspace) -> list[str]:
    """Return the test sets that came from `datasets add`, and have no current copy in `DATASETS_FOLDER`."""
    names = []
    for protocol, file, copy in _added_datasets(workspace):
        data = copy.read_bytes() if copy.is_file() else None
        with suppress(InputError):  # Where this machine lacks the file, any copy is taken to be right.
            data = data if data == _read(workspace, protocol, file) else None
        names += [] if data else [file.name]
    return list(dict.fromkeys(names))


def copy_datasets(workspace: Workspace) -> None:
    for protocol, file, copy in _added_datasets(workspace):
        write_atomically(copy, _read(workspace, protocol, file), private=True)
        # A changed line ending would change its hash.
        write_atomically(copy.parent / ".gitattributes", b"* -text\n")


def files_left_behind(workspace: Workspace, top: Path) -> list[str]:
    """Return the needed files that git ignores, or that lie outside the repository at `top`."""
    endpoints = workspace.settings.endpoints.values()
    words = [word for endpoint in endpoints for word in (*(endpoint.command or ()), *(endpoint.reset or ()))]
    named = [
        *(SETTINGS_FILE, LOCK_FILE, *(file.parsed.name for file in workspace.clause_files())),
        *(file.source for protocol in _protocols(workspace) for file in files_of_protocol(protocol)),
        *(copy.relative_to(workspace.root).as_posix() for _, _, copy in _added_datasets(workspace)),
        *card_sources(workspace),
        *(endpoint.file for endpoint in endpoints if endpoint.file),
        *(word for word in words if not Path(word).is_absolute()),
    ]
    paths = {name: path for name in named if (path := _existing(workspace.root, name))}
    inside = {name: path for name, path in paths.items() if path.is_relative_to(top)}
    ignored = _ignored(top, list(inside.values())) if (top / ".git").exists() else set()
    return [name for name, path in paths.items() if name not in inside or path in ignored]


def _protocols(workspace: Workspace) -> list[Protocol]:
    names = dict.fromkeys(suite.protocol for clause in clauses_of(workspace) for suite in clause.suites)
    return [load_protocol(workspace.root, name) for name in names]


def _added_datasets(workspace: Workspace) -> Iterator[tuple[Protocol, DataFile, Path]]:
    """Yield each file that is read from the cache, by name or by hash, with the path for its copy."""
    for protocol in _protocols(workspace):
        for file in files_of_protocol(protocol):
            is_cached = file.hashes and not is_remote(file.source) and not _existing(workspace.root, file.source)
            if file.source.startswith(ADDED_PREFIX) or is_cached:
                yield protocol, file, workspace.root / DATASETS_FOLDER / protocol.id / PurePosixPath(file.name).name


def _read(workspace: Workspace, protocol: Protocol, file: DataFile) -> bytes:
    return DatasetReader(workspace.root, protocol).read(file, protocol.where("test_set", "source"))


def _existing(root: Path, name: str) -> Path | None:
    with suppress(OSError, ValueError, RuntimeError):
        if not has_variable(name) and (path := root / Path(name).expanduser()).is_file():
            return path.resolve()
    return None


def _ignored(top: Path, paths: list[Path]) -> set[Path]:
    asked = b"\0".join(map(bytes, paths))
    done = subprocess.run(["git", "check-ignore", "-z", "--stdin"], cwd=top, input=asked, capture_output=True)
    return {path for path in paths if bytes(path) in done.stdout.split(b"\0")}
