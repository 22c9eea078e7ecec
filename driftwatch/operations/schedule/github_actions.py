"""Writes the job for GitHub Actions. Runners keep nothing, so the evidence lives in PostgreSQL or on a branch."""

import json
import os
import re
import shlex
import subprocess
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import driftwatch
from driftwatch.base.errors import InputError
from driftwatch.base.files import write_atomically
from driftwatch.base.templates import render
from driftwatch.base.text import listed
from driftwatch.cards.sources.github import github_file
from driftwatch.operations.schedule import job_settings
from driftwatch.operations.schedule.job_settings import PROXY_VARIABLES, Schedule, ScheduleOptions
from driftwatch.reproduce.datasets import ADDED_PREFIX, DataFile, DatasetReader, files_of_protocol
from driftwatch.spec.clause import Clause
from driftwatch.spec.lock import LOCK_FILE, read_lock
from driftwatch.spec.paths import is_remote
from driftwatch.spec.protocol import Protocol
from driftwatch.spec.protocol_loading import load_protocol
from driftwatch.spec.secret import has_variable
from driftwatch.spec.workspace import SETTINGS_FILE, Workspace
from driftwatch.store.engines import STORE_FOLDER

_SECRET = "${{ secrets.%s }}"
_CACHE_KEY = "driftwatch-${{ hashFiles('**/" + LOCK_FILE + "') }}"
SOURCE_SECRET = "DRIFTWATCH_SOURCE"
DATASETS_FOLDER = "ci-datasets"
"""The workflow adds its files to the runner's cache."""


def for_github(workspace: Workspace, options: ScheduleOptions) -> Schedule:
    for file in workspace.clause_files():
        if isinstance(file.clause, InputError):  # Its files could be missing from the job.
            raise file.clause
    top = next((one for one in (workspace.root, *workspace.root.parents) if (one / ".git").exists()), workspace.root)
    folder = workspace.root.relative_to(top).as_posix()
    name = "driftwatch" if folder == "." else f"driftwatch-{job_settings.slug(folder)}"
    source = _checked(options.source) if options.source else _source_in(top)
    secret_of = _secret_names(workspace)
    for text in (folder, source or ""):
        if "${{" in text or not text.isprintable():
            raise InputError("cannot stand in a workflow", where=repr(text), fix="Choose a plainer name.")
    branch = None if workspace.settings.database else f"{name}-evidence"
    save = render(__package__, "save-evidence.sh", {"branch": branch})
    values = {
        "name": name,
        "cron": options.cron,
        "check": " ".join(options.check),
        "cache_key": _CACHE_KEY if options.day is None else None,
        "folder": json.dumps(folder, ensure_ascii=False),
        "source": json.dumps(source, ensure_ascii=False) if source else _SECRET % SOURCE_SECRET,
        "extras": _extras(workspace),
        "variables": {variable: _SECRET % name for variable, name in secret_of.items()},
        "store": json.dumps(f"{folder}/{STORE_FOLDER}".removeprefix("./"), ensure_ascii=False),
        "datasets": DATASETS_FOLDER,
        "programs": bool(job_settings.programs_of(workspace)),
        "bubblewrap": _is_pinned_in_bubblewrap(workspace),
        "branch": branch,
        "save": save.rstrip("\n"),
    }
    secrets = tuple(dict.fromkeys([*secret_of.values(), *([] if source else [SOURCE_SECRET])]))
    steps = _steps(workspace, top, secrets, source, save if branch else None)
    steps += job_settings.last_steps(workspace, options, secrets)
    return Schedule(files={f"{name}.yml": render(__package__, "workflow.yml", values)}, variables=secrets, steps=steps)


def _steps(
    workspace: Workspace, top: Path, secrets: tuple[str, ...], source: str | None, save: str | None
) -> tuple[str, ...]:
    steps = ["Commit the workflow in .github/workflows of a private repository, with the workspace and its lock."]
    if names := _datasets_left_behind(workspace):
        steps.append(
            f"A runner lacks {listed(names)}, which `datasets add` brings to one machine only, so the check would fail "
            f"there. Run this again with --copy-datasets, and commit {DATASETS_FOLDER}/."
        )
    if names := _files_left_behind(workspace, top):
        steps.append(
            f"A runner lacks {listed(names, 100)}, which git ignores or the repository does not hold. "
            "Commit each that holds no secret in the workspace, with `git add --force` if need be."
        )
    if names := list(dict.fromkeys(Path(words[0]).name for words in job_settings.programs_of(workspace))):
        steps.append(f"The check runs {listed(names, 100)}. Install and sign in each where the workflow says so.")
    if to_set := [name for name in secrets if name != "GITHUB_TOKEN"]:
        steps.append(f"Set these secrets, each with `gh secret set NAME`: {listed(to_set, 100)}.")
    if not source:
        steps[-1] += f" {SOURCE_SECRET} is where pip finds driftwatch, as git+https://HOST/OWNER/REPO@COMMIT."
    if save:
        script = textwrap.indent(f"( set -e\n{render(__package__, 'require-private.sh', {})}{save})", "   ")
        where = shlex.quote(str(workspace.root))
        steps.append(f"Once, before the first run, push the evidence behind the pin. In {where}:\n{script}")
    return tuple(steps)


