"""The reviewer's three questions: is the clause met, what changed, and what do I do by when."""

from driftwatch.base.record import Record
from driftwatch.base.text import count, day, listed, lowered
from driftwatch.contracts.terms.position import BEFORE_RENEWAL, Action
from driftwatch.reports.blocks import Shown, Tone, sentence
from driftwatch.reports.clause.caveats import stale_since
from driftwatch.reports.clause.clause_record import STATUS_TONES, ClauseRecord
from driftwatch.reports.clause.deadline_cells import urgency
from driftwatch.verdict import kinds
from driftwatch.verdict.attribution import is_own_gate
from driftwatch.verdict.result import ClauseResult, Explanation, SuiteResult, is_in_doubt
from driftwatch.wording.deadline_text import by_when, time_left
from driftwatch.wording.gate_text import gate_in_words
from driftwatch.wording.number_text import figure, signed
from driftwatch.wording.result_text import STATUS_WORDS, own_tasks, verdict_sentence
from driftwatch.wording.suite_text import level_in_words
from driftwatch.wording.vendor_findings import floor_as_error_rate

_MOST_NAMED = 2
_NO_DATE = "The clause records no deadline for it."
_NOT_BINDING = (
    "But your own tasks got worse. The contract does not name them, so that is no breach. It is grounds to ask the "
    "vendor, and to renegotiate."
)


class ReviewerAnswer(Record):
    question: str
    lead: Shown
    """The answer in a few words."""
    text: Shown = ""
    note: Shown = ""
    tone: Tone = "plain"


def answers_of(dossier: ClauseRecord) -> list[ReviewerAnswer]:
    answers = [_is_it_met(dossier)]
    if dossier.result.checked_at:
        answers.append(_what_changed(dossier))
    return answers if dossier.for_vendor else [*answers, _what_to_do(dossier)]


def status_word(result: ClauseResult) -> str:
    return STATUS_WORDS[result.status] if result.checked_at else "not checked"


def suite_status_word(suite: SuiteResult) -> str:
    return suite.status if suite.binding else "not binding"


def requirement(dossier: ClauseRecord, suite: SuiteResult) -> list[str]:
    """What the clause asks of a suite, term by term."""
    terms = [] if suite.at_least is None else [f"at least {figure(suite.at_least)}"]
    has_drop = dossier.role(suite) == "private" and suite.drop_is_term
    return terms + [f"a drop of at most {figure(suite.margin)}"] * has_drop


def _is_it_met(dossier: ClauseRecord) -> ReviewerAnswer:
    result = dossier.result
    leads = {
        "breached": "No. It is breached.",
        "undecided": _undecided(dossier),
        "met": "Yes. It is met.",
        "not_measured": "Not measured." if result.checked_at else "Not checked yet.",
    }
    question = f"Was the clause met on {day(dossier.today)}?" if dossier.looks_back else "Is the clause met?"
    lead, tone = leads[result.status], STATUS_TONES[result.status]
    if result.status == "met" and not any(requirement(dossier, one) or one.gates for one in dossier.binding):
        lead, tone = "The clause sets no floor, so no score can breach it.", "plain"
    if result.status == "met" and (since := stale_since(dossier)):
        lead, tone = f"It was on {day(since)}. Since then it is not known.", "warn"
    is_unbound = dossier.fell_unbound and result.status != "breached" and not dossier.for_vendor
    text = f"{_why(dossier)} {_NOT_BINDING}" if is_unbound else _why(dossier)
    return ReviewerAnswer(question=question, lead=lead, text=text, note=_proviso(dossier), tone=tone)


def _proviso(dossier: ClauseRecord) -> str:
    """What the status alone would hide."""
    result = dossier.result
    if result.status == "breached":
        return ""
    withdrawn = max(
        (
            at
            for at, one in enumerate(dossier.since_pin)
            if any(f.withdrawn and not f.is_a(kinds.DEADLINE_NEAR) for f in one.findings)
        ),
        default=0,
    )
    days = [one.checked_at for one in dossier.since_pin[withdrawn:] if one.status == "breached" and one.checked_at]
    return f"It was breached in {count(len(days), 'earlier check')}, last on {day(days[-1])}." if days else ""


