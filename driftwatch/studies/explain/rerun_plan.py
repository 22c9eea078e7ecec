"""Plans the reruns of an explanation: the vendor's protocol at the pin and now, as far as each can be built."""

from dataclasses import dataclass, field, replace
from functools import partial

from driftwatch.base.errors import InputError
from driftwatch.base.text import listed
from driftwatch.cards.facets import add_facets
from driftwatch.measure.runs.estimates import estimate
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.workspace import Workspace
from driftwatch.studies.explain.card_protocol import CardProtocol, card_protocol_for
from driftwatch.studies.explain.facet_plans import FacetChange, changes_of, group_by_facet, plan_combinations
from driftwatch.studies.protocol_edits import changed_settings, edit_plan, settings_of
from driftwatch.studies.run_grid import is_replay
from driftwatch.verdict.result import HeadlineResult, StatedClaim
from driftwatch.wording.card_text import facet_label

_SENT = ("prompt", "decode", "scaffold")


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
    facets = group_by_facet(changes, with_attempts=() if vendor else [*then.implied, *now.implied], upper_bound=bounded)

    obstacle_to = partial(_obstacle, workspace, endpoint, pinned)
    kept = [facet for facet in group_by_facet(held) if not obstacle_to(facet, standalone=True)]
    before = edit_plan(workspace.root, pinned, changes_of(kept), "at-pin")
    usable = []
    for facet in facets:
        if is_replay(workspace, endpoint) and facet.name == "attempts":
            facet = replace(facet, changes={"attempts": facet.changes["attempts"]})
        if obstacle := obstacle_to(facet, standalone=not vendor):
            rerun.assumptions.append(f"Not rerun, and so within the unexplained part: {facet.label}. {obstacle}")
            rerun.questions.append(f"What does the model score with and without {facet.label}?")
        else:
            usable.append(facet)
    rerun.facets, rerun.plans = plan_combinations(workspace.root, before, usable)

    if before.digest != pinned.digest:
        names = listed(facet.label for facet in kept)
        rerun.assumptions.append(f"At the pin the card's method had {names}, so the reruns start from there.")
    if vendor:
        rerun.assumptions.append(f"The protocol {vendor.protocol.id} was taken to be the vendor's.")
    elif dropped := [name for name in stated.methodology if name not in card.methodology]:
        rerun.assumptions.append(
            f"What the card no longer states was left as it was: {listed(map(facet_label, dropped))}."
        )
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
    rerun_keys = set(changes_of(rerun.facets))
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
