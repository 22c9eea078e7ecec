"""Tells one version of a part of our code from another."""

import hashlib
from pathlib import Path

import driftwatch


def source_digest(*packages: str) -> str:
    """Hash the code and word lists of these packages of driftwatch. Any edit to them changes the result."""
    digest = hashlib.sha256()
    for package in packages:
        folder = Path(driftwatch.__file__).with_name(package)
        if not folder.is_dir():
            raise LookupError(f"driftwatch has no package {package}")
        for path in sorted([*folder.rglob("*.py"), *folder.rglob("*.txt")]):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
