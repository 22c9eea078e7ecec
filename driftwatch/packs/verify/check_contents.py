"""Checks that a pack has all of its files and no others, and that its reports belong to its result."""

from collections.abc import Mapping

from driftwatch.base.errors import DriftwatchError
from driftwatch.base.text import listed
from driftwatch.cards.sources.fetched_page import FetchedPage
from driftwatch.packs.pack_format import (
    CLAUSE,
    INDEX,
    MANIFEST,
    README,
    REPORTS,
    RESULT,
    PackedSuite,
    PackFiles,
    PackIndex,
)
from driftwatch.packs.verify.mismatches import FieldChecker
from driftwatch.packs.verify.printed_numbers import numbers_in
from driftwatch.spec.clause import Clause
from driftwatch.spec.lock import HEADLINE, LOCK_FILE, ClausePin
from driftwatch.verdict.result import ClauseResult


def compare_contents(
    checker: FieldChecker,
    files: PackFiles,
    index: PackIndex,
    clause: Clause,
    pin: ClausePin,
    result: ClauseResult,
    suites: Mapping[str, PackedSuite],
) -> None:
    named = {*REPORTS, *index.scores, *index.test_set, *index.explanation, *filter(None, [index.protocol])}
    named |= {name for card in index.cards for name in (card.file, *(file for _, file in card.extras))}
    named |= {look.file for suite in suites.values() for look in suite.looks if look.file}
    for name in sorted(named - files.keys()):
        checker.fault("fact", "is missing", file=name)
    for name in sorted(files.keys() - named - {CLAUSE, INDEX, LOCK_FILE, MANIFEST, README, RESULT}):
        checker.fault("fact", f"is no part of the pack that {INDEX} describes", file=name)
    if (index.clause, index.may_share) != (clause.id, clause.contract.may_share):
        checker.fault("fact", f"gives another clause or another right to share than {CLAUSE}", file=INDEX)
    judged = [suite.protocol for suite in result.suites]
    if sorted(judged) != sorted(suites):
        checker.fault("fact", f"its suites are not those in scores/ ({listed(suites) or 'none'})")
    left_out = [suite.protocol for suite in clause.suites if suite.protocol not in judged and clause.contract.may_test]
    left_out += [HEADLINE] * bool(clause.headline and pin.headline and not result.headline)
    if left_out and not (result.unchecked or result.problems):
        checker.fault("judgement", f"it has no result for {listed(left_out)}, and does not say that one is lacking")


def compare_reports(checker: FieldChecker, files: PackFiles, result: ClauseResult) -> None:
    """Check that each report prints the result's main figures. An edit that leaves them somewhere goes unnoticed."""
    card, suites = result.headline, [result.pinned] if result.pinned else result.private
    wanted = [[str(card.value)]] if card and card.value is not None else []
    if suites and all(suite.latest.answered for suite in suites):
        wanted.append([f"{suite.score:.1f}" for suite in suites])
    for name in REPORTS:
        try:
            numbers, _ = numbers_in(FetchedPage(name, name, files[name], None))
        except DriftwatchError as error:
            checker.fault("judgement", f"cannot be read ({error.problem})", file=name)
            continue
        if absent := [figures[0] for figures in wanted if numbers.isdisjoint(figures)]:
            checker.fault("judgement", f"is not the report of {RESULT}: it lacks {listed(absent)}", file=name)
