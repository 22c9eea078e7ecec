"""Groups a protocol's changes by facet, and makes a plan for every combination of the facets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from driftwatch.base.errors import InputError
from driftwatch.base.text import count, listed
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.facet_settings import ProtocolSettings
from driftwatch.spec.sampling import Attempts
from driftwatch.studies.protocol_edits import edit_plan
from driftwatch.wording.card_text import facet_label, facet_value

MAX_FACETS = 5
"""Each facet doubles the grid."""

_PART_OF = {"prompt.examples": "prompt.shots", "prompt.cot": "prompt.template"}
_LABELS = {
    "prompt.system": "the system message",
    "prompt.template": "the prompt's wording",
    "prompt.shots": "the worked examples",
    "prompt.form": "the prompt's form",
    "decode": "the decoding",
}
_NUMBERS = dict(enumerate(("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 2))


@dataclass(frozen=True)
class FacetChange:
    name: str
    label: str
    changes: ProtocolSettings
    upper_bound: bool


def group_by_facet(
    changes: ProtocolSettings, *, with_attempts: Sequence[str] = (), upper_bound: bool = False
) -> list[FacetChange]:
    """Group the changes. `with_attempts` are keys that changed only so that the attempts can differ."""
    groups: dict[str, ProtocolSettings] = {}
    for key, value in changes.items():
        name = "attempts" if key in with_attempts and "attempts" in changes else _PART_OF.get(key, key)
        groups.setdefault(name, {})[key] = value
    return [
        FacetChange(name, _label(name, own, upper_bound), own, upper_bound and name == "attempts")
        for name, own in groups.items()
    ]


def changes_of(facets: Sequence[FacetChange]) -> ProtocolSettings:
    return {key: value for facet in facets for key, value in facet.changes.items()}


def _label(name: str, changes: ProtocolSettings, upper_bound: bool) -> str:
    value = changes.get(name)
    if name == "attempts":
        return _attempts_label(Attempts.model_validate(value or {}), upper_bound)
    if name == "prompt.shots" and value:
        return count(value, "worked example")
    if changes.get("prompt.cot"):
        return "reasoning step by step"
    words = facet_label(name.rpartition(".")[2])
    if name.startswith("decode.") and isinstance(value, int | float | str):
        return f"{words} {facet_value(value)}"
    return _LABELS.get(name, f"the {words}")


def _attempts_label(attempts: Attempts, is_best_of: bool) -> str:
    number = _NUMBERS.get(attempts.samples, str(attempts.samples))
    if attempts.samples == 1:
        return "a single attempt"
    if is_best_of or attempts.aggregation == "best_of":
        return f"best-of-{number}"
    if attempts.aggregation in ("mean", "majority"):
        return f"the {attempts.aggregation} of {number} samples"
    return attempts.aggregation.replace("k", str(attempts.effective_k))


def plan_combinations(root: Path, before: Plan, facets: Sequence[FacetChange]) -> tuple[list[FacetChange], list[Plan]]:
    """Return the facets that count, and the plans. Plan number c has facet f switched on if bit f of c is set.

    A facet that reaches neither the model nor the scorer is dropped. Facets that only work together, such as a test set
    and the scorer that reads its columns, become one.
    """
    whole = edit_plan(root, before, changes_of(facets), _joined(facets).name)
    kept = _merge_to_limit([facet for facet in facets if _changes_digest(root, before, facets, facet, whole)])
    idle = [facet for facet in facets if not any(facet.changes.keys() <= other.changes.keys() for other in kept)]
    while True:
        subsets = [[facet for bit, facet in enumerate(kept) if cell >> bit & 1] for cell in range(1 << len(kept))]
        plans = [before, *(_plan_or_none(root, before, subset, idle) for subset in subsets[1:])]
        if None not in plans:
            return kept, list(filter(None, plans))
        broken = min((cell for cell, plan in enumerate(plans) if plan is None), key=int.bit_count)
        outside = [bit for bit in range(len(kept)) if not broken >> bit & 1]
        needed = next((bit for bit in outside if plans[broken | 1 << bit]), outside[0])
        pair = [subsets[broken][-1], kept[needed]]
        kept = [*(facet for facet in kept if facet not in pair), _joined(pair)]


def _plan_or_none(
    root: Path, before: Plan, facets: Sequence[FacetChange], idle: Sequence[FacetChange] = ()
) -> Plan | None:
    try:
        return edit_plan(root, before, changes_of([*idle, *facets]), _joined(facets).name)
    except InputError:
        return None


def _changes_digest(root: Path, before: Plan, facets: Sequence[FacetChange], facet: FacetChange, whole: Plan) -> bool:
    ends = (([facet], before), ([other for other in facets if other is not facet], whole))
    plans = ((_plan_or_none(root, before, some), same) for some, same in ends)
    return any(plan is None or plan.digest != same.digest for plan, same in plans)


def _merge_to_limit(facets: list[FacetChange]) -> list[FacetChange]:
    for group in ("decode", "prompt"):
        members = [facet for facet in facets if facet.name.startswith(f"{group}.")]
        if len(facets) > MAX_FACETS and len(members) > 1:
            whole = replace(_joined(members), name=group, label=_LABELS.get(group, f"the {group}"))
            facets = [*(facet for facet in facets if facet not in members), whole]
    return facets if len(facets) <= MAX_FACETS else [*facets[: MAX_FACETS - 1], _joined(facets[MAX_FACETS - 1 :])]


def _joined(facets: Sequence[FacetChange]) -> FacetChange:
    return FacetChange(
        "+".join(facet.name for facet in facets),
        listed(facet.label for facet in facets),
        changes_of(facets),
        any(facet.upper_bound for facet in facets),
    )