def _secret_names(workspace: Workspace) -> dict[str, str]:
    """Return the secret's name for each variable, without this machine's proxies and paths, which a runner lacks."""
    portable = [
        name
        for name in job_settings.variables_of_this_machine(workspace)
        if not (re.fullmatch(PROXY_VARIABLES, name) or Path(os.environ[name]).is_absolute() or name == "GITHUB_TOKEN")
    ]
    names = {variable: _secret_name(variable) for variable in (*job_settings.variables_of(workspace), *portable)}
    if any(map(github_file, _card_sources(workspace))):
        # The runner's own token lifts the rate limit, but reads no other private repository.
        token = "DRIFTWATCH_GITHUB_TOKEN" if os.environ.get("GITHUB_TOKEN") else "GITHUB_TOKEN"
        names.setdefault("GITHUB_TOKEN", token)
    return names


def _is_pinned_in_bubblewrap(workspace: Workspace) -> bool:
    pins = read_lock(workspace.root).clauses.values()
    return any(baseline.sandbox == "bubblewrap" for pin in pins for baseline in pin.suites.values())


def _secret_name(variable: str) -> str:
    """Add a prefix to a name that GitHub does not allow for a secret."""
    reserved = variable.upper().startswith("GITHUB_") and variable != "GITHUB_TOKEN"
    return f"DRIFTWATCH_{variable}" if reserved or variable[0].isdigit() else variable


def _checked(source: str) -> str:
    """Return `--source` as pip takes it. A bare name becomes a path, since on PyPI it could be a stranger's package."""
    if "://" not in source:
        if source.startswith(("git@", "~")) or Path(source).is_absolute():
            fix = "Give a git+https:// URL, or a path from the top of the repository."
            raise InputError("cannot be reached from a runner", where="--source", fix=fix)
        return f"./{source.removeprefix('./')}"
    parts = urlsplit(source)
    if parts.password or (parts.username and "ssh" not in parts.scheme):
        fix = f"Leave out --source, and put the URL in the secret {SOURCE_SECRET}."
        raise InputError("holds a login, which must not be committed", where="--source", fix=fix)
    is_archive = parts.path.endswith((".whl", ".tar.gz", ".zip"))
    return source if is_archive or source.startswith("git+") else f"git+{source}"


def _source_in(top: Path) -> str | None:
    """Return the path of this driftwatch's source, if it is in the workspace's repository."""
    project = Path(driftwatch.__file__).resolve().parents[1]
    is_inside = (project / "pyproject.toml").exists() and project.is_relative_to(top)
    return f"./{project.relative_to(top).as_posix()}" if is_inside else None


def _extras(workspace: Workspace) -> str:
    """Return the pip extras that the settings need, and those with which cards are read on this machine."""
    wanted = {
        **{extra: True for channel in workspace.settings.alerts.values() if (extra := channel.package_extra)},
        "browser": find_spec("playwright"),
        "ocr": find_spec("rapidocr"),
        "postgres": workspace.settings.database,
    }
    names = [name for name, needed in wanted.items() if needed]
    return f"[{','.join(names)}]" if names else ""


def _datasets_left_behind(workspace: Workspace) -> list[str]:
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


def _files_left_behind(workspace: Workspace, top: Path) -> list[str]:
    """Return the needed files that git ignores, or that lie outside the repository at `top`."""
    endpoints = workspace.settings.endpoints.values()
    words = [word for endpoint in endpoints for word in (*(endpoint.command or ()), *(endpoint.reset or ()))]
    named = [
        *(SETTINGS_FILE, LOCK_FILE, *(file.parsed.name for file in workspace.clause_files())),
        *(file.source for protocol in _protocols(workspace) for file in files_of_protocol(protocol)),
        *(copy.relative_to(workspace.root).as_posix() for _, _, copy in _added_datasets(workspace)),
        *_card_sources(workspace),
        *(endpoint.file for endpoint in endpoints if endpoint.file),
        *(word for word in words if not Path(word).is_absolute()),
    ]
    paths = {name: path for name in named if (path := _existing(workspace.root, name))}
    inside = {name: path for name, path in paths.items() if path.is_relative_to(top)}
    ignored = []
    if (top / ".git").exists():
        command, asked = ["git", "check-ignore", "-z", "--stdin"], b"\0".join(map(bytes, inside.values()))
        ignored = subprocess.run(command, cwd=top, input=asked, capture_output=True).stdout.split(b"\0")
    return [name for name, path in paths.items() if name not in inside or bytes(path) in ignored]


def _protocols(workspace: Workspace) -> list[Protocol]:
    names = dict.fromkeys(suite.protocol for clause in _clauses_of(workspace) for suite in clause.suites)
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


def _clauses_of(workspace: Workspace) -> list[Clause]:
    return [file.clause for file in workspace.clause_files() if isinstance(file.clause, Clause)]


def _card_sources(workspace: Workspace) -> list[str]:
    parts = (part for clause in _clauses_of(workspace) for part in (clause.headline, *clause.successors) if part)
    return [source for part in parts for source in part.sources or ()]
