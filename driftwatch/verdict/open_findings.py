"""Decides what becomes of open findings when a part of the clause is unchecked, pinned again, renamed or edited."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from driftwatch.base.files import canonical_json, sha256
from driftwatch.spec.clause import Clause
from driftwatch.spec.lock import HEADLINE, ClausePin
from driftwatch.verdict.evidence import Evidence
from driftwatch.verdict.findings import Ending, Judgement, Topic, UndecidedFinding
from driftwatch.verdict.lifecycle import BuyerTerms, TrackedFinding
from driftwatch.verdict.result import Finding


def renamed_suites(evidence: Evidence, pin: ClausePin) -> dict[str, str]:
    """Return the new id of each pinned protocol that the clause now names differently, by its old id."""
    named = {suite.protocol for suite in evidence.clause.suites}
    new_names = {suite.pinned_as: name for name, suite in evidence.suites.items()}
    return {old: new_names[old] for old in pin.suites if old not in named and old in new_names}


def unchecked_parts(evidence: Evidence, pin: ClausePin, barred: Collection[str]) -> list[str]:
    """Return the parts of a pinned clause that gave no evidence. A vendor's outage has its own finding.

    `barred` names the suites that the contract forbids to run.
    """
    renamed = renamed_suites(evidence, pin)
    checked = {name for name, suite in evidence.suites.items() if not suite.capped} | {*barred}
    checked |= {HEADLINE} if evidence.headline else set()
    written = [*[HEADLINE] * bool(evidence.clause.headline), *(suite.protocol for suite in evidence.clause.suites)]
    parts = dict.fromkeys([*pin.parts, *written]) if pin.parts else {}
    return [part for part in parts if renamed.get(part, part) not in checked]


def parts_behind(finding: Finding, clause: Clause, pin: ClausePin) -> list[str]:
    """Return the parts that a finding rests on, also where they have left the clause."""
    private = [suite.protocol for suite in clause.private]
    known = [*private, *pin.suites, *(name for old in pin.superseded for name in old.suites)]
    pinned = [clause.pinned.protocol] if clause.pinned else [name for name in known if name not in private]
    own = [name for name in known if Topic(clause.id, name).covers(finding)]
    return {
        "card": [HEADLINE],
        "card_and_pinned": [HEADLINE, *pinned],
        "one_suite": own[:1] or pinned,
        "all_suites": list(pin.suites),
        "own_files": [],
    }[finding.traits.rests_on]


def basis_of(finding: Finding, clause: Clause, pin: ClausePin) -> BuyerTerms:
    """Return the buyer's terms and pins on which a finding rests. Text is hashed, since a source can hold a secret."""
    parts = parts_behind(finding, clause, pin)
    written = {HEADLINE: clause.headline} | {suite.protocol: suite for suite in clause.suites}
    terms: dict[str, object] = {
        f"{part}.{key}": value if isinstance(value, int | float) else sha256(canonical_json(value))[:12]
        for part in parts
        if (model := written.get(part))
        for key, value in model.model_dump(mode="json", exclude_defaults=True, exclude={"yearly_volume"}).items()
    }
    if set(parts) - {HEADLINE}:
        terms["endpoint"] = clause.endpoint
    return BuyerTerms(terms=terms, pins={part: pin.parts[part].at for part in parts if part in pin.parts})


def default_judgements(
    evidence: Evidence, pin: ClausePin, known: Iterable[TrackedFinding], unchecked: Collection[str]
) -> Iterator[Judgement]:
    """Yield what becomes of each open finding if no rule judges it. Only new evidence may resolve one."""
    for tracked in known:
        finding = tracked.finding
        parts = parts_behind(finding, evidence.clause, pin)
        looks = [evidence.suites[part].history.latest.at for part in parts if part in evidence.suites]
        is_stale = finding.traits.is_suite_failure and evidence.lost and any(at < tracked.opened_at for at in looks)
        if any(part in unchecked for part in parts):
            yield UndecidedFinding(finding.id)
        elif closed := _closed_by_buyer(tracked, parts, evidence, pin):
            yield closed
        elif is_stale:
            yield UndecidedFinding(finding.id)


def recalled_findings(evidence: Evidence, pin: ClausePin, known: Iterable[TrackedFinding]) -> set[str]:
    """Return the ids of the findings about replies for which this check took no look."""
    about_replies = (one.finding for one in known if one.finding.traits.rests_on in ("one_suite", "all_suites"))
    return {one.id for one in about_replies if evidence.recalled.issuperset(parts_behind(one, evidence.clause, pin))}


def _closed_by_buyer(
    tracked: TrackedFinding, parts: Collection[str], evidence: Evidence, pin: ClausePin
) -> Ending | None:
    """Return the finding's end, if the buyer has changed its pin or its terms since it was last found."""
    name, before, now = tracked.finding.id, tracked.basis, basis_of(tracked.finding, evidence.clause, pin)
    for old in reversed(pin.superseded):
        for part in (part for part in parts if part in old.parts):
            then = before.pins.get(part) if before else old.parts[part].at if old.at >= tracked.opened_at else None
            if then == old.parts[part].at != now.pins.get(part):
                return Ending(name, "repinned" if part in pin.parts else "unpinned", part, note=old.reason)
    for old_name, new_name in renamed_suites(evidence, pin).items():
        if old_name in parts:
            return Ending(name, "renamed", old_name, new_name)
    if before is None or not tracked.finding.traits.closed_by_edit:
        return None
    values = ((key, before.terms.get(key), now.terms.get(key)) for key in before.terms | now.terms)
    edits = tuple((key, was, value) for key, was, value in values if was != value)
    return Ending(name, "edited", edits=edits) if edits else None


def renamed_findings(
    evidence: Evidence, pin: ClausePin, known: Mapping[str, TrackedFinding]
) -> dict[str, TrackedFinding]:
    """Move a private suite's open findings to its new id. They keep the day on which they were first seen."""
    moved = {}
    for old, new in renamed_suites(evidence, pin).items():
        for name, tracked in known.items():
            was, now = (Topic(evidence.clause.id, part).id_of(tracked.finding.traits) for part in (old, new))
            if tracked.is_open and Topic(evidence.clause.id, old).covers(tracked.finding):
                finding = tracked.finding.model_copy(update={"id": now + name.removeprefix(was)})
                moved[finding.id] = tracked.model_copy(update={"finding": finding, "told": None, "basis": None})
    return moved
