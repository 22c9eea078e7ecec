"""Parses a pack's own files, and checks that it has all the files that they name and no others."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from driftwatch.base.decoding import decode_text
from driftwatch.base.errors import DriftwatchError
from driftwatch.base.text import listed, one_line
from driftwatch.packs.archive import DamagedPack
from driftwatch.packs.pack_format import CLAUSE, INDEX, OWN_FILES, REPORTS, RESULT, PackedSuite, PackFiles, PackIndex
from driftwatch.packs.verify.mismatches import FieldChecker
from driftwatch.spec.clause import Clause
from driftwatch.spec.loading import validate
from driftwatch.spec.lock import HEADLINE, LOCK_FILE, Lock
from driftwatch.spec.yamlfile import parse_yaml
from driftwatch.verdict.result import ClauseResult

_MALFORMED = (
    DriftwatchError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    RuntimeError,
    OSError,
)


@contextmanager
def errors_as_damage(name: str) -> Iterator[None]:
    """Report any error as damage to this file. Whoever edits a file can list its new hash, so none is trusted."""
    try:
        yield
    except _MALFORMED as error:
        raise DamagedPack(one_line(f"{name}: cannot be used ({error})", 400)) from None


class Pack:
    """A pack's files, with its index, clause, result, pin and scores parsed. Raises DamagedPack if one cannot be."""

    def __init__(self, files: PackFiles) -> None:
        self.files = files
        with errors_as_damage(INDEX):
            self.index = PackIndex.model_validate(json.loads(files[INDEX]))
        with errors_as_damage(CLAUSE):
            self.clause = validate(Clause, parse_yaml(decode_text(files[CLAUSE], CLAUSE), CLAUSE))
        with errors_as_damage(RESULT):
            self.result = ClauseResult.model_validate(json.loads(files[RESULT]))
        with errors_as_damage(LOCK_FILE):
            self.pin = Lock.model_validate(json.loads(files[LOCK_FILE])).clauses[self.clause.id]
        self.suites: dict[str, PackedSuite] = {}
        for name in self.index.scores:
            with errors_as_damage(name):
                suite = PackedSuite.model_validate(json.loads(files[name]))
            if self.suites.setdefault(suite.protocol, suite) is not suite:
                raise DamagedPack(f"{name}: repeats the scores of {suite.protocol}")


def compare_contents(checker: FieldChecker, pack: Pack) -> None:
    files, index, clause, result, suites = pack.files, pack.index, pack.clause, pack.result, pack.suites
    named = {*REPORTS, *index.scores, *index.test_set, *index.explanation, *filter(None, [index.protocol])}
    named |= {name for card in index.cards for name in (card.file, *(file for _, file in card.extras))}
    named |= {look.file for suite in suites.values() for look in suite.looks if look.file}
    for name in sorted(named - files.keys()):
        checker.fault("fact", "is missing", file=name)
    for name in sorted(files.keys() - named - OWN_FILES):
        checker.fault("fact", f"is no part of the pack that {INDEX} describes", file=name)
    if (index.clause, index.may_share) != (clause.id, clause.contract.may_share):
        checker.fault("fact", f"gives another clause or another right to share than {CLAUSE}", file=INDEX)
    judged = [suite.protocol for suite in result.suites]
    if sorted(judged) != sorted(suites):
        checker.fault("fact", f"its suites are not those in scores/ ({listed(suites) or 'none'})")
    left_out = [suite.protocol for suite in clause.suites if suite.protocol not in judged and clause.contract.may_test]
    left_out += [HEADLINE] * bool(clause.headline and pack.pin.headline and not result.headline)
    if left_out and not (result.unchecked or result.problems):
        checker.fault("judgement", f"it has no result for {listed(left_out)}, and does not say that one is lacking")
