from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from driftwatch.base.record import Record, shared_fields


class AsModel(Record):
    name: str
    score: float
    note: str


@dataclass
class AsDataclass:
    name: str
    score: float
    note: str


@pytest.mark.parametrize("target", [AsModel, AsDataclass])
def test_only_the_fields_that_both_have_are_shared(target):
    source = SimpleNamespace(name="refunds", score=None, trials=3)
    assert shared_fields(source, target) == {"name": "refunds", "score": None}
    assert shared_fields(source, target, without=["score"]) == {"name": "refunds"}
