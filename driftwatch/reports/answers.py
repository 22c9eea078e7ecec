"""The reviewer's three questions: is the clause met, what changed, and what do I do by when."""

from driftwatch.base.record import Record
from driftwatch.base.text import count, day, listed
from driftwatch.contracts.position import Action
from driftwatch.reports.blocks import Shown, Tone, sentence
from driftwatch.reports.caveats import stale_since
from driftwatch.reports.deadlines import by_when, last_day, time_left, urgency, why_then
from driftwatch.reports.dossier import STATUS_TONES, Dossier
from driftwatch.verdict.explanation import Explanation
from driftwatch.verdict.observations import floor_as_error_rate, gate_in_words, is_own_gate
from driftwatch.verdict.phrases import STATUS_WORDS, TITLES, figure, level_in_words, signed, verdict_sentence
from driftwatch.verdict.result import ClauseResult, Kind, SuiteResult, is_in_doubt

_MOST_NAMED = 2
_NO_DATE = "The clause records no deadline for it."
# What the figures do not show, and so has to be said.
_ALSO_CHANGED: tuple[Kind, ...] = ("model_retired", "model_changed", "judge_drifted", "successor_seen")


class Answer(Record):
    question: str
    lead: Shown
    """The answer in a few words."""
    text: Shown = ""
    note: Shown = ""
    tone: Tone = "plain"


def answers_of(dossier: Dossier) -> list[Answer]:
    answers = [_is_it_met(dossier)]
    if dossier.result.checked_at:
        answers.append(_what_changed(dossier))
    return answers if dossier.for_vendor else [*answers, _what_to_do(dossier)]


def status_word(result: ClauseResult) -> str:
    return STATUS_WORDS[result.status] if result.checked_at else "not checked"


def requirement(dossier: Dossier, suite: SuiteResult) -> list[str]:
    """What the clause asks of a suite, term by term."""
    terms = [] if suite.at_least is None else [f"at least {figure(suite.at_least)}"]
    return terms + ([f"a drop of at most {figure(suite.margin)}"] if dossier.role(suite) == "private" else [])


def _is_it_met(dossier: Dossier) -> Answer:
    result = dossier.result
    leads = {
        "breached": "No. It is breached.",
        "undecided": _undecided(dossier),
        "met": "Yes. It is met.",
        "not_measured": "Not measured." if result.checked_at else "Not checked yet.",
    }
    question = f"Was the clause met on {day(dossier.today)}?" if dossier.looks_back else "Is the clause met?"
    lead, tone = leads[result.status], STATUS_TONES[result.status]
    if result.status == "met" and not any(requirement(dossier, suite) or suite.gates for suite in result.suites):
        lead, tone = "The clause sets no floor, so no score can breach it.", "plain"
    if result.status == "met" and (since := stale_since(dossier)):
        lead, tone = f"It was on {day(since)}. Since then it is not known.", "warn"
    return Answer(question=question, lead=lead, text=_why(dossier), tone=tone)


def _undecided(dossier: Dossier) -> str:
    pinned = dossier.result.pinned
    if pinned and pinned.movement == "down" and pinned.at_least is None:
        return "The score fell, but the clause sets no floor to breach."
    lacks_evidence = any(gate.state != "passed" for suite in dossier.result.suites for gate in suite.gates)
    return "It is too early to tell." if _all_measured(dossier) and not lacks_evidence else "We could not tell."


def _all_measured(dossier: Dossier) -> bool:
    suites = dossier.result.suites
    wanted = len(dossier.clause.suites) if dossier.clause else 0
    return len(suites) >= wanted and not any(suite.latest.missing or is_in_doubt(suite.judge) for suite in suites)


def _why(dossier: Dossier) -> str:
    result, clause = dossier.result, dossier.clause
    if clause is None:
        return "The clause's file cannot be read."
    if result.checked_at is None:
        return "There is no result for this clause."
    if result.status == "not_measured":
        why = "Only the vendor's card is watched" if clause.contract.may_test else "The contract allows no testing"
        told = f"{why}, and the vendor's own number never makes a clause met."
        card = result.headline
        return (
            f"{told} It is now worse than the {figure(card.cited)} cited."
            if card and dossier.card_falls_short
            else told
        )
    deciding = [suite for suite in result.suites if suite.status == result.status]
    reasons = [_reason(dossier, suite) for suite in deciding[:_MOST_NAMED]]
    if more := deciding[_MOST_NAMED:]:
        reasons.append(f"Also {result.status}: {listed((suite.protocol for suite in more), 3)}.")
    measured = {suite.protocol for suite in result.suites}
    if absent := [suite.protocol for suite in clause.suites if suite.protocol not in measured]:
        reasons.append(f"There is no result for {listed(absent, 3)}.")
    if (pinned := result.pinned) and pinned not in deciding and pinned.status == "met" and pinned.at_least is not None:
        reasons.append(f"The benchmark itself, rerun at {_score(pinned)}, meets its {figure(pinned.at_least)}.")
    return " ".join(reasons)


def _score(suite: SuiteResult) -> str:
    return f"{suite.score:.1f}" if suite.best_score is None else level_in_words(suite)


