"""The content of an alert. Every channel formats its own text from an `AlertMessage`."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, get_args

from pydantic import AwareDatetime

from driftwatch.base.errors import Exit
from driftwatch.base.record import Record
from driftwatch.base.text import count, day, one_line
from driftwatch.verdict.lifecycle import News, TrackedFinding
from driftwatch.verdict.result import ClauseResult, ClauseStatus, Finding, HeadlineResult, SuiteResult
from driftwatch.wording.audience import Audience, finding_for_chat, result_for
from driftwatch.wording.deadline_text import describe_deadline
from driftwatch.wording.finding_titles import title_of
from driftwatch.wording.number_text import figure
from driftwatch.wording.result_text import STATUS_WORDS, result_lines, verdict_sentence
from driftwatch.wording.suite_text import level_in_words

AlertReason = Literal[News, "reminder"]
"""The reason why a finding is in a message."""


class AlertFinding(Finding):
    news: AlertReason | None
    """Null for a finding that is merely still open."""
    title: str
    opened_at: AwareDatetime | None = None
    newly_confirmed: bool = False
    """Whether the news is that other days have borne it out."""

    @property
    def standing(self) -> str:
        """What other days have shown, where that is worth saying."""
        if self.transient:
            return "never confirmed"
        if self.news != "resolved" and self.confirmed is False:
            return "not confirmed"
        return "confirmed" if self.newly_confirmed else ""

    @property
    def heading(self) -> str:
        """The title, for a place that shows no `label`."""
        return f"{self.title} ({self.standing})" if self.standing else self.title

    @property
    def tone(self) -> str:
        return "resolved" if self.news == "resolved" else self.severity

    @property
    def label(self) -> str:
        """The severity and the change in a few words, as in "critical, changed"."""
        if self.withdrawn:
            return "withdrawn"
        if self.closed:
            return "closed"
        change = ""
        if self.news in ("changed", "reopened") and not self.newly_confirmed:
            change = self.news
        elif self.news in ("reminder", None) and self.opened_at:
            change = f"{'open' if self.state == 'new' else self.state} since {day(self.opened_at)}"
        return ", ".join(filter(None, [self.tone, self.standing, change]))

    @property
    def detail(self) -> str:
        if self.news != "resolved":
            return self.summary
        if self.withdrawn:
            return f"This finding is withdrawn. {self.summary}"
        if self.closed:
            return f"This finding is closed on our side, which is no recovery. {self.summary}"
        if self.transient:
            return self.summary
        return "This no longer holds."


class Figure(Record):
    """One of the numbers that can move, at the pin and now."""

    label: str
    before: str | None
    """Null unless it has moved."""
    now: str | None
    note: str
    worrying: bool


class ChatText(Record):
    """The parts of a section that can name private items or quote an error, worded without them."""

    verdict: str
    facts: tuple[tuple[str, str], ...] = ()


class AlertClause(Record):
    """One clause's section of an alert."""

    id: str
    vendor: str | None
    status: ClauseStatus
    verdict: str
    explanation: str | None = None
    next_action: str | None = None
    next_command: str | None = None
    figures: tuple[Figure, ...] = ()
    facts: tuple[tuple[str, str], ...] = ()
    findings: tuple[AlertFinding, ...] = ()
    fully_checked: bool = True
    still_open: int = 0
    """The number of findings that need action but are not in the message."""
    chat: ChatText | None = None
    """Null where an earlier release stored the message."""

    @property
    def heading(self) -> str:
        return f"{self.vendor + ', clause' if self.vendor else 'Clause'} {self.id}: {STATUS_WORDS[self.status]}"

    def for_chat(self) -> "AlertClause":
        text = self.chat or ChatText(verdict=" ".join(map(_in_words, self.figures)) or "See `driftwatch status`.")
        return self.model_copy(update={**dict(text), "findings": tuple(map(finding_for_chat, self.findings))})


class AlertMessage(Record):
    kind: Literal["findings", "summary", "test"] = "findings"
    at: AwareDatetime
    clauses: tuple[AlertClause, ...]
    """The clauses, the worst first."""
    chain_head: str | None = None
    audience: Audience = "buyer"

    def for_audience(self, audience: Literal["chat", "buyer"]) -> "AlertMessage":
        """Return the message with only what the audience may see. `channels.send` calls this for every alert.

        The outbox keeps the whole message: it follows findings by their own ids, which can differ from those for chat.
        """
        if audience == "buyer" or self.audience == "chat":
            return self
        return self.model_copy(update={"audience": audience, "clauses": tuple(one.for_chat() for one in self.clauses)})

    @property
    def findings(self) -> list[AlertFinding]:
        return [finding for section in self.clauses for finding in section.findings]

    @property
    def thread(self) -> str:
        """The thread's key: the clause that the subject names, or `/KIND`, since no clause's id starts with a slash."""
        return self.clauses[0].id if self.kind == "findings" else f"/{self.kind}"

    @property
    def headline(self) -> str:
        if self.kind == "test":
            return "This is a test of the channel"
        return self._tally() if self.kind == "summary" else self.findings[0].title

    def _tally(self) -> str:
        statuses = Counter(section.status for section in self.clauses)
        parts = [", ".join(f"{statuses[one]} {STATUS_WORDS[one]}" for one in get_args(ClauseStatus) if statuses[one])]
        if to_act_on := sum(finding.needs_action for finding in self.findings):
            parts.append(f"{count(to_act_on, 'finding')} to act on")
        if unchecked := sum(not section.fully_checked for section in self.clauses):
            parts.append(f"{count(unchecked, 'clause')} not fully checked")
        return "; ".join(parts if to_act_on or unchecked else [*parts, "nothing to act on"])

    @property
    def subject(self) -> str:
        if self.kind == "test":
            return f"[driftwatch] test: {self.headline}"
        if self.kind == "summary":
            return f"[driftwatch] weekly summary: {self.headline}"
        first, *others = self.findings
        label = (
            "reminder" if first.news == "reminder" else first.label if first.withdrawn or first.closed else first.tone
        )
        more = f" (and {count(len(others), 'more finding')})" if others else ""
        return one_line(f"[driftwatch] {label}: {first.clause}: {first.heading}{more}", 200)


