"""Writes the job for GitHub Actions. Runners keep nothing, so the evidence lives in PostgreSQL or on a branch."""

import json
import os
import re
import shlex
import textwrap
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import driftwatch
from driftwatch.base.errors import InputError
from driftwatch.base.templates import render
from driftwatch.base.text import listed
from driftwatch.cards.sources.github import github_file
from driftwatch.operations.schedule.job_settings import (
    PROXY_VARIABLES,
    Schedule,
    ScheduleOptions,
    card_sources,
    last_steps,
    programs_of,
    slug,
    variables_of,
    variables_of_this_machine,
)
from driftwatch.operations.schedule.missing_files import DATASETS_FOLDER, datasets_left_behind, files_left_behind
from driftwatch.spec.lock import read_lock
from driftwatch.spec.workspace import Workspace
from driftwatch.store.engines import STORE_FOLDER

SOURCE_SECRET = "DRIFTWATCH_SOURCE"


def for_github(workspace: Workspace, options: ScheduleOptions) -> Schedule:
    top = next((one for one in (workspace.root, *workspace.root.parents) if (one / ".git").exists()), workspace.root)
    folder = workspace.root.relative_to(top).as_posix()
    name = "driftwatch" if folder == "." else f"driftwatch-{slug(folder)}"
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
        "folder": json.dumps(folder, ensure_ascii=False),
        "source": json.dumps(source, ensure_ascii=False) if source else _secret(SOURCE_SECRET),
        "extras": _extras(workspace),
        "variables": {variable: _secret(name) for variable, name in secret_of.items()},
        "store": json.dumps(f"{folder}/{STORE_FOLDER}".removeprefix("./"), ensure_ascii=False),
        "datasets": DATASETS_FOLDER,
        "programs": bool(programs_of(workspace)),
        "bubblewrap": _is_pinned_in_bubblewrap(workspace),
        "branch": branch,
        "save": save.rstrip("\n"),
    }
    secrets = tuple(dict.fromkeys([*secret_of.values(), *([] if source else [SOURCE_SECRET])]))
    steps = _steps(workspace, top, secrets, source, save if branch else None)
    return Schedule(files={f"{name}.yml": render(__package__, "workflow.yml", values)}, variables=secrets, steps=steps)


def _steps(
    workspace: Workspace, top: Path, secrets: tuple[str, ...], source: str | None, save: str | None
) -> tuple[str, ...]:
    steps = ["Commit the workflow in .github/workflows of a private repository, with the workspace and its lock."]
    if names := datasets_left_behind(workspace):
        steps.append(
            f"A runner lacks {listed(names)}, which `datasets add` brings to one machine only, so the check would fail "
            f"there. Run this again with --copy-datasets, and commit {DATASETS_FOLDER}/."
        )
    if names := files_left_behind(workspace, top):
        steps.append(
            f"A runner lacks {listed(names, 100)}, which git ignores or the repository does not hold. "
            "Commit each that holds no secret in the workspace, with `git add --force` if need be."
        )
    if names := list(dict.fromkeys(Path(words[0]).name for words in programs_of(workspace))):
        steps.append(f"The check runs {listed(names, 100)}. Install and sign in each where the workflow says so.")
    if to_set := [name for name in secrets if name != "GITHUB_TOKEN"]:
        steps.append(f"Set these secrets, each with `gh secret set NAME`: {listed(to_set, 100)}.")
    if not source:
        steps[-1] += f" {SOURCE_SECRET} is where pip finds driftwatch, as git+https://HOST/OWNER/REPO@COMMIT."
    if save:
        script = textwrap.indent(f"( set -e\n{render(__package__, 'require-private.sh', {})}{save})", "   ")
        where = shlex.quote(str(workspace.root))
        steps.append(f"Once, before the first run, push the evidence behind the pin. In {where}:\n{script}")
    return (*steps, *last_steps(workspace, secrets))


def _secret_names(workspace: Workspace) -> dict[str, str]:
    """Return the secret's name for each variable, without this machine's proxies and paths, which a runner lacks."""
    portable = [
        name
        for name in variables_of_this_machine(workspace)
        if not (re.fullmatch(PROXY_VARIABLES, name) or Path(os.environ[name]).is_absolute() or name == "GITHUB_TOKEN")
    ]
    names = {variable: _secret_name(variable) for variable in (*variables_of(workspace), *portable)}
    if any(map(github_file, card_sources(workspace))):
        # The runner's own token lifts the rate limit, but reads no other private repository.
        names.setdefault(
            "GITHUB_TOKEN", "DRIFTWATCH_GITHUB_TOKEN" if os.environ.get("GITHUB_TOKEN") else "GITHUB_TOKEN"
        )
    return names


def _is_pinned_in_bubblewrap(workspace: Workspace) -> bool:
    pins = read_lock(workspace.root).clauses.values()
    return any(baseline.sandbox == "bubblewrap" for pin in pins for baseline in pin.suites.values())


def _secret_name(variable: str) -> str:
    """Add a prefix to a name that GitHub does not allow for a secret."""
    reserved = variable.upper().startswith("GITHUB_") and variable != "GITHUB_TOKEN"
    return f"DRIFTWATCH_{variable}" if reserved or variable[0].isdigit() else variable


def _secret(name: str) -> str:
    return f"${{{{ secrets.{name} }}}}"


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
    if (project / "pyproject.toml").exists() and project.is_relative_to(top):
        return f"./{project.relative_to(top).as_posix()}"
    return None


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
