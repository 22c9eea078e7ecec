"""Scorers that run the reply's code, in the sandbox."""

import doctest
import re
from collections.abc import Iterator
from typing import TypeVar

from driftwatch.base.files import sha256
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.messages import Reply
from driftwatch.reproduce.sandbox import Note, Program, ProgramResult, Sandbox, open_sandbox
from driftwatch.reproduce.scorers.code import assemble, preamble
from driftwatch.reproduce.scorers.definitions import only_defines
from driftwatch.reproduce.scorers.grade import Grade, TextScorer, grader_error, verdict
from driftwatch.reproduce.scorers.patterns import TooSlow, extract
from driftwatch.reproduce.suites.cells import as_text
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.scoring import EvalPlusScoring, PythonTestsScoring

SettingsT = TypeVar("SettingsT", bound=PythonTestsScoring | EvalPlusScoring)

SOLUTIONS = frozenset(("canonical_solution", "solution", "base_input", "plus_input"))

# A result that claims to equal anything would pass every `==`.
HONEST = """
def _honest(function):
    def call(*arguments, **named):
        result = function(*arguments, **named)
        assert (result == object()) is not True, "the result claims to equal anything"
        return result
    return call
"""
_NO_TEST = "pass"
_RUN_CASES = """
for _case in ({names},):
    import unittest as _unittest
    _result = _unittest.TestResult()
    _unittest.defaultTestLoader.loadTestsFromTestCase(_case).run(_result)
    assert _result.wasSuccessful(), (_result.failures + _result.errors)[0][1].strip().splitlines()[-1]
"""


class CodeScorer(TextScorer[SettingsT]):
    slow = True
    _sandbox: Sandbox

    def start(self, note: Note) -> None:
        self._sandbox = open_sandbox(note, self.pinned_sandbox)
        self.sandbox = self._sandbox.name

    def tests(self, item: Item) -> str:
        raise NotImplementedError

    def public_tests(self, item: Item) -> list[str]:
        """The examples in the prompt's docstrings, as assertions."""
        docstrings = re.findall(r"(\"{3}|'{3})(.*?)\1", item.input, re.DOTALL)
        try:
            examples = [one for _, text in docstrings for one in doctest.DocTestParser().get_examples(text)]
        except ValueError:
            return []
        return [
            f"assert ({one.source.strip()}\n)"
            + (f" == ({one.want.strip()}\n)" if one.want.strip() else " is not False")
            for one in examples
        ]

    def grade_text(self, item: Item, text: str) -> Grade:
        if not text.strip():
            return verdict(False, detail="the reply is empty")
        parts = self._parts(item, text)
        outcome = self._run(parts, self.tests(item))
        if outcome.kind in ("error", "starved"):
            return grader_error(outcome.detail or "")
        # Replies vote alike in a majority when their programs are the same.
        name = sha256(parts[-1].strip().encode(errors="replace"))[:12]
        return verdict(outcome.kind == "passed", f"program {name}", outcome.detail)

    def visible(self, item: Item, reply: Reply) -> float:
        outcomes = [outcome.kind == "passed" for _, outcome in self._shown(item, reply)]
        return sum(outcomes) / len(outcomes) if outcomes else 0.0

    def visible_error(self, item: Item, reply: Reply) -> str | None:
        for test, outcome in self._shown(item, reply):
            if outcome.kind != "passed":
                return outcome.detail if test == _NO_TEST else f"{test}\n{outcome.detail}"
        return None

    def _shown(self, item: Item, reply: Reply) -> Iterator[tuple[str, ProgramResult]]:
        """Each public test that got its time, with its outcome. Without any, the program is only loaded."""
        try:
            text = extract(self.patterns, reply.text)
        except TooSlow:
            return
        if text and text.strip():
            parts = self._parts(item, text)
            outcomes = ((test, self._run(parts, test)) for test in self.public_tests(item) or [_NO_TEST])
            yield from ((test, outcome) for test, outcome in outcomes if outcome.kind != "starved")

    def _parts(self, item: Item, text: str) -> tuple[str, ...]:
        parts = assemble(item.input, text, entry_point(item))
        setup = _source((item.hidden or {}).get("setup"))
        return (setup, *parts) if setup else parts

    def _run(self, parts: tuple[str, ...], tests: str) -> ProgramResult:
        return self._sandbox.run(Program(parts, tests, self.settings.timeout, self.settings.memory_mb))


def entry_point(item: Item) -> str | None:
    return as_text((item.hidden or {}).get("entry_point")).strip() or None


def _source(cell: object) -> str:
    return "\n".join(map(as_text, cell)) if isinstance(cell, list) else as_text(cell)


def _uncalled(tests: str, definition: str) -> list[str]:
    """The names that the tests define in this way, but do not call themselves."""
    names = re.findall(definition, tests, re.MULTILINE)
    return [name for name in names if not re.search(rf"^(?:if __name__.*\n\s+)?{name}\(", tests, re.MULTILINE)]


class PythonTestsScorer(CodeScorer[PythonTestsScoring]):
    def needs(self) -> RequiredColumns:
        settings = self.settings
        optional = {"entry_point": settings.entry_point} | ({"setup": settings.setup} if settings.setup else {})
        # In MBPP's layout `code` is the solution. Elsewhere it is often the code to be mended.
        answers = SOLUTIONS | {"code"} if settings.test == "test_list" else SOLUTIONS
        return RequiredColumns(expected=None, hidden={"test": settings.test}, optional=optional, answers=answers)

    def check(self, item: Item) -> None:
        written, name = (item.hidden or {})["test"], entry_point(item)
        tests = _source(written)
        if not re.search(r"assert|\braise\b", tests):
            raise ValueError("its tests assert nothing, so any program would pass. Add an assertion.")
        if name and not all(part.isidentifier() for part in name.removesuffix("()").replace("().", ".").split(".")):
            raise ValueError(f"its entry point '{name[:40]}' is no Python name. Write the function's name.")
        if not name and _uncalled(tests, r"^def (check)\("):
            raise ValueError("its tests define check(), but it has no entry_point to call it with. Add that column.")
        if only_defines(self.tests(item)):
            raise ValueError("its tests are defined but never called, so any program would pass. Add the calls.")
        if self.settings.shown_tests and not isinstance(written, list):
            raise ValueError("its tests are no list, so none can be shown. Remove scorer.shown_tests.")

    def tests(self, item: Item) -> str:
        """The column, followed by a call of each test that it only defines."""
        tests = re.sub(r"\bunittest\.main\([^()]*\)", "pass", _source((item.hidden or {})["test"]))
        calls = [f"{name}()" for name in _uncalled(tests, r"^def (test\w*)\(\)")]
        if _uncalled(tests, r"^def (check)\("):
            calls += [HONEST, f"check(_honest({entry_point(item)}))"]
        if cases := re.findall(r"^class (\w+)\((?:unittest\.)?TestCase\)", tests, re.MULTILINE):
            calls.append(_RUN_CASES.format(names=", ".join(cases)))
        # A `__main__` block of the tests runs; one of the reply, which is only a demonstration, does not.
        return "\n".join([re.sub(r"(?m)^if __name__ ?== ?(['\"])__main__\1", "if True", tests), *calls])

    def public_tests(self, item: Item) -> list[str]:
        if shown := self.settings.shown_tests:
            return list(map(as_text, (item.hidden or {})["test"][:shown]))
        return super().public_tests(item) if preamble(item.input, entry_point(item)) else []
