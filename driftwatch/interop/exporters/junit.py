"""JUnit XML for CI dashboards: a case for each item of some runs, or for each part of each clause."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from driftwatch.base.text import printable
from driftwatch.interop.exporters.exported_run import Exported
from driftwatch.verdict.result import ClauseResult
from driftwatch.wording.phrases import STATUS_WORDS, verdict_sentence

_LONGEST_REPLY = 20_000


class _Case(NamedTuple):
    name: str
    outcome: Literal["failure", "error", "skipped"] | None = None
    message: str = ""
    text: str = ""
    seconds: float = 0.0


def runs_as_junit(runs: Sequence[Exported]) -> bytes:
    """An item that could not be measured or graded is an error, never a failure."""
    return _xml((f"{one.run.protocol} on {one.run.endpoint}", list(_items(one))) for one in runs)


def _items(exported: Exported) -> Iterator[_Case]:
    for number, (task, item) in enumerate(exported.items(), 1):
        status, attempts = item["status"], item["attempts"]
        shown = next((attempt for attempt in attempts if attempt["status"] == status), attempts[0])
        outcome: Literal["failure", "error"] = "failure" if status == "failed" else "error"
        seconds = sum(attempt["latency"] or 0 for attempt in attempts)
        name, told, text = task.id, shown["detail"], shown["output"]
        if text and len(text) > _LONGEST_REPLY:
            text = f"[...] {text[-_LONGEST_REPLY:]}"
        if exported.withheld:
            name, told, text = f"#{number}", None, None
        yield _Case(
            name, None if status == "passed" else outcome, told or status.replace("_", " "), text or "", seconds
        )


def clauses_as_junit(results: Sequence[ClauseResult]) -> bytes:
    """What is undecided or acknowledged is skipped."""
    return _xml((result.id, list(_parts(result))) for result in results)


def _parts(result: ClauseResult) -> Iterator[_Case]:
    outcome: Literal["failure", "skipped"] = "failure" if result.status == "breached" else "skipped"
    told = STATUS_WORDS[result.status]
    yield _Case("status", None if result.status == "met" else outcome, told, verdict_sentence(result))
    for finding in result.findings:
        name = finding.id.removeprefix(f"{result.id}/")
        yield _Case(name, "failure" if finding.needs_action else "skipped", finding.traits.title, finding.summary)
    if problems := [*(problem.message for problem in result.problems), *result.unchecked]:
        yield _Case("checked", "error", "Something could not be done", "\n".join(problems))


def _xml(suites: Iterable[tuple[str, list[_Case]]]) -> bytes:
    root, everything = Element("testsuites", name="driftwatch"), []
    for name, cases in suites:
        skipped = str(sum(case.outcome == "skipped" for case in cases))
        suite = SubElement(root, "testsuite", _totals(cases), name=printable(name), skipped=skipped)
        for case in cases:
            element = SubElement(suite, "testcase", classname=printable(name), name=printable(case.name))
            element.set("time", f"{case.seconds:.3f}")
            if case.outcome:
                SubElement(element, case.outcome, message=printable(case.message)).text = printable(case.text)
        everything += cases
    root.attrib |= _totals(everything)
    indent(root)
    written: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return written + b"\n"


def _totals(cases: Sequence[_Case]) -> dict[str, str]:
    outcomes = Counter(case.outcome for case in cases)
    totals = {"tests": len(cases), "failures": outcomes["failure"], "errors": outcomes["error"]}
    return {name: str(total) for name, total in totals.items()} | {"time": f"{sum(one.seconds for one in cases):.3f}"}
