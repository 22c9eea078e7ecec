"""The source keeps the layout and the names that docs/architecture.md describes."""

import ast
import re
from collections import Counter

import pytest

from tests.support.machine import ROOT

SOURCE = ROOT / "driftwatch"
PAGE = " ".join((ROOT / "docs/architecture.md").read_text(encoding="utf-8").split())


def defined_in(path):
    """The names that a module defines at its top level, each with its statement."""
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        for target in getattr(node, "targets", [getattr(node, "target", node)]):
            if name := getattr(target, "name", None) or getattr(target, "id", None):
                yield name, node


def test_the_architecture_page_names_files_and_definitions_that_exist():
    paths = set(re.findall(r"`([\w/]+(?:/|\.py))`", PAGE)) - {"driftwatch/"}
    names = re.findall(r"`(\w+)` in `([\w/]+\.py)`", PAGE)
    assert len(names) > 20
    assert [path for path in paths if not (SOURCE / path).exists()] == []
    assert [(name, path) for name, path in names if name not in dict(defined_in(SOURCE / path))] == []


def test_the_architecture_page_names_every_package():
    assert [init.parent.name for init in SOURCE.glob("*/__init__.py") if f"`{init.parent.name}/`" not in PAGE] == []


@pytest.mark.slow
def test_no_two_public_classes_share_a_name():
    classes = Counter(
        name for path in SOURCE.rglob("*.py") for name, node in defined_in(path) if isinstance(node, ast.ClassDef)
    )
    assert [name for name, uses in classes.items() if uses > 1 and not name.startswith("_")] == []
