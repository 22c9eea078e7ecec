"""`verify` on a pack. Damage is what no release could have written; a difference is another release's reading."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from driftwatch.base.errors import DriftwatchError, InputError, Unavailable
from driftwatch.base.files import sha256
from driftwatch.base.progress import Progress
from driftwatch.base.text import count, decode, one_line
from driftwatch.measure.baselines import as_pinned, baseline_look, has_older_scorer
from driftwatch.measure.edits import edits
from driftwatch.measure.verification import Verification, pin_fault
from driftwatch.reports.pack import cards, runs
from driftwatch.reports.pack.archive import Damaged, open_pack
from driftwatch.reports.pack.commitments import opening_faults, read_revealed
from driftwatch.reports.pack.exchanges import exchange_faults
from driftwatch.reports.pack.layout import (
    CLAUSE,
    FORMAT,
    INDEX,
    MANIFEST,
    REPORTS,
    RESULT,
    Files,
    Index,
    PackedLook,
    PackedSuite,
    Reader,
    reader_versions,
)
from driftwatch.reports.pack.protocol import plan_in, protocol_in
from driftwatch.reports.pack.verdict import arithmetic_faults, differences, evidence_of, verdict_differences
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.records import Outcome, Record
from driftwatch.reproduce.scorers import Scorer, open_scorer
from driftwatch.spec.clause import Clause
from driftwatch.spec.loading import validate
from driftwatch.spec.lock import LOCK_FILE, Lock, SuitePin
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
_TIMED_OUT = re.compile(r"timed out|Timeout|too (slow|long)")
_NOT_CHECKED = "The replies were not graded again"


def verify_pack(path: Path, revealed: Path | None = None, progress: Progress | None = None) -> Verification:
    openings = read_revealed(revealed) if revealed else []
    try:
        with open_pack(path) as files:
            if faults := files.faults():
                return Verification(problems=tuple(faults))
            _refuse_newer(files, path)
            inspection = Inspection(files)
            inspection.check(progress or Progress())
            with _reading("the revealed items"):
                inspection.problems += opening_faults(openings, inspection.suites)
            return Verification(
                problems=tuple(inspection.problems),
                differences=tuple(inspection.differences),
                notes=tuple(dict.fromkeys(inspection.notes)),
                checked=inspection.checked | ({"revealed items": len(openings)} if openings else {}),
                head=inspection.index.head,
                digest=sha256(files[MANIFEST]),
            )
    except Damaged as damage:
        return Verification(problems=(str(damage),))


def _refuse_newer(files: Files, path: Path) -> None:
    with _reading(INDEX):
        is_newer = json.loads(files[INDEX])["format"] > FORMAT
    if is_newer:
        raise InputError("was written by a newer driftwatch", where=path, fix="Upgrade driftwatch.")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """Whoever can edit a file can list its new hash too, so nothing in one is trusted to be well formed."""
    try:
        yield
    except _MALFORMED as error:
        raise Damaged(one_line(f"{name}: cannot be used ({error})", 400)) from None


@dataclass
class Inspection:
    files: Files
    problems: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    disagreeing: set[Reader] = field(default_factory=set)

    def __post_init__(self) -> None:
        files = self.files
        with _reading(INDEX):
            self.index = Index.model_validate(json.loads(files[INDEX]))
        with _reading(CLAUSE):
            self.clause = validate(Clause, parse_yaml(decode(files[CLAUSE]), CLAUSE))
        with _reading(RESULT):
            self.result = ClauseResult.model_validate(json.loads(files[RESULT]))
        with _reading(LOCK_FILE):
            self.pin = Lock.model_validate(json.loads(files[LOCK_FILE])).clauses[self.clause.id]
        self.suites: dict[str, PackedSuite] = {}
        for name in self.index.scores:
            with _reading(name):
                suite = PackedSuite.model_validate(json.loads(files[name]))
            self.suites[suite.protocol] = suite
        self._fixed_since = False
        """The scorer is a later version than the pack's, so another grade is a difference and no damage."""
        self.checked = {"files": len(files), "cards": len(self.index.cards), "runs": 0, "grades": 0}

    def check(self, progress: Progress | None) -> None:
        """Without `progress`, the replies are not graded again."""
        self.problems += [
            f"{name}: is missing" for name in (*REPORTS, *self.index.explanation) if name not in self.files
        ]
        with _reading("cards/"):
            self._check_cards()
        if self.index.protocol and self.result.pinned:
            with _reading(self.index.protocol):
                self._check_runs(self.index.protocol, self.result.pinned.protocol, progress)
        elif self.result.pinned:
            self.problems.append(f"{INDEX}: names no pinned protocol")
        with _reading(RESULT):
            self._check_verdict()
        if self.result.private:
            self.notes.append("Private suites were judged again from their scores; their items are withheld.")
        for suite in self.suites.values():
            if labels := sum(len(look.labels) for look in suite.looks):
                self.notes.append(f"In {suite.protocol}, the buyer gave {count(labels, 'label')} in place of a grade.")
        if any(suite.gates for suite in self.result.suites):
            self.notes.append("Gates were taken as stated.")
        if self.index.may_share is False:
            self.notes.append("Confidential: the contract does not let this pack be shared beyond the two parties.")

    def _read_otherwise(self, reader: Reader, found: Iterable[str], file: str = RESULT) -> None:
        vouched = self.index.readers.get(reader)
        same_code = vouched == reader_versions()[reader]
        for difference in found:
            (self.problems if same_code else self.differences).append(f"{file}: {difference}")
            self.disagreeing.add(reader)
        if reader in self.disagreeing and not same_code:
            self.notes.append(
                f"driftwatch {self.index.driftwatch}, which made the pack, confirmed this part with other code."
                if vouched
                else "This could not be confirmed when the pack was made either: ask the buyer why."
            )

    def _check_cards(self) -> None:
        pages = cards.pages_of(self.files, self.index)
        terms, pin, stated = self.clause.headline, self.pin.headline, self.result.headline
        if not (terms and stated):
            return
        try:
            if not (pin and pin.sources):
                raise DriftwatchError("the lock lacks its pin")
            read = cards.read_again(terms, pin, stated, pages, self.index)
            found = list(differences("the card's", cards.what_it_says(stated), cards.what_it_says(read)))
        except DriftwatchError as error:
            found = [f"the claim cannot be read again: {error}"]
        self._read_otherwise("cards", found)

    def _check_verdict(self) -> None:
        terms = {suite.protocol: suite for suite in self.clause.suites}
        evidence = {
            one.protocol: evidence_of(terms[one.protocol], self.suites[one.protocol]) for one in self.result.suites
        }
        for stated in self.result.suites:
            self.problems += [f"{RESULT}: {fault}" for fault in arithmetic_faults(stated, evidence[stated.protocol])]
        self._read_otherwise("rules", verdict_differences(self.clause, self.result, evidence))

    def _check_runs(self, file: str, name: str, progress: Progress | None) -> None:
        suite, pin = self.suites[name], self.pin.suites[name]
        locked, baseline = baseline_look(pin), suite.looks[0]
        if locked.items != suite.items_of(baseline) or not baseline.agrees_with(locked.scores):
            self.problems.append(f"{LOCK_FILE}: its baseline is not that of run {baseline.run}")
        if fault := pin_fault(pin, None):
            self.problems.append(f"{LOCK_FILE}: {fault}")
        attempts, plan = protocol_in(self.files, file).attempts, self._plan(file, pin)
        scorer = self._scorer(plan) if plan and progress else None
        for look in suite.looks:
            if look.file is None:
                self.notes.append(f"The pack has only the scores of run {look.run}.")
                continue
            with _reading(look.file):
                records = runs.read_run(self.files[look.file])
                self.checked["runs"] += 1
                if not runs.follows_from_grades(look, suite.items_of(look), attempts, records):
                    self.problems.append(f"{look.file}: its grades do not give the scores that are stated for it")
                self._read_otherwise("exchanges", exchange_faults(plan, records), look.file)
                if plan and scorer and progress:
                    self._regrade(plan, scorer, suite, look, records, progress)

    def _plan(self, file: str, pin: SuitePin) -> Plan | None:
        if not self.index.test_set:
            self.notes.append(f"{_NOT_CHECKED}: the pack lacks the test set.")
            return None
        plan = as_pinned(plan_in(self.files, file), pin)
        if changed := edits(pin, plan):
            self.problems.append(f"{file}: with its test set, it is not what was pinned ({', '.join(changed)})")
            return None
        self._fixed_since = has_older_scorer(pin, plan)
        if self._fixed_since:
            self.notes.append(f"{file}: its scorer has been fixed since, and graded the replies as it now is.")
        return plan

    def _scorer(self, plan: Plan) -> Scorer | None:
        try:
            return open_scorer(plan)
        except Unavailable as error:
            self.differences.append(f"{_NOT_CHECKED}: {error}")
            return None

    def _regrade(
        self,
        plan: Plan,
        scorer: Scorer,
        suite: PackedSuite,
        look: PackedLook,
        records: list[Record],
        progress: Progress,
    ) -> None:
        self.checked["grades"] += sum(isinstance(record, Outcome) for record in records)
        for old, new in runs.regrade(plan, scorer, suite.items_of(look), len(look.scores), records, progress):
            # A program's grade can hang on the machine: on its speed, or on its sandbox's Python.
            timed_out = _TIMED_OUT.search(f"{old.detail} {new.detail}")
            by_machine = scorer.slow and new.status != "system_error" and (timed_out or scorer.sandbox != look.sandbox)
            (
                self.differences if by_machine or self._fixed_since or new.status == "grader_error" else self.problems
            ).append(
                f"{look.file}: item {one_line(old.key.item, 80)}, trial {old.key.trial}, is stated as {old.status} "
                f"({old.score:g}), but comes out as {new.status} ({new.score:g})"
                + ", under a scorer that has been fixed since"
                * self._fixed_since
            )
