"""Plans an explanation's reruns: every combination of the facets in which the vendor's protocol has changed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from driftwatch.base.errors import InputError
from driftwatch.base.text import count, listed
from driftwatch.cards.facets import add_facets
from driftwatch.measure.runs.estimates import estimate
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.facet_settings import ProtocolSettings
from driftwatch.spec.protocol import Attempts
from driftwatch.spec.workspace import Workspace
from driftwatch.studies.explain.card_protocol import CardProtocol, card_protocol_for
from driftwatch.studies.protocol_edits import changed_settings, edit_plan, settings_of
from driftwatch.studies.run_grid import is_replay
from driftwatch.verdict.result import HeadlineResult, StatedClaim
from driftwatch.wording.card_text import facet_label, facet_value

MAX_FACETS = 5
"""Each facet doubles the grid."""

_SENT = ("prompt", "decode", "scaffold")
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


@dataclass
class RerunPlan:
    facets: list[FacetChange] = field(default_factory=list)
    plans: list[Plan] = field(default_factory=list)
    """A plan for each combination of the facets, the first with none."""
    assumptions: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)


def plan_rerun(
    workspace: Workspace, endpoint: str, pinned: Plan, card: HeadlineResult, vendor: Plan | None
) -> RerunPlan:
    """Plan the reruns. What the card stated at the pin did not move its number, so that is in every plan."""
    rerun, fixed = RerunPlan(), settings_of(pinned.protocol)
    stated = _current_method(card)
    then, now = card_protocol_for(card.at_pin, pinned.protocol), card_protocol_for(stated, pinned.protocol)
    held = then.changes | then.implied
    after = settings_of(vendor.protocol) if vendor else fixed | now.changes | now.implied
    if vendor:
        held = {key: value for key, value in held.items() if key in changed_settings(fixed, after)}
    changes = changed_settings(fixed | held, after)
    is_pass_at_k = (changes.get("attempts") or {}).get("aggregation") == "pass@k"
    bounded = now.upper_bound and not then.upper_bound and is_pass_at_k
    implied = () if vendor else [*then.implied, *now.implied]
    facets = _group_by_facet(changes, with_attempts=implied, upper_bound=bounded)

    obstacle_to = partial(_obstacle, workspace, endpoint, pinned)
    kept = [facet for facet in _group_by_facet(held) if not obstacle_to(facet, standalone=True)]
    before = edit_plan(workspace.root, pinned, _changes_of(kept), "at-pin")
    usable = []
    for facet in facets:
        if is_replay(workspace, endpoint) and facet.name == "attempts":
            facet = replace(facet, changes={"attempts": facet.changes["attempts"]})
        if obstacle := obstacle_to(facet, standalone=not vendor):
            rerun.assumptions.append(f"Not rerun, and so within the unexplained part: {facet.label}. {obstacle}")
            rerun.questions.append(f"What does the model score with and without {facet.label}?")
        else:
            usable.append(facet)
    rerun.facets, rerun.plans = _plan_combinations(workspace.root, before, usable)

    if before.digest != pinned.digest:
        names = listed(facet.label for facet in kept)
        rerun.assumptions.append(f"At the pin the card's method had {names}, so the reruns start from there.")
    if vendor:
        rerun.assumptions.append(f"The protocol {vendor.protocol.id} was taken to be the vendor's.")
    elif dropped := [name for name in stated.methodology if name not in card.methodology]:
        names = listed(map(facet_label, dropped))
        rerun.assumptions.append(f"What the card no longer states was left as it was: {names}.")
    _add_remarks(rerun, then, now, given=vendor is not None)
    return rerun


def _current_method(card: HeadlineResult) -> StatedClaim:
    """Return the card's method now, filled in with what it stated at the pin and no longer mentions."""
    facets = dict(card.methodology)
    add_facets(facets, dict(card.at_pin.methodology))
    carried = card.at_pin.notes if facets != card.methodology else ()
    return StatedClaim(metric=card.metric, methodology=facets, notes=(*card.notes, *carried))


def _add_remarks(rerun: RerunPlan, then: CardProtocol, now: CardProtocol, *, given: bool) -> None:
    """Add assumptions and questions. A protocol that the user has `given` needs no guess for the keys that it sets."""
    rerun_keys = set(_changes_of(rerun.facets))
    guessed = {"attempts"} if any(facet.upper_bound for facet in rerun.facets) else set()
    if not given:
        guessed |= rerun_keys | (now.assumptions.keys() - now.changes.keys() - now.implied.keys())
    rerun.assumptions += [text for key, text in now.assumptions.items() if key in guessed]
    rerun.questions[:0] = [
        question.text
        for key, question in now.questions.items()
        if question != then.questions.get(key) and (key in guessed or key not in rerun_keys)
    ]


def _obstacle(workspace: Workspace, endpoint: str, pinned: Plan, facet: FacetChange, *, standalone: bool) -> str | None:
    """Return why the facet cannot be rerun. If `standalone`, it must work without the other facets."""
    recorded = is_replay(workspace, endpoint)
    if recorded and facet.name.startswith(_SENT):
        return f"The replies of {endpoint} are recorded, and cannot be asked for in another way."
    try:
        if standalone or (recorded and facet.name == "attempts"):
            estimate(workspace, edit_plan(workspace.root, pinned, facet.changes, facet.name), endpoint, 1)
    except InputError as error:
        return f"It cannot be set up: {error.problem.rstrip('.')}."
    return None


def _group_by_facet(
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


def _changes_of(facets: Sequence[FacetChange]) -> ProtocolSettings:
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


def _plan_combinations(root: Path, before: Plan, facets: Sequence[FacetChange]) -> tuple[list[FacetChange], list[Plan]]:
    """Return the facets that count, and the plans. Plan number c has facet f switched on if bit f of c is set.

    A facet that reaches neither the model nor the scorer is dropped. Facets that only work together, such as a test set
    and the scorer that reads its columns, become one.
    """
    whole = edit_plan(root, before, _changes_of(facets), _joined(facets).name)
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
        return edit_plan(root, before, _changes_of([*idle, *facets]), _joined(facets).name)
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
        _changes_of(facets),
        any(facet.upper_bound for facet in facets),
    )
