"""First drafts of a clause and its protocol, from what a card states. The card's words are only ever text in them."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from driftwatch.base.text import one_line
from driftwatch.spec.asking import MAX_SAMPLES
from driftwatch.spec.protocol import Protocol

DraftValue = bool | int | float | str
DraftFacets = Mapping[str, DraftValue]

# YAML 1.1 reads the last four as booleans, and other tools will open these files.
_PLAIN = re.compile(r"(?!(?i:null|true|false|yes|no|on|off)$)[A-Za-z][A-Za-z0-9_./+@-]*( [A-Za-z0-9_./+@-]+)*")
_EFFORTS = ("minimal", "low", "medium", "high", "xhigh")
_MOST_NOTES = 5
# A prompt's shape cannot be changed by a setting, so it counts most in choosing where to start.
_WEIGHTS = {"shots": 4, "cot": 3, "tools": 3}


@dataclass(frozen=True)
class CitedClaim:
    """A claim, as a clause names it."""

    source: str
    model: str
    benchmark: str
    value: float
    where: DraftFacets = field(default_factory=dict)
    scale: str | None = None
    """As YAML, where it is not the default."""
    lower_is_better: bool = False
    facets: DraftFacets = field(default_factory=dict)
    notes: Sequence[str] = ()
    not_stated: tuple[str, ...] = ()


@dataclass(frozen=True)
class ProtocolDraft:
    id: str
    extends: str
    text: str
    not_followed: tuple[str, ...]
    """Facets that the card states and that the draft could not take over."""


def slug(*words: str) -> str:
    """An id, which is also a safe file name."""
    text = " ".join(words).casefold().replace("+", " plus ")
    return (
        re.sub(r"-(?=\.)|(?<=\.)-", "", "-".join(re.findall(r"[^\W_]+(?:\.\d+)*", text)))[:60].rstrip("-.") or "claim"
    )


def scalar(value: DraftValue) -> str:
    """YAML that reads back as exactly this value."""
    if isinstance(value, str):
        return value if _PLAIN.fullmatch(value) else '"' + "".join(map(_escaped, value)) + '"'
    return repr(value).lower()


def _escaped(character: str) -> str:
    if character in '"\\':
        return f"\\{character}"
    return character if character.isprintable() else f"\\U{ord(character):08X}"


def comment(text: str, indent: str = "") -> list[str]:
    line = "".join(character for character in one_line(text, 600) if character.isprintable())
    prefix = f"{indent}# "
    return textwrap.wrap(line, 116, initial_indent=prefix, subsequent_indent=f"{prefix}  ", break_long_words=False)


def flow(values: Mapping[str, DraftValue | list[str]]) -> str:
    """A YAML mapping on one line."""
    return "{" + ", ".join(f"{name}: {_written(value)}" for name, value in values.items()) + "}"


def _written(value: DraftValue | list[str]) -> str:
    return f"[{', '.join(map(scalar, value))}]" if isinstance(value, list) else scalar(value)


def draft_clause(clause_id: str, vendor: str, cited: CitedClaim, endpoint: str | None, protocol: str | None) -> str:
    lines = [
        "# Drafted from the card. Check it against the contract, then run `driftwatch pin`.",
        f"id: {scalar(clause_id)}",
        "contract:",
        f"  vendor: {scalar(vendor)}",
        "  # reference: the contract and its section",
        "  # text: the promise, in the contract's words",
        "  # renews: 2027-03-31",
        f"endpoint: {scalar(endpoint)}" if endpoint else "# endpoint: a name under `endpoints` in driftwatch.yaml",
        "headline:",
        f"  sources: [{scalar(cited.source)}]",
        f"  model: {scalar(cited.model)}",
        f"  benchmark: {scalar(cited.benchmark)}",
        *([f"  where: {flow(cited.where)}"] if cited.where else []),
        f"  cited: {scalar(cited.value)}  # today's number on the card; write the contract's if it differs",
        *([f"  scale: {cited.scale}  # guessed from the card's numbers"] if cited.scale else []),
        *(["  better: lower  # guessed from the metric's name"] if cited.lower_is_better else []),
        *(line for note in cited.notes[:_MOST_NOTES] for line in comment(f'The card says: "{note}"', "  ")),
    ]
    if cited.not_stated:
        lines += comment(f"Not stated on the card: {', '.join(cited.not_stated)}.", "  ")
    bound = "at_most: the promised error rate" if cited.lower_is_better else "at_least: the promised score"
    if endpoint and protocol:
        lines += ["pinned:", f"  protocol: {scalar(protocol)}", f"  # {bound}, in points"]
    elif protocol:
        lines += [
            "# To rerun the benchmark too, name an endpoint above and add:",
            f"# pinned: {{protocol: {protocol}}}",
        ]
    else:
        lines += ["# The library has no protocol for this benchmark. To rerun it, write one in protocols/ and add:"]
        lines += ["# pinned: {protocol: its-id}"]
    return "\n".join(lines) + "\n"


def nearest(candidates: Sequence[Protocol], stated: DraftFacets) -> Protocol:
    """The one that contradicts the card least; then the cheapest, and the plainest by name."""

    def distance(protocol: Protocol) -> tuple[int, ...]:
        fixed = protocol.facets() | _prompt(protocol, stated)
        apart = sum(_WEIGHTS.get(name, 1) for name in stated if name in fixed and fixed[name] != stated[name])
        return apart, protocol.attempts.samples, protocol.prompt.shots, len(protocol.id)

    return min(candidates, key=distance)


def draft_protocol(protocol_id: str, base: Protocol, cited: CitedClaim, fitted: Mapping[str, Any]) -> ProtocolDraft:
    """`fitted` holds the decode settings that the endpoint needs. They go before the card's."""
    stated = cited.facets
    decode = {name: value for name, value in stated_decode(stated).items() if name not in fitted}
    groups = {"prompt": _prompt(base, stated), "decode": decode, "attempts": _attempts(stated)}
    taken = {name for settings in groups.values() for name in settings}
    fixed = base.facets() | {name: value for name, value in fitted.items() if name != "stop"}
    if (temperature := (decode | dict(fitted)).get("temperature")) is not None:
        fixed["greedy"] = temperature == 0
    not_followed = tuple(name for name in stated if name not in taken and fixed.get(name) != stated[name])
    not_stated = tuple(name for name in cited.not_stated if name not in taken)
    lines = [
        "# Drafted from the card: a library protocol, with the settings that the card states.",
        f"id: {scalar(protocol_id)}",
        f"extends: {scalar(base.id)}",
    ]
    for group, settings in groups.items():
        keys = [f"  {name}: {scalar(value)}" for name, value in settings.items()]
        if group == "decode":
            keys += [f"  {name}: {_written(value)}  # as tried on the endpoint" for name, value in fitted.items()]
        lines += [f"{group}:", *keys] if keys else []
    if not_followed:
        lines += ["", "# Stated on the card, and not set here. Set it yourself, or `check` may report a mismatch."]
        lines += [line for name in not_followed for line in comment(f"{name}: {scalar(stated[name])}")]
    if not_stated:
        lines += ["", f"# Not stated on the card. Ask the vendor; until then, {base.id} decides."]
    for name in not_stated:
        lines += comment(f"{name}: not stated" + (f" (here: {scalar(fixed[name])})" if name in fixed else ""))
    return ProtocolDraft(protocol_id, base.id, "\n".join(lines) + "\n", not_followed)


