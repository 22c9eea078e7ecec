"""Things that a machine may lack. A test skips without them, except in CI, where it fails."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


def need(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shared(relative):
    """A file of the third-party test material that lies beside the repository."""
    need((SHARED / relative).exists(), f"needs ../shared/{relative}")
    return SHARED / relative
