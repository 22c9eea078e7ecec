"""Writes JUnit XML for CI dashboards: a case for each item of some runs, or for each clause's status and findings."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from driftwatch.base.text import printable
from driftwatch.measure.runs.stored_run import StoredRun
from driftwatch.verdict.result import ClauseResult
from driftwatch.wording.finding_titles import title_of
from driftwatch.wording.result_text import STATUS_WORDS, verdict_sentence

_LONGEST_REPLY = 20_000


class _JunitCase(NamedTuple):
    name: str
    outcome: Literal["failure", "error", "skipped"] | None = None
    message: str = ""
    text: str = ""
    seconds: float = 0.0


def runs_as_junit(runs: Sequence[StoredRun], private: Collection[str]) -> bytes:
    """Return a test suite for each run. An item that could not be measured or graded is an error, never a failure.

    The items of a protocol in `private` are numbered, and none of their text is given.
    """
    return _xml((f"{each.run.protocol} on {each.run.endpoint}", list(_item_cases(each, private))) for each in runs)


def _item_cases(stored: StoredRun, private: Collection[str]) -> Iterator[_JunitCase]:
    for number, item in enumerate(stored.items(), 1):
        name, detail, text = item.id, item.typical_attempt.outcome.detail, item.typical_attempt.output or ""
        if stored.run.protocol in private:
            name, detail, text = f"#{number}", None, ""
        if len(text) > _LONGEST_REPLY:
            text = f"[...] {text[-_LONGEST_REPLY:]}"
        outcome: Literal["failure", "error"] = "failure" if item.status == "failed" else "error"
        message, seconds = detail or item.status.replace("_", " "), sum(each.latency or 0 for each in item.attempts)
        yield _JunitCase(name, None if item.status == "passed" else outcome, message, text, seconds)


def clauses_as_junit(results: Sequence[ClauseResult]) -> bytes:
    """Return a test suite for each clause. An undecided status or an acknowledged finding is a skipped case."""
    return _xml((result.id, list(_clause_cases(result))) for result in results)


def _clause_cases(result: ClauseResult) -> Iterator[_JunitCase]:
    outcome: Literal["failure", "skipped"] = "failure" if result.status == "breached" else "skipped"
    message = STATUS_WORDS[result.status]
    yield _JunitCase("status", None if result.status == "met" else outcome, message, verdict_sentence(result))
    for finding in result.findings:
        name = finding.id.removeprefix(f"{result.id}/")
        yield _JunitCase(name, "failure" if finding.needs_action else "skipped", title_of(finding), finding.summary)
    if problems := [*(problem.message for problem in result.problems), *result.unchecked]:
        yield _JunitCase("checked", "error", "Something could not be done", "\n".join(problems))


def _xml(suites: Iterable[tuple[str, list[_JunitCase]]]) -> bytes:
    root, all_cases = Element("testsuites", name="driftwatch"), []
    for name, cases in suites:
        skipped = str(sum(case.outcome == "skipped" for case in cases))
        suite = SubElement(root, "testsuite", _totals(cases), name=printable(name), skipped=skipped)
        for case in cases:
            element = SubElement(suite, "testcase", classname=printable(name), name=printable(case.name))
            element.set("time", f"{case.seconds:.3f}")
            if case.outcome:
                SubElement(element, case.outcome, message=printable(case.message)).text = printable(case.text)
        all_cases += cases
    root.attrib |= _totals(all_cases)
    indent(root)
    written: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return written + b"\n"


def _totals(cases: Sequence[_JunitCase]) -> dict[str, str]:
    outcomes = Counter(case.outcome for case in cases)
    totals = {"tests": len(cases), "failures": outcomes["failure"], "errors": outcomes["error"]}
    return {name: str(total) for name, total in totals.items()} | {"time": f"{sum(case.seconds for case in cases):.3f}"}