def _undecided(dossier: ClauseRecord) -> str:
    if dossier.has_stopped:
        return "We could not tell. The watch has stopped."
    if any(suite.movement == "down" and not requirement(dossier, suite) for suite in dossier.binding):
        return "The score fell, but the clause sets no floor to breach."
    lacks_evidence = any(gate.state != "passed" for suite in dossier.binding for gate in suite.gates)
    return "It is too early to tell." if _all_measured(dossier) and not lacks_evidence else "We could not tell."


def _all_measured(dossier: ClauseRecord) -> bool:
    suites = dossier.result.suites
    wanted = len(dossier.clause.suites) if dossier.clause else 0
    gaps = (one.latest.missing or not one.latest.answered or one.best_score is not None for one in suites)
    is_open = dossier.result.has(kinds.EVIDENCE_INCOMPLETE)
    return (
        dossier.clause is not None
        and len(suites) >= wanted
        and not (is_open or any(gaps) or any(is_in_doubt(one.judge) for one in suites))
    )


def _why(dossier: ClauseRecord) -> str:
    result, clause = dossier.result, dossier.clause
    if clause is None:
        return "The clause's file cannot be read."
    if result.checked_at is None:
        is_elsewhere = result.has(kinds.HISTORY_MISSING)
        return "Its evidence is not in this store." if is_elsewhere else "There is no result for this clause."
    if result.status == "not_measured":
        why = "Only the vendor's card is watched" if clause.contract.may_test else "The contract allows no testing"
        if result.private and not result.not_run:
            return "The contract names none of the suites that are run."
        if result.private:
            why = f"The promise on {result.not_run} was not run, since the clause pins no protocol for it"
        told = f"{why}, and the vendor's own number never makes a clause met."
        card = result.headline
        if not (card and dossier.card_falls_short):
            return told
        return f"{told} That number is now worse than the {figure(card.cited)} {dossier.yardstick}."
    deciding = [suite for suite in dossier.binding if suite.status == result.status]
    reasons = [_reason(dossier, suite) for suite in deciding[:_MOST_NAMED]]
    if more := deciding[_MOST_NAMED:]:
        reasons.append(f"Also {result.status}: {listed((suite.protocol for suite in more), 3)}.")
    measured = {suite.protocol for suite in result.suites}
    if absent := [suite.protocol for suite in clause.binding_suites if suite.protocol not in measured]:
        reasons.append(f"There is no result for {listed(absent, 3)}.")
    if (pinned := result.pinned) and pinned not in deciding and pinned.status == "met" and pinned.at_least is not None:
        reasons.append(_benchmark_holds(pinned, pinned.at_least))
    if result.not_run:
        reasons.append(f"The promise on {result.not_run} was not run.")
    return " ".join(reasons)


def _benchmark_holds(pinned: SuiteResult, floor: float) -> str:
    if pinned.at_most is None or pinned.best_score is not None:
        return f"The benchmark itself, rerun at {_score(pinned)}, meets its {figure(floor)}."
    return f"The benchmark's own error rate, {100 - pinned.score:.1f}, is within its {figure(pinned.at_most)}."


def _score(suite: SuiteResult) -> str:
    return f"{suite.score:.1f}" if suite.best_score is None else level_in_words(suite)


