"""Checks a pack's stated claim against its cards."""

from collections.abc import Sequence
from contextlib import suppress

from driftwatch.base.errors import DriftwatchError
from driftwatch.cards.extractor import read_card
from driftwatch.cards.sources.fetched_page import FetchedPage
from driftwatch.packs.card_files import reread_headline
from driftwatch.packs.pack_format import PackIndex
from driftwatch.packs.verify.mismatches import FieldChecker, MismatchKind
from driftwatch.packs.verify.printed_numbers import digits_of, numbers_in
from driftwatch.spec.clause import Clause, Headline
from driftwatch.spec.lock import LOCK_FILE, HeadlinePin
from driftwatch.verdict import kinds
from driftwatch.verdict.result import ClauseResult, HeadlineResult

Pages = dict[str, FetchedPage]
"""The packed cards, by snapshot id."""

_STATEMENT = ("value", "printed", "metric", "methodology", "notes")
_READ = (*_STATEMENT, "state", "source", "page", "ocr")


def compare_headline(
    checker: FieldChecker, clause: Clause, pin: HeadlinePin | None, result: ClauseResult, pages: Pages, index: PackIndex
) -> None:
    terms, stated = clause.headline, result.headline
    if stated is None:
        return
    if terms is None or pin is None or not pin.sources or result.checked_at is None:
        checker.fault("copy", "it states a claim that the clause or the lock lacks", "cards")
        return
    model = clause.release_on(result.checked_at.date()).model or terms.model
    for name, written in (("model", model), ("benchmark", terms.benchmark)):
        checker.compare(("headline", name), f"the card's {name}", getattr(stated, name), written, "judgement")
    if (pin.model, pin.benchmark) != (terms.model, terms.benchmark):
        checker.fault("judgement", "it pins another claim than the clause's", file=LOCK_FILE)
    _check_arithmetic(checker, terms, stated)
    if not _has_the_copies(checker, pin, result, stated, pages):
        return
    _check_printed(checker, pin, stated, pages, index)
    try:
        _compare_readings(checker, stated, reread_headline(terms, pin, stated, pages, index))
    except DriftwatchError as error:
        checker.fault("judgement", f"the claim cannot be read again: {error}", "cards")


def _check_arithmetic(checker: FieldChecker, terms: Headline, stated: HeadlineResult) -> None:
    now, then = (None if value is None else terms.points(value) for value in (stated.value, stated.at_pin.value))
    change = None if stated.value is None else stated.value - stated.cited
    move = None if now is None or then is None else now - then
    rows: list[tuple[str, float | None, MismatchKind]] = [("change", change, "fact"), ("move", move, "fact")]
    rows.append(("cited", stated.at_pin.value if terms.cited is None else terms.cited, "copy"))
    for name, found, kind in rows:
        checker.compare(("headline", name), f"the card's {name}", getattr(stated, name), found, kind, "cards")
    if stated.value is not None and stated.value not in (source.value for source in stated.sources):
        checker.fault("fact", f"the card's value is stated as {stated.value:g}, which none of its sources has")


def _has_the_copies(
    checker: FieldChecker, pin: HeadlinePin, result: ClauseResult, stated: HeadlineResult, pages: Pages
) -> bool:
    """Check that the pack has the cards it cites. A store can lose the pin's copy, but not the last check's."""
    of_the_pin = {name for taken in pin.sources.values() for name in taken.snapshots}
    of_the_check = {name for source in stated.sources if source.state != "unreadable" for name in source.snapshots}
    if lacking := (of_the_pin | of_the_check) - pages.keys():
        is_lost = lacks_history(result) and lacking.isdisjoint(of_the_check)
        problem = "a copy of the card that it rests on is not in the pack"
        checker.fault("copy" if is_lost else "fact", problem, "cards")
    return not lacking


def lacks_history(result: ClauseResult) -> bool:
    return result.has(kinds.HISTORY_MISSING)


def _check_printed(
    checker: FieldChecker, pin: HeadlinePin, stated: HeadlineResult, pages: Pages, index: PackIndex
) -> None:
    """Check that the card prints each stated value. Another release may pick another number, but only a printed one."""
    at_pin = [pages[name] for taken in pin.sources.values() for name in taken.snapshots]
    claimed = [("at the pin", stated.at_pin.value, at_pin)]
    claimed += [(f"in {LOCK_FILE}", taken.claim["value"], at_pin) for taken in pin.sources.values()]
    for source in stated.sources:
        claimed.append(
            (f"in {source.source}", source.value, [pages[each] for each in source.snapshots if each in pages])
        )
    for where, value, copies in claimed:
        if value is not None and not any(_may_print(page, value, index) for page in copies):
            checker.fault("fact", f"the card's value {where} is stated as {value:g}, which that card does not print")


def _may_print(page: FetchedPage, value: float, index: PackIndex) -> bool:
    with suppress(DriftwatchError):
        numbers, is_whole = numbers_in(page)
        if is_whole and digits_of(value) not in map(digits_of, numbers):
            claims = read_card(page, benchmarks=index.benchmarks).claims
            return any(claim.ocr or digits_of(claim.value) == digits_of(value) for claim in claims)
    return True


def _compare_readings(checker: FieldChecker, stated: HeadlineResult, read: HeadlineResult) -> None:
    """Compare the fields that rest on the packed cards alone, and not on the checks in between."""

    def compare(place: Sequence[str | int], title: str, old: object, new: object, names: Sequence[str]) -> None:
        for name in names:
            values = getattr(old, name), getattr(new, name)
            checker.compare(("headline", *place, name), f"{title} {name}", *values, "judgement", "cards")

    compare((), "the card's", stated, read, _READ)
    compare(("at_pin",), "at the pin, the card's", stated.at_pin, read.at_pin, _STATEMENT)
    for number, (old, new) in enumerate(zip(stated.sources, read.sources, strict=True)):
        compare(("sources", number), f"{old.source}: the", old, new, ("state", "value", "snapshots"))
    changed = bool(stated.method_mark), bool(read.method_mark)
    if changed[0] != changed[1]:
        checker.compare(("headline", "method_mark"), "a change of the card's method", *changed, "judgement", "cards")
