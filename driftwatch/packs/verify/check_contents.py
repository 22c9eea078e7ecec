"""Whether a pack has all of its parts and no others, and whether its reports belong to its result."""

from collections.abc import Mapping

from driftwatch.base.errors import DriftwatchError
from driftwatch.base.text import listed
from driftwatch.cards.sources.fetched_page import FetchedPage
from driftwatch.packs.pack_format import CLAUSE, INDEX, MANIFEST, README, REPORTS, RESULT, Index, PackedSuite, PackFiles
from driftwatch.packs.verify.field_checks import FieldChecker
from driftwatch.packs.verify.printed_numbers import numbers_in
from driftwatch.spec.clause import Clause
from driftwatch.spec.lock import HEADLINE, LOCK_FILE, ClausePin
from driftwatch.verdict.result import ClauseResult


def compare_contents(
    comparison: FieldChecker,
    files: PackFiles,
    index: Index,
    clause: Clause,
    pin: ClausePin,
    result: ClauseResult,
    suites: Mapping[str, PackedSuite],
) -> None:
    named = {*REPORTS, *index.scores, *index.test_set, *index.explanation, *filter(None, [index.protocol])}
    named |= {name for card in index.cards for name in (card.file, *(file for _, file in card.extras))}
    named |= {look.file for suite in suites.values() for look in suite.looks if look.file}
    for name in sorted(named - files.keys()):
        comparison.fault("fact", "is missing", file=name)
    for name in sorted(files.keys() - named - {CLAUSE, INDEX, LOCK_FILE, MANIFEST, README, RESULT}):
        comparison.fault("fact", f"is no part of the pack that {INDEX} describes", file=name)
    if (index.clause, index.may_share) != (clause.id, clause.contract.may_share):
        comparison.fault("fact", f"gives another clause or another right to share than {CLAUSE}", file=INDEX)
    judged = [suite.protocol for suite in result.suites]
    if sorted(judged) != sorted(suites):
        comparison.fault("fact", f"its suites are not those in scores/ ({listed(suites) or 'none'})")
    left_out = [suite.protocol for suite in clause.suites if suite.protocol not in judged and clause.contract.may_test]
    left_out += [HEADLINE] * bool(clause.headline and pin.headline and not result.headline)
    if left_out and not (result.unchecked or result.problems):
        comparison.fault("judgement", f"it has no result for {listed(left_out)}, and does not say that one is lacking")


def compare_reports(comparison: FieldChecker, files: PackFiles, result: ClauseResult) -> None:
    """This finds a report that is another document. It cannot find an edit that leaves these figures somewhere."""
    card, suites = result.headline, [result.pinned] if result.pinned else result.private
    wanted = [[str(card.value)]] if card and card.value is not None else []
    if suites and all(suite.latest.answered for suite in suites):
        wanted.append([f"{suite.score:.1f}" for suite in suites])
    for name in REPORTS:
        try:
            numbers, _ = numbers_in(FetchedPage(name, name, files[name], None))
        except DriftwatchError as error:
            comparison.fault("judgement", f"cannot be read ({error.problem})", file=name)
            continue
        if absent := [figures[0] for figures in wanted if numbers.isdisjoint(figures)]:
            comparison.fault("judgement", f"is not the report of {RESULT}: it lacks {listed(absent)}", file=name)