def _reason(dossier: ClauseRecord, suite: SuiteResult) -> str:
    is_private, is_only = dossier.role(suite) == "private", len(dossier.result.private) == 1
    name = f"The private suite{'' if is_only else f' {suite.protocol}'}" if is_private else "The pinned rerun"
    if failed := [gate for gate in suite.gates if gate.state == "failed"]:
        told = f"{name} failed {count(len(failed), 'hard gate')} ({listed(map(gate_in_words, failed), 3)})"
        if all(map(is_own_gate, failed)):
            return f"{told}. That rests on the buyer's own files, and is not held against the vendor."
        return f"{told}, which no average makes up for."
    if not suite.latest.answered:
        return (
            f"{name} could not be measured{', since a cache repeated earlier replies' * bool(suite.latest.repeated)}."
        )
    if is_in_doubt(suite.judge):
        return f"{name} cannot be compared with the pin, because its judge may now grade differently."
    if is_private and is_only:
        name = f"On {own_tasks(to_vendor=dossier.for_vendor)} (the private suite) the model"
    score = f"{name} scores {_score(suite)}"
    change = suite.change if suite.best_change is None else suite.best_change
    if is_private and round(change, 1) < 0:
        score += f", down {'' if suite.best_change is None else 'at least '}{-change:.1f} points"
    terms = " and ".join(requirement(dossier, suite))
    verb = "requires" if suite.at_least is not None else "allows"
    told = f"{score}; the clause {f'{verb} {terms}{floor_as_error_rate(suite)}' if terms else 'sets no floor for it'}."
    if suite.at_most is not None and suite.best_score is None:
        told = (
            f"{name} has an error rate of {100 - suite.score:.1f}; the clause allows at most {figure(suite.at_most)}."
        )
    return f"{told} {_why_open(suite)}" if suite.status == "undecided" else told


def _why_open(suite: SuiteResult) -> str:
    if suite.latest.missing:
        return f"{count(suite.latest.missing, 'answer')} could not be had."
    if suite.latest.cut and not suite.fixed_budget:
        return (
            f"The test's own output limit cut off {count(suite.latest.cut, 'answer')}, which is not the vendor's fault."
        )
    if unknown := [gate_in_words(gate) for gate in suite.gates if gate.state == "unknown"]:
        return f"A hard gate could not be judged ({listed(unknown, 3)})."
    return "It has fallen since the pin." if suite.movement == "down" else "Chance could put it on either side."


def _what_changed(dossier: ClauseRecord) -> ReviewerAnswer:
    result = dossier.result
    shown = (kind for kind in kinds.KINDS.values() if kind.shown_as_change and result.has(kind))
    lead = _change_in_short(dossier)
    also = [title for kind in shown if (title := sentence(kind.title)) != lead]
    told = result.model_copy(update={"private": tuple(dossier.private_worst_first[: _MOST_NAMED + 1])})
    grave = dict.fromkeys(sentence(one.traits.title) for one in result.findings if one.severity == "critical")
    if dossier.has_stopped and grave and not result.suites:
        also.append(f"Still open from before: {' '.join(grave)}")
    if rest := dossier.private_worst_first[_MOST_NAMED + 1 :]:
        fell = sum(suite.fell for suite in rest)
        also.insert(0, f"Of {count(len(rest), 'more private suite')}, {fell or 'none'} fell.")
    pinned = result.pinned
    if dossier.lower_is_better and pinned and pinned.latest.answered and pinned.best_score is None:
        rates = (f"{100 - score:.1f}" for score in (pinned.baseline, pinned.score))
        also.append("On the card lower is better. As an error rate, the pinned score was {} and is {}.".format(*rates))
    return ReviewerAnswer(
        question="What changed?",
        lead=lead,
        text=" ".join([verdict_sentence(told, to_vendor=dossier.for_vendor), *also]),
        note=explained(result.explanation) if result.explanation else "",
    )


def explained(explanation: Explanation) -> str:
    """Without the ranges, which the waterfall shows."""
    largest_first = sorted(explanation.parts, key=lambda part: -abs(part.effect))
    parts = [f"{part.label} {'at most ' * part.upper_bound}{signed(part.effect)}" for part in largest_first]
    parts.append(f"unexplained {signed(explanation.unexplained)}")
    return f"Behind the card's {signed(explanation.headline_change)} points: {', '.join(parts)}."


