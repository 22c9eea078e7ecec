"""Maps the facets that a card states to a protocol's settings. `Protocol.facets` maps the other way.

`init --card` drafts a protocol with this mapping, and `explain` reruns one. Each first leaves out what it cannot use.
"""

from collections.abc import Mapping
from typing import Any

from driftwatch.spec.protocol import MAX_SAMPLES

ProtocolSettings = dict[str, Any]
"""Values by dotted key, such as `prompt.system` or `scorer`. In a set of changes, None removes the key."""

SETTING_KEYS = {
    "shots": "prompt.shots",
    "cot": "prompt.cot",
    "tools": "prompt.tools",
    "system_prompt": "prompt.system",
    "prompt_template": "prompt.template",
    "temperature": "decode.temperature",
    "greedy": "decode.temperature",
    "top_p": "decode.top_p",
    "max_tokens": "decode.max_tokens",
    "reasoning_effort": "decode.reasoning_effort",
}
"""The protocol key that each facet is about."""

_NUMERIC = ("shots", "temperature", "top_p", "max_tokens")
_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


def stated_settings(facets: Mapping[str, object]) -> ProtocolSettings:
    """Return the prompt and decode settings whose values the facets give outright. Their ranges are not checked."""
    values = {name: facets[name] for name in _NUMERIC if name in facets}
    if facets.get("greedy") is True and "temperature" not in facets:
        values["greedy"] = 0
    if facets.get("reasoning_effort") in _EFFORTS:
        values["reasoning_effort"] = facets["reasoning_effort"]
    return {SETTING_KEYS[name]: value for name, value in values.items()}


def stated_attempts(facets: Mapping[str, object]) -> ProtocolSettings:
    """Return the `attempts` that the facets give, or nothing without a usable count. The default is their mean."""
    samples = facets.get("samples")
    if isinstance(samples, int) and 1 <= samples <= MAX_SAMPLES:
        return {"samples": samples, "aggregation": facets.get("aggregation", "mean")}
    return {}
