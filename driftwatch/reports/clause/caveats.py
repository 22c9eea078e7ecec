"""Lists what a reader must know before relying on a page: its marks, and what could not be established."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from driftwatch.base.secrets import redact
from driftwatch.base.text import count, day, listed
from driftwatch.reports.blocks import TableCell
from driftwatch.reports.clause.clause_record import ClauseRecord
from driftwatch.verdict import kinds
from driftwatch.verdict.result import SuiteResult
from driftwatch.wording.card_text import facet_label
from driftwatch.wording.gate_text import gate_in_words
from driftwatch.wording.release_text import successor_questions
from driftwatch.wording.sample_text import describe_sample
from driftwatch.wording.suite_text import describe_cut, describe_recording, describe_repeats


def marks_of(record: ClauseRecord) -> Iterator[TableCell]:
    result, contract = record.result, record.clause and record.clause.contract
    if age := _stale_by(record, stale_since(record)):
        yield TableCell(text=f"Stale: {count(age, 'day')} old", tone="bad")
    if record.has_stopped:
        yield TableCell(text="Watch stopped", tone="bad")
    if "(simulated)" in (result.vendor or "").casefold():
        yield TableCell(text="Simulated data", tone="warn")
    if any(suite.subset for suite in result.suites):
        yield TableCell(text="Subset of the test set", tone="warn")
    if contract and contract.may_share is False:
        yield TableCell(text="Confidential", tone="warn")
    if record.for_vendor:
        yield TableCell(text="Vendor's copy", tone="soft")


def stale_since(record: ClauseRecord) -> datetime | None:
    """Return when the oldest of the figures was taken, if that is too long ago."""
    moments = filter(None, [record.result.checked_at, *(suite.looked_at for suite in record.result.suites)])
    oldest = min(moments, default=None)
    return oldest if _stale_by(record, oldest) else None


def _stale_by(record: ClauseRecord, moment: datetime | None) -> int:
    """Return the moment's age in days if that is too old, or else 0."""
    age = (record.today - moment.date()).days if moment else 0
    return age if timedelta(days=age) > record.stale_after else 0


def caveats_of(record: ClauseRecord) -> list[str]:
    """Return what could not be established, the most important first."""
    result = record.result
    problems = (problem.message for problem in result.problems)
    caveats = [
        *_about_time(record),
        *_about_confirmation(record),
        *problems,
        *result.unchecked,
        *_about_the_card(record),
    ]
    suites: dict[str, list[str]] = {}
    for suite in filter(None, [result.pinned, *record.private_worst_first]):
        for caveat in _about_a_suite(suite):
            suites.setdefault(caveat, []).append(suite.protocol)
    caveats += [f"{listed(names, 3)}: {caveat}" for caveat, names in suites.items()]
    questions = [*successor_questions(result.headline)] if result.headline else []
    questions += result.explanation.questions if result.explanation else ()
    lead = "A question for the vendor" if record.for_vendor else "Ask the vendor"
    caveats += [f"{lead}: {question}" for question in questions]
    facets = result.headline.facets if result.headline and result.pinned else ()
    if unstated := sum(row.verdict == "not stated" for row in facets):
        caveats.append(f"Whether the vendor tests as we do: its card leaves {count(unstated, 'setting')} unstated.")
    if result.has(kinds.HEADLINE_DIVERGENCE):
        caveats.append("Why the vendor changed the card. The figures say what was served, not what was intended.")
    return list(dict.fromkeys(map(redact, caveats)))  # Before the first page shortens them.


def _about_time(record: ClauseRecord) -> Iterator[str]:
    result = record.result
    if result.checked_at is None:
        return
    if not record.in_period and record.period.words:
        yield f"No check was made {record.period.words}. The figures are those of the last check before."
    if age := _stale_by(record, result.checked_at):
        yield f"The last check was on {day(result.checked_at)}, {count(age, 'day')} ago. Nothing is known since."
    for suite in result.suites:
        if suite.latest.at != result.checked_at and (recording := describe_recording(suite, record.today)):
            yield f"{suite.protocol}: {recording}"
        elif sampled := describe_sample(suite):
            yield f"{suite.protocol}: {sampled}."
        elif (at := record.measured_at(suite)) and _stale_by(record, at) > age:
            yield f"{suite.protocol} was last measured on {day(at)}. Since then only the card has been read."


def _about_confirmation(record: ClauseRecord) -> Iterator[str]:
    if record.unconfirmed:
        days = (one.confirmable_on for one in record.unconfirmed)
        when = min((one for one in days if one and one >= record.today), default=None)
        soonest = f" That can be on {day(when)} at the earliest." if when else ""
        yield f"Whether the latest scores will last. Nothing counts until other days confirm it.{soonest}"


def _about_the_card(record: ClauseRecord) -> Iterator[str]:
    if (card := record.result.headline) is None:
        return
    yield from (source.problem for source in card.sources if source.problem and not record.result.unchecked)
    if card.ocr:
        yield "The card's number was read from a picture by OCR. Compare it with the card before you quote it."
    if card.flapping:
        yield f"Which number the card means: it keeps switching between {listed(f'{one:g}' for one in card.flapping)}."
    if record.result.not_run or record.result.status == "not_measured":
        yield f"Whether the model reaches the card's number: {card.benchmark} is not rerun for this clause."


def _about_a_suite(suite: SuiteResult) -> Iterator[str]:
    if suite.subset:
        yield f"only a subset was run ({suite.subset}), so the score is not that of the whole test set."
    if suite.provider_defaults:
        settings = listed(map(facet_label, suite.provider_defaults))
        yield f"pinned to the provider's default, which the provider can change unseen: {settings}."
    if suite.ignored:
        yield f"pinned, but ignored by this endpoint: {listed(map(facet_label, suite.ignored))}."
    if suite.odd_days:
        days = listed(dict.fromkeys(map(day, reversed(suite.odd_days))), 3)
        yield f"why the score stood out on {days}. That passed, and counts in no figure."
    if suite.latest.cut:
        yield describe_cut(suite.latest, suite.limit)
    if suite.latest.repeated:
        yield describe_repeats(suite.latest)
    if suite.latest.missing:
        scheduled = count(suite.latest.counts["scheduled"], "answer")
        yield f"{suite.latest.missing:,} of {scheduled} could not be had or graded in the last check."
    yield from (f"a gate could not be judged ({gate_in_words(one)})." for one in suite.gates if one.state == "unknown")
    if suite.judge and suite.judge.state != "steady":
        yield suite.judge.summary