def _change_in_short(dossier: ClauseRecord) -> str:
    result, card = dossier.result, dossier.result.headline
    found = {finding.traits for finding in result.findings if not finding.absent}
    if dossier.has_stopped and not (card or result.suites):
        return "Nothing is known since the watch stopped."
    if kinds.HEADLINE_DIVERGENCE in found and card and card.move:
        went = "improved" if card.move > 0 else "got worse"
        fell = card.move > 0 and result.pinned and result.pinned.movement == "down"
        return f"The vendor's number {went}, but the model as served {'got worse' if fell else 'did not follow'}."
    if any(suite.fell for suite in result.suites):
        return "The model as served got worse."
    if found & {kinds.PINNED_REGRESSION, kinds.PRIVATE_REGRESSION}:
        is_whole = all(suite.best_score is None and suite.latest.answered for suite in result.suites)
        is_steady = result.suites and is_whole and all(suite.movement in ("steady", "up") for suite in result.suites)
        return "The model got worse on one group of items." if is_steady else "A fall in the score is still open."
    if card and card.state == "withdrawn":
        return "The vendor took the number off its card."
    if result.release:
        return f"A successor took over on {day(result.release)}."
    if card and card.value is not None and (card.value != card.at_pin.value or card.method_mark):
        return f"The vendor changed {'how its number is made' if card.method_mark else 'its number'}."
    for kind in kinds.KINDS.values():
        if kind in found and (kind is kinds.GATE_FAILED or (kind.shown_as_change and kind.severity != "info")):
            return sentence(kind.title)
    return _without_news(dossier)


def _without_news(dossier: ClauseRecord) -> str:
    result, card = dossier.result, dossier.result.headline
    if any(suite.movement == "up" for suite in result.suites):
        return "The model as served got better."
    if len(dossier.past) == 1 and all(suite.is_baseline for suite in result.suites):
        return "This is the starting point."
    unread = dossier.clause and dossier.clause.headline and (card is None or card.value is None)
    if unread or not _all_measured(dossier):
        return "No change was found, but not everything could be checked."
    if any(suite.movement == "down" for one in dossier.since_pin for suite in one.suites):
        return "The model as served got worse for a time."
    is_open = any(suite.movement == "undecided" for suite in result.suites)
    return "No change has shown so far." if is_open else "Nothing of substance since the pin."


def _what_to_do(dossier: ClauseRecord) -> ReviewerAnswer:
    result = dossier.result
    question = "What was to be done, by when?" if dossier.looks_back else "What do I do, by when?"
    if action := result.position and result.position.next_action:
        return _action(dossier, question, action)
    if dossier.clause is None:
        return ReviewerAnswer(question=question, lead="Have the clause's file mended.")
    if result.checked_at is None:
        return ReviewerAnswer(
            question=question, lead="Have it pinned and checked.", text="Run driftwatch pin, then check."
        )
    pressing = [finding.traits.title for finding in result.findings if finding.needs_action]
    if pressing:
        return ReviewerAnswer(question=question, lead="Look into the open findings.", text=sentence(pressing[0]))
    if stale_since(dossier):
        return ReviewerAnswer(
            question=question, lead="Have it checked again.", text="These figures are too old to rely on."
        )
    return ReviewerAnswer(question=question, lead="Nothing for now.")


def _split_first_sentence(text: str) -> tuple[str, str]:
    first, stop, rest = text.partition(". ")
    return first + stop.strip(), rest


def _action(dossier: ClauseRecord, question: str, action: Action) -> ReviewerAnswer:
    """The lead is the deed and its day. Where the day is only the renewal's, or there is none, it is the deed alone."""
    command = f"\nThe command for it: {action.command}" if action.command else ""
    if (deadline := action.deadline) is None:
        lead, text = _split_first_sentence(action.text)
        return ReviewerAnswer(question=question, lead=lead, text=text, note=_NO_DATE + command)
    last = deadline.last_day
    lead, text = f"{by_when(deadline)}, {time_left(last, dossier.today)}.", action.text
    if action.before_renewal:
        start, end = action.before_renewal
        settle = f"Settle it by {day(last)}, {time_left(last, dossier.today)}, while you can still decline the renewal."
        lead, text = _split_first_sentence(f"{start} {settle if deadline.party else f'{BEFORE_RENEWAL} {lead}'}{end}")
    tone = urgency(deadline, dossier.today)
    what = deadline.title if last == deadline.due else f"{deadline.title} by {day(deadline.due)}"
    note = f"{what}: {lowered(sentence(deadline.basis))}{command}"
    return ReviewerAnswer(question=question, lead=lead, text=text, note=note, tone=tone)
