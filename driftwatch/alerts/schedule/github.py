"""The job for GitHub Actions. Its runners keep nothing, so the evidence lives in PostgreSQL or on a private branch."""

import json
import os
import shlex
import textwrap
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import driftwatch
from driftwatch.alerts.schedule.needs import Options, Schedule, monitor_step, slug, variables_of
from driftwatch.base.errors import InputError
from driftwatch.base.templates import render
from driftwatch.base.text import listed
from driftwatch.spec.workspace import Workspace

SOURCE_SECRET = "DRIFTWATCH_SOURCE"


def for_github(workspace: Workspace, options: Options) -> Schedule:
    top = next((one for one in (workspace.root, *workspace.root.parents) if (one / ".git").exists()), workspace.root)
    folder = workspace.root.relative_to(top).as_posix()
    name = "driftwatch" if folder == "." else f"driftwatch-{slug(folder)}"
    source = _checked(options.source) if options.source else _source_in(top)
    variables = [*variables_of(workspace), *(["HF_TOKEN"] if os.environ.get("HF_TOKEN") else [])]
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
        "variables": {one: _secret(one) for one in dict.fromkeys(variables)},
        "branch": branch,
        "save": save.rstrip("\n"),
    }
    secrets = tuple(dict.fromkeys([*map(_secret_name, variables), *([] if source else [SOURCE_SECRET])]))
    steps = _steps(workspace, secrets, source, save if branch else None)
    return Schedule(files={f"{name}.yml": render(__package__, "workflow.yml", values)}, variables=secrets, steps=steps)


def _steps(workspace: Workspace, secrets: tuple[str, ...], source: str | None, save: str | None) -> tuple[str, ...]:
    steps = ["Commit the workflow in .github/workflows of a private repository, with the workspace and its lock."]
    if to_set := [name for name in secrets if name != "GITHUB_TOKEN"]:
        steps.append(f"Set these secrets, each with `gh secret set NAME`: {listed(to_set, 100)}.")
    if not source:
        steps[-1] += f" {SOURCE_SECRET} is where pip finds driftwatch, as git+https://HOST/OWNER/REPO@COMMIT."
    if save:
        script = textwrap.indent(f"( set -e\n{save})", "   ")
        where = shlex.quote(str(workspace.root))
        steps.append(f"Once, and only if `origin` is private, push the evidence behind the pin. In {where}:\n{script}")
    return (*steps, *monitor_step(workspace))


def _secret_name(variable: str) -> str:
    """GitHub keeps names that start with GITHUB_ to itself."""
    reserved = variable.upper().startswith("GITHUB_") and variable != "GITHUB_TOKEN"
    return f"DRIFTWATCH_{variable}" if reserved or variable[0].isdigit() else variable


def _secret(variable: str) -> str:
    return f"${{{{ secrets.{_secret_name(variable)} }}}}"


def _checked(source: str) -> str:
    """A bare name would be looked up on PyPI, where it is a stranger's."""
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
    """This driftwatch, if its source is in the workspace's repository."""
    project = Path(driftwatch.__file__).resolve().parents[1]
    if (project / "pyproject.toml").exists() and project.is_relative_to(top):
        return f"./{project.relative_to(top).as_posix()}"
    return None


def _extras(workspace: Workspace) -> str:
    """Those that the settings need, and those that cards are read with here."""
    wanted = {
        "apprise": any(channel.type == "apprise" for channel in workspace.settings.alerts.values()),
        "browser": find_spec("playwright"),
        "ocr": find_spec("rapidocr"),
        "postgres": workspace.settings.database,
    }
    names = [name for name, needed in wanted.items() if needed]
    return f"[{','.join(names)}]" if names else ""