def _within(value: DraftValue | None, low: float, high: float) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high


def _prompt(base: Protocol, stated: DraftFacets) -> dict[str, DraftValue]:
    """More shots need more examples, which the base must have."""
    examples = base.prompt.examples
    most = 0 if examples is None else len(examples.ids) or (100 if examples.source else 0)
    return {"shots": int(stated["shots"])} if _within(stated.get("shots"), 0, most) else {}


def stated_decode(stated: DraftFacets) -> dict[str, DraftValue]:
    ranges = {"temperature": (0, 2), "top_p": (0, 1), "max_tokens": (1, 10_000_000)}
    settings = {name: stated[name] for name, ends in ranges.items() if _within(stated.get(name), *ends)}
    if stated.get("greedy") is True:
        settings.setdefault("temperature", 0)
    if (effort := str(stated.get("reasoning_effort")).lower()) in _EFFORTS:
        settings["reasoning_effort"] = effort
    return settings


def _attempts(stated: DraftFacets) -> dict[str, DraftValue]:
    """Cards do not say how `best_of` picks, and without that it cannot be run."""
    aggregation = stated.get("aggregation", "mean")
    if aggregation in ("mean", "pass@k", "pass^k", "majority") and _within(stated.get("samples"), 1, MAX_SAMPLES):
        samples = int(stated["samples"])
        attempts: dict[str, DraftValue] = {"samples": samples, "aggregation": aggregation}
        return attempts | {"k": samples} if "pass" in str(aggregation) else attempts
    return {}
