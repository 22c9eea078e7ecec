"""Defines the base class of the scorers that run the reply's code in the sandbox."""

import doctest
import re
from collections.abc import Iterator
from typing import TypeVar

from driftwatch.base.files import sha256
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.messages import Reply
from driftwatch.reproduce.sandbox import Note, Program, ProgramResult, Sandbox, open_sandbox
from driftwatch.reproduce.scorers import Grade, TextScorer, grader_error, pass_or_fail
from driftwatch.reproduce.scorers.common.patterns import PatternTimeout, extract
from driftwatch.reproduce.scorers.common.python_program import assemble
from driftwatch.reproduce.suites.cells import as_text
from driftwatch.spec.scoring import CodeScoring

SettingsT = TypeVar("SettingsT", bound=CodeScoring)

SOLUTION_COLUMNS = frozenset(("canonical_solution", "solution", "base_input", "plus_input"))

# A result that claims to equal anything would pass every `==`.
EQUALITY_GUARD = """
def _honest(function):
    def call(*arguments, **named):
        result = function(*arguments, **named)
        assert (result == object()) is not True, "the result claims to equal anything"
        return result
    return call
"""
_NO_TEST = "pass"


class CodeScorer(TextScorer[SettingsT]):
    slow = True
    _sandbox: Sandbox

    def start(self, note: Note, sandbox: str | None) -> None:
        self._sandbox = open_sandbox(note, sandbox)
        self.sandbox = self._sandbox.name

    def tests(self, item: Item) -> str:
        raise NotImplementedError

    def public_tests(self, item: Item) -> list[str]:
        """Return the tests that the model can see: the examples in the prompt's docstrings, as assertions."""
        docstrings = re.findall(r"(\"{3}|'{3})(.*?)\1", item.input, re.DOTALL)
        try:
            examples = [example for _, text in docstrings for example in doctest.DocTestParser().get_examples(text)]
        except ValueError:
            return []
        return [
            f"assert ({example.source.strip()}\n)"
            + (f" == ({example.want.strip()}\n)" if example.want.strip() else " is not False")
            for example in examples
        ]

    def grade_text(self, item: Item, text: str) -> Grade:
        if not text.strip():
            return pass_or_fail(False, detail="the reply is empty")
        parts = self._parts(item, text)
        result = self._run(parts, self.tests(item))
        if result.kind in ("error", "starved"):
            return grader_error(result.detail or "")
        # In a majority vote, replies with the same program count as the same answer.
        name = sha256(parts[-1].strip().encode(errors="replace"))[:12]
        return pass_or_fail(result.kind == "passed", f"program {name}", result.detail)

    def visible_score(self, item: Item, reply: Reply) -> float:
        results = [result.kind == "passed" for _, result in self._run_visible_tests(item, reply)]
        return sum(results) / len(results) if results else 0.0

    def visible_error(self, item: Item, reply: Reply) -> str | None:
        for test, result in self._run_visible_tests(item, reply):
            if result.kind != "passed":
                return result.detail if test == _NO_TEST else f"{test}\n{result.detail}"
        return None

    def _run_visible_tests(self, item: Item, reply: Reply) -> Iterator[tuple[str, ProgramResult]]:
        """Yield each public test with its result, unless starved. Without public tests, only load the program."""
        try:
            text = extract(self.patterns, reply.text)
        except PatternTimeout:
            return
        if text and text.strip():
            parts = self._parts(item, text)
            results = ((test, self._run(parts, test)) for test in self.public_tests(item) or [_NO_TEST])
            yield from ((test, result) for test, result in results if result.kind != "starved")

    def _parts(self, item: Item, text: str) -> tuple[str, ...]:
        parts = assemble(item.input, text, entry_point(item))
        setup = source_of((item.hidden or {}).get("setup"))
        return (setup, *parts) if setup else parts

    def _run(self, parts: tuple[str, ...], tests: str) -> ProgramResult:
        return self._sandbox.run(Program(parts, tests, self.settings.timeout, self.settings.memory_mb))


def entry_point(item: Item) -> str | None:
    return as_text((item.hidden or {}).get("entry_point")).strip() or None


def source_of(cell: object) -> str:
    return "\n".join(map(as_text, cell)) if isinstance(cell, list) else as_text(cell)