def alert_finding(tracked: TrackedFinding) -> AlertFinding:
    finding, told, news = tracked.finding, tracked.told, tracked.news
    is_confirmation = finding.confirmed and told and told.confirmed is False and news in ("changed", "reopened")
    return AlertFinding(
        **dict(finding),
        news=news,
        title=title_of(finding),
        opened_at=tracked.opened_at,
        newly_confirmed=bool(is_confirmation),
    )


def alert_clause(result: ClauseResult, findings: Sequence[AlertFinding]) -> AlertClause:
    action = result.position.next_action if result.position else None
    for_chat = result_for(result, "chat")
    return AlertClause(
        id=result.id,
        vendor=result.vendor,
        status=result.status,
        verdict=verdict_sentence(result),
        explanation=result.explanation.summary if result.explanation else None,
        next_action=next_action_of(result),
        next_command=action.command if action else None,
        figures=_figures(result),
        facts=_facts(result),
        findings=tuple(findings),
        fully_checked=not result.problems,
        chat=ChatText(verdict=verdict_sentence(for_chat), facts=_facts(for_chat)),
    )


def _facts(result: ClauseResult) -> tuple[tuple[str, str], ...]:
    """Return the result's facts and errors, without the explanation, which has its own field."""
    ours = [problem for problem in result.problems if problem.exit != Exit.UNAVAILABLE]  # An outage has its finding.
    problems = [("Not checked", one_line(problem.message, 400)) for problem in ours]
    return (*result_lines(result.model_copy(update={"explanation": None})), *problems)


def _in_words(one: Figure) -> str:
    numbers = " to ".join(filter(None, [one.before, one.now]))
    return f"{one.label}: {', '.join(filter(None, [numbers, one.note]))}."


def next_action_of(result: ClauseResult) -> str | None:
    """Return the next action in words, with its deadline."""
    position = result.position
    if position is None or (action := position.next_action) is None:
        return None
    if action.deadline and position.as_of and not action.waiting:
        return f"{action.text} {describe_deadline(action.deadline, position.as_of)}"
    return action.text


def _figures(result: ClauseResult) -> tuple[Figure, ...]:
    figures = [_card_figure(result.headline)] if result.headline else []
    figures += [_suite_figure("Your pinned rerun", result.pinned)] if result.pinned else []
    single = len(result.private) == 1
    return (*figures, *(_suite_figure("Your own tasks" if single else one.protocol, one) for one in result.private))


def _card_figure(card: HeadlineResult) -> Figure:
    label, before = "The vendor's card", card.at_pin.value
    if card.value is None:
        note = "withdrawn" if card.state == "withdrawn" else "could not be read"
        return Figure(label=label, before=None, now=None, note=note, worrying=True)
    moved = before is not None and before != card.value
    return Figure(
        label=label,
        before=figure(before) if moved and before is not None else None,
        now=figure(card.value),
        note="method changed"
        if card.method_mark
        else "changed"
        if moved
        else "text edited"
        if card.to_review
        else "unchanged",
        worrying=moved or bool(card.method_mark),
    )


def _suite_figure(label: str, suite: SuiteResult) -> Figure:
    if not suite.latest.answered:
        return Figure(label=label, before=None, now=None, note="could not be measured", worrying=True)
    note: str = "the baseline" if suite.is_baseline else "down" if suite.fell else suite.movement
    if note == "undecided" and suite.detectable is not None:
        note = "no change seen"
    if suite.suspected and not suite.fell:
        note = "low"
    if suite.confirmed is False:
        note += ", not confirmed"
    return Figure(
        label=label,
        before=f"{suite.baseline:.1f}" if suite.movement in ("down", "up") else None,
        now=f"{suite.score:.1f}" if suite.best_score is None else level_in_words(suite),
        note=f"{note}, breached" if suite.status == "breached" else note,
        worrying=suite.fell or suite.status == "breached" or bool(suite.suspected),
    )
