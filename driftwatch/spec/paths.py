"""Checks the paths in clauses and protocols, which may have come from the vendor."""

from pathlib import Path, PureWindowsPath

from driftwatch.base.errors import InputError
from driftwatch.base.urls import is_url


def is_remote(source: str) -> bool:
    return is_url(source) or source.lower().startswith("hf:")


def confined(root: Path, written: str, *, where: object = None) -> Path:
    """Resolve a path from a clause or protocol. Raises InputError for a dotfile or a target outside the workspace."""
    home = root.resolve()
    as_written = PureWindowsPath(written)
    if "\0" in written or "://" in written:
        fix = "Give an http(s) URL or a file in the workspace."
        raise InputError(f"{written!r} is not a path", where=where, fix=fix)
    path = (home / as_written.as_posix()).resolve()
    if not path.is_relative_to(home):
        fix = "Copy the file into the workspace, or bring a test set in with `driftwatch datasets add FILE`."
        raise InputError(f"'{written}' lies outside the workspace", where=where, fix=fix)
    named = (*path.relative_to(home).parts, *(() if as_written.root else as_written.parts))
    if any(part.startswith(".") and part != ".." for part in named):
        raise InputError(f"'{written}' names a dotfile", where=where, fix="Move it to a name without a leading dot.")
    return path
