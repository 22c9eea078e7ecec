"""Verifies a pack. Damage is what no release could have written; a difference is another release's reading."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from driftwatch.base.decoding import decode_text
from driftwatch.base.errors import DriftwatchError, InputError, Unavailable
from driftwatch.base.files import sha256
from driftwatch.base.progress import Progress
from driftwatch.base.text import count, one_line
from driftwatch.measure.suites.baselines import as_pinned, baseline_look, digest_under, has_older_scorer
from driftwatch.measure.suites.edits import edits
from driftwatch.measure.verification import pin_fault
from driftwatch.packs import card_files, run_files
from driftwatch.packs.archive import DamagedPack, open_pack
from driftwatch.packs.commitments import opening_faults, read_revealed
from driftwatch.packs.pack_format import (
    CLAUSE,
    FORMAT,
    INDEX,
    MANIFEST,
    RESULT,
    PackedLook,
    PackedSuite,
    PackFiles,
    PackIndex,
    Reader,
    reader_versions,
)
from driftwatch.packs.protocol_files import WITHHELD, plan_in, protocol_in
from driftwatch.packs.verify.check_contents import compare_contents, compare_reports
from driftwatch.packs.verify.check_exchanges import exchange_faults
from driftwatch.packs.verify.check_headline import compare_headline, lacks_history
from driftwatch.packs.verify.check_verdict import compare_verdict
from driftwatch.packs.verify.confirmed_figures import PackVerification, confirmed_figures, not_checked
from driftwatch.packs.verify.mismatches import FieldChecker
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.records import Outcome
from driftwatch.reproduce.scorers import Scorer, open_scorer
from driftwatch.spec.clause import Clause
from driftwatch.spec.loading import validate
from driftwatch.spec.lock import LOCK_FILE, Lock, SuitePin
from driftwatch.spec.protocol import Protocol
from driftwatch.spec.yamlfile import parse_yaml
from driftwatch.verdict.result import ClauseResult, SuiteResult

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
_TIMED_OUT = re.compile(r"timed out|Timeout|too (slow|long)")
_NOT_CHECKED = "The replies were not graded again"


def verify_pack(path: Path, revealed: Path | None = None, progress: Progress | None = None) -> PackVerification:
    openings = read_revealed(revealed) if revealed else []
    try:
        with open_pack(path) as files:
            if faults := files.faults():
                return PackVerification(problems=tuple(faults))
            _refuse_newer(files, path)
            verifier = PackVerifier(files)
            verifier.check(progress or Progress())
            with _reading("the revealed items"):
                verifier.problems += opening_faults(openings, verifier.suites)
            result, index, checker = verifier.result, verifier.index, verifier.checker
            figures = confirmed_figures(result, checker, grades_hold=verifier.grades_hold)
            return PackVerification(
                problems=tuple(verifier.problems),
                differences=tuple(verifier.differences),
                notes=tuple(dict.fromkeys(verifier.notes)),
                checked=verifier.checked | ({"revealed items": len(openings)} if openings else {}),
                head=index.head,
                digest=sha256(files[MANIFEST]),
                figures=tuple(figures) if verifier.is_sound else (),
                not_checked=tuple(not_checked(json.loads(files[RESULT]), result, index, verifier.suites, checker)),
            )
    except DamagedPack as damage:
        return PackVerification(problems=(str(damage),))


def _refuse_newer(files: PackFiles, path: Path) -> None:
    with _reading(INDEX):
        is_newer = json.loads(files[INDEX])["format"] > FORMAT
    if is_newer:
        raise InputError("was written by a newer driftwatch", where=path, fix="Upgrade driftwatch.")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """Report any error as damage to this file. Whoever edits a file can list its new hash, so none is trusted."""
    try:
        yield
    except _MALFORMED as error:
        raise DamagedPack(one_line(f"{name}: cannot be used ({error})", 400)) from None


@dataclass
class PackVerifier:
    """The checks of one pack, and what they have found."""

    files: PackFiles
    problems: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    disagreeing: set[Reader] = field(default_factory=set)
    """The readers that did not give the stated result."""
    checker: FieldChecker = field(default_factory=FieldChecker)
    grades_hold: bool = True
    """Whether every reply of the pinned suite is there, and gets its stated grade."""
    is_sound: bool = False
    """Whether nothing is damaged, except perhaps a report."""

    def __post_init__(self) -> None:
        files = self.files
        with _reading(INDEX):
            self.index = PackIndex.model_validate(json.loads(files[INDEX]))
        with _reading(CLAUSE):
            self.clause = validate(Clause, parse_yaml(decode_text(files[CLAUSE], CLAUSE), CLAUSE))
        with _reading(RESULT):
            self.result = ClauseResult.model_validate(json.loads(files[RESULT]))
        with _reading(LOCK_FILE):
            self.pin = Lock.model_validate(json.loads(files[LOCK_FILE])).clauses[self.clause.id]
        self.suites: dict[str, PackedSuite] = {}
        for name in self.index.scores:
            with _reading(name):
                suite = PackedSuite.model_validate(json.loads(files[name]))
            if self.suites.setdefault(suite.protocol, suite) is not suite:
                raise DamagedPack(f"{name}: repeats the scores of {suite.protocol}")
        self._has_newer_scorer = False
        """Whether the scorer is newer than the pack's, in which case another grade is a difference, not damage."""
        self.checked = {"files": len(files), "cards": len(self.index.cards), "runs": 0, "grades": 0}

    def check(self, progress: Progress | None) -> None:
        """Run all the checks. Without `progress`, the replies are not graded again."""
        clause, result, checker, plan = self.clause, self.result, self.checker, None
        compare_contents(checker, self.files, self.index, clause, self.pin, result, self.suites)
        with _reading("cards/"):
            pages = card_files.pages_of(self.files, self.index)
            compare_headline(checker, clause, self.pin.headline, result, pages, self.index)
        self._sort_mismatches()
        if self.index.protocol and result.pinned:
            before = len(self.differences)
            with _reading(self.index.protocol):
                plan = self._check_runs(self.index.protocol, result.pinned, progress)
            self._sort_mismatches()
            self.grades_hold = len(self.differences) == before
        elif result.pinned:
            self.problems.append(f"{INDEX}: names no pinned protocol")
        with _reading(RESULT):
            compare_verdict(checker, clause, result, self.suites, plan, same_rules=self._was_confirmed_by("rules"))
        self._sort_mismatches()
        if not self.problems:
            self.is_sound = True
            compare_reports(checker, self.files, result)
            self._sort_mismatches()
        for suite in self.suites.values():
            if labels := sum(len(look.labels) for look in suite.looks):
                self.notes.append(f"In {suite.protocol}, the buyer gave {count(labels, 'label')} in place of a grade.")
        if self.index.may_share is False:
            self.notes.append("Confidential: the contract does not let this pack be shared beyond the two parties.")

    def _was_confirmed_by(self, reader: Reader) -> bool:
        """Return whether the pack says that this very version of the reader confirmed it."""
        return self.index.readers.get(reader) == reader_versions()[reader]

    def _sort_mismatches(self) -> None:
        """Sort the mismatches so far into damage, differences and unchecked fields, as `MismatchKind` describes."""
        for mismatch in self.checker.mismatches:
            self.disagreeing.add(mismatch.reader)
            was_disclosed = self.index.readers.get(mismatch.reader, "") is None
            if (
                mismatch.kind == "fact"
                or self._was_confirmed_by(mismatch.reader)
                or (mismatch.kind == "copy" and not was_disclosed)
            ):
                self.problems.append(f"{mismatch.file}: {mismatch.text}")
            elif mismatch.kind == "wording":
                self.checker.take_as_stated(mismatch.field)
            else:
                self.differences.append(f"{mismatch.file}: {mismatch.text}")
                self.notes.append(
                    f"The pack says that driftwatch {self.index.driftwatch} made and confirmed it. Verify it with that."
                    if self.index.readers.get(mismatch.reader)
                    else "The pack names no release that confirmed this: ask the buyer why."
                )
        self.checker.mismatches.clear()

    def _check_runs(self, file: str, stated: SuiteResult, progress: Progress | None) -> Plan | None:
        suite, pin = self.suites[stated.protocol], self.pin.suites[stated.protocol]
        locked, baseline = baseline_look(pin), suite.looks[0]
        is_the_locks = (locked.items, pin.run) == (suite.items_of(baseline), baseline.run)
        if not (is_the_locks and pin.counts == baseline.counts and baseline.agrees_with(locked.scores)):
            self.problems.append(f"{LOCK_FILE}: its baseline is not that of run {baseline.run}")
        if fault := pin_fault(pin, None):
            self.problems.append(f"{LOCK_FILE}: {fault}")
        protocol = protocol_in(self.files, file)
        plan = self._plan(file, protocol, pin, suite)
        scorer = self._scorer(plan) if plan and progress else None
        for look in suite.looks:
            if look.file is None:
                is_lost = look is baseline and lacks_history(self.result)
                message = f"runs/: the pack has only the scores of run {look.run}, and not its replies"
                (self.differences if is_lost else self.problems).append(message)
                continue
            with _reading(look.file):
                records = run_files.RunFile(self.files[look.file])
                self.checked["runs"] += 1
                if not run_files.follows_from_grades(look, suite.items_of(look), protocol.attempts, records):
                    self.problems.append(f"{look.file}: its grades do not give the scores that are stated for it")
                for fault in exchange_faults(plan, records):
                    self.checker.fault("judgement", fault, "exchanges", look.file)
                if plan and scorer and progress:
                    self._regrade(plan, scorer, suite, look, records, progress)
        return plan

    def _plan(self, file: str, protocol: Protocol, pin: SuitePin, suite: PackedSuite) -> Plan | None:
        if protocol.test_set.source == WITHHELD:
            self.differences.append(f"{_NOT_CHECKED}: the pack lacks the test set.")
            return None
        plan = as_pinned(plan_in(self.files, file), pin)
        if changed := edits(pin, plan):
            self.problems.append(f"{file}: with its test set, it is not what was pinned ({', '.join(changed)})")
            return None
        if suite.digest != digest_under(pin, plan):
            self.problems.append(f"{file}: does not give the digest that is stated for its scores")
        self._has_newer_scorer = has_older_scorer(pin, plan)
        if self._has_newer_scorer:
            self.notes.append(f"{file}: it names another version of its scorer. The replies were graded with today's.")
        return plan

    def _scorer(self, plan: Plan) -> Scorer | None:
        try:
            return open_scorer(plan.protocol)
        except Unavailable as error:
            self.differences.append(f"{_NOT_CHECKED}: {error}")
            return None

    def _regrade(
        self,
        plan: Plan,
        scorer: Scorer,
        suite: PackedSuite,
        look: PackedLook,
        records: run_files.RunFile,
        progress: Progress,
    ) -> None:
        self.checked["grades"] += sum(isinstance(record, Outcome) for record in records)
        for old, new in run_files.regrade(plan, scorer, suite.items_of(look), len(look.scores), records, progress):
            # A program's grade can depend on the machine's speed or its sandbox's Python. The stored format of an
            # outcome has no field for a timeout, so its detail is the only record of one.
            timed_out = _TIMED_OUT.search(f"{old.detail} {new.detail}")
            by_machine = scorer.slow and new.status != "system_error" and (timed_out or scorer.sandbox != look.sandbox)
            is_difference = by_machine or self._has_newer_scorer or new.status == "grader_error"
            cause = ", under another version of its scorer" if self._has_newer_scorer else ""
            (self.differences if is_difference else self.problems).append(
                f"{look.file}: item {one_line(old.key.item, 80)}, trial {old.key.trial}, is stated as {old.status} "
                f"({old.score:g}), but comes out as {new.status} ({new.score:g}){cause}"
            )
