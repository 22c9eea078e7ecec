"""The mapping from a card's facets to a protocol's settings."""

import pytest

from driftwatch.spec.facet_settings import stated_attempts, stated_settings
from driftwatch.spec.protocol import Protocol


@pytest.mark.parametrize(
    "facets",
    [
        {"shots": 0, "greedy": True},
        {"temperature": 0.6, "top_p": 0.95, "max_tokens": 4096, "reasoning_effort": "high"},
        {"temperature": 1, "samples": 8, "aggregation": "majority"},
    ],
)
def test_a_protocol_with_the_stated_settings_has_the_stated_facets(facets):
    written = {"id": "p", "test_set": {"source": "p.csv"}, "scorer": {"type": "number"}}
    written["attempts"] = stated_attempts(facets)
    for key, value in stated_settings(facets).items():
        group, name = key.split(".")
        written.setdefault(group, {})[name] = value
    assert facets.items() <= Protocol.model_validate(written).facets().items()


def test_a_facet_that_gives_no_value_gives_no_setting():
    facets = {"cot": True, "greedy": False, "reasoning_effort": "thinking", "aggregation": "majority"}
    assert stated_settings(facets) == stated_attempts(facets) == {}