def _reason(dossier: Dossier, suite: SuiteResult) -> str:
    name = "The pinned rerun"
    if dossier.role(suite) == "private":
        name = "The private suite" + (f" {suite.protocol}" if len(dossier.result.private) > 1 else "")
    if failed := [gate for gate in suite.gates if gate.state == "failed"]:
        told = f"{name} failed {count(len(failed), 'hard gate')} ({listed(map(gate_in_words, failed), 3)})"
        if all(map(is_own_gate, failed)):
            return f"{told}. That rests on the buyer's own files, and is not held against the vendor."
        return f"{told}, which no average makes up for."
    if not suite.latest.answered:
        return f"{name} could not be measured."
    if is_in_doubt(suite.judge):
        return f"{name} cannot be compared with the pin, because its judge may now grade differently."
    if name == "The private suite":
        name = dossier.voiced("On your own tasks (the private suite) the model")
    score = f"{name} scores {_score(suite)}"
    change = suite.change if suite.best_change is None else suite.best_change
    if dossier.role(suite) == "private" and round(change, 1) < 0:
        score += f", down {'' if suite.best_change is None else 'at least '}{-change:.1f} points"
    terms = " and ".join(requirement(dossier, suite))
    verb = "requires" if suite.at_least is not None else "allows"
    told = (
        f"{score}; the clause {verb} {terms}{floor_as_error_rate(suite)}."
        if terms
        else f"{score}; the clause sets no floor for it."
    )
    return f"{told} {_why_open(suite)}" if suite.status == "undecided" else told


def _why_open(suite: SuiteResult) -> str:
    if suite.latest.missing:
        return f"{count(suite.latest.missing, 'answer')} could not be had."
    if unknown := [gate_in_words(gate) for gate in suite.gates if gate.state == "unknown"]:
        return f"A hard gate could not be judged ({listed(unknown, 3)})."
    return "It has fallen since the pin." if suite.movement == "down" else "Chance could put it on either side."


def _what_changed(dossier: Dossier) -> Answer:
    result = dossier.result
    kinds = {finding.kind for finding in result.findings}
    lead = _change_in_short(dossier)
    also = [title for kind in _ALSO_CHANGED if kind in kinds and (title := sentence(TITLES[kind])) != lead]
    told = result.model_copy(update={"private": tuple(dossier.private_worst_first[: _MOST_NAMED + 1])})
    if rest := dossier.private_worst_first[_MOST_NAMED + 1 :]:
        fell = sum(suite.movement == "down" for suite in rest)
        also.insert(0, f"Of {count(len(rest), 'more private suite')}, {fell or 'none'} fell.")
    return Answer(
        question="What changed?",
        lead=lead,
        text=" ".join([dossier.voiced(verdict_sentence(told)), *also]),
        note=explained(result.explanation) if result.explanation else "",
    )


def explained(explanation: Explanation) -> str:
    """Without the ranges, which the waterfall shows."""
    largest_first = sorted(explanation.parts, key=lambda part: -abs(part.effect))
    parts = [f"{part.label} {'at most ' * part.upper_bound}{signed(part.effect)}" for part in largest_first]
    parts.append(f"unexplained {signed(explanation.unexplained)}")
    return f"Behind the card's {signed(explanation.headline_change)} points: {', '.join(parts)}."


def _change_in_short(dossier: Dossier) -> str:
    result, card = dossier.result, dossier.result.headline
    kinds = {finding.kind for finding in result.findings}
    if "headline_divergence" in kinds and card and card.move:
        went = "improved" if card.move > 0 else "got worse"
        return f"The vendor's number {went}, but the model as served did not follow."
    if any(suite.movement == "down" for suite in result.suites):
        return "The model as served got worse."
    if kinds & {"pinned_regression", "private_regression"}:
        is_whole = all(suite.best_score is None and suite.latest.answered for suite in result.suites)
        is_steady = is_whole and all(suite.movement in ("steady", "up") for suite in result.suites)
        return "The model got worse on one group of items." if is_steady else "A fall in the score is still open."
    if card and card.state == "withdrawn":
        return "The vendor no longer gives the number."
    if card and card.value is not None and (card.value != card.at_pin.value or card.method_mark):
        return f"The vendor changed {'how its number is made' if card.method_mark else 'its number'}."
    if changed := next((kind for kind in ("gate_failed", *_ALSO_CHANGED[:3]) if kind in kinds), None):
        return sentence(TITLES[changed])
    if any(suite.movement == "up" for suite in result.suites):
        return "The model as served got better."
    if len(dossier.past) == 1 and all(suite.is_baseline for suite in result.suites):
        return "This is the starting point."
    unread = dossier.clause and dossier.clause.headline and (card is None or card.value is None)
    if unread or not _all_measured(dossier):
        return "No change was found, but not everything could be checked."
    is_open = any(suite.movement == "undecided" for suite in result.suites)
    return "No change has shown so far." if is_open else "Nothing of substance since the pin."


def _what_to_do(dossier: Dossier) -> Answer:
    result = dossier.result
    question = "What was to be done, by when?" if dossier.looks_back else "What do I do, by when?"
    if action := result.position and result.position.next_action:
        if (deadline := action.deadline) is None:
            return Answer(question=question, lead=action.text, note=f"{_NO_DATE}\n{_help(action)}".strip())
        return Answer(
            question=question,
            lead=f"{by_when(deadline)}, {time_left(last_day(deadline), dossier.today)}.",
            text=action.text,
            note=f"{why_then(deadline)}\n{_help(action)}".strip(),
            tone=urgency(deadline, dossier.today),
        )
    if dossier.clause is None:
        return Answer(question=question, lead="Have the clause's file mended.")
    if result.checked_at is None:
        return Answer(question=question, lead="Have it pinned and checked.", text="Run driftwatch pin, then check.")
    pressing = [TITLES[finding.kind] for finding in result.findings if finding.needs_action]
    if pressing:
        return Answer(question=question, lead="Look into the open findings.", text=sentence(pressing[0]))
    if stale_since(dossier):
        return Answer(question=question, lead="Have it checked again.", text="These figures are too old to rely on.")
    return Answer(question=question, lead="Nothing for now.")


def _help(action: Action) -> str:
    return f"The command for it: {action.command}" if action.command else ""
