"""The `python_tests` scorer: the reply's code passes the item's tests in the sandbox."""

import re

from driftwatch.reproduce.items import Item
from driftwatch.reproduce.scorers.common import code_scorer
from driftwatch.reproduce.scorers.common.code_scorer import SOLUTION_COLUMNS, CodeScorer, entry_point, source_of
from driftwatch.reproduce.scorers.common.python_program import only_defines, preamble
from driftwatch.reproduce.suites.cells import as_text
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.scoring import PythonTestsScoring

_RUN_CASES = """
for _case in ({names},):
    import unittest as _unittest
    _result = _unittest.TestResult()
    _unittest.defaultTestLoader.loadTestsFromTestCase(_case).run(_result)
    assert _result.wasSuccessful(), (_result.failures + _result.errors)[0][1].strip().splitlines()[-1]
"""


def _uncalled(tests: str, definition: str) -> list[str]:
    """Return the names that the tests define, by the pattern `definition`, but never call."""
    names = re.findall(definition, tests, re.MULTILINE)
    return [name for name in names if not re.search(rf"^(?:if __name__.*\n\s+)?{name}\(", tests, re.MULTILINE)]


class PythonTestsScorer(CodeScorer[PythonTestsScoring]):
    def required_columns(self) -> RequiredColumns:
        settings = self.settings
        optional = {"entry_point": settings.entry_point} | ({"setup": settings.setup} if settings.setup else {})
        # In MBPP's layout `code` is the solution. Elsewhere it is often the code to be fixed.
        answers = SOLUTION_COLUMNS | {"code"} if settings.test == "test_list" else SOLUTION_COLUMNS
        return RequiredColumns(expected=None, hidden={"test": settings.test}, optional=optional, answers=answers)

    def check(self, item: Item) -> None:
        written, name = (item.hidden or {})["test"], entry_point(item)
        tests = source_of(written)
        if not re.search(r"assert|\braise\b", tests):
            raise ValueError("its tests assert nothing, so any program would pass. Add an assertion.")
        if name and not all(part.isidentifier() for part in name.removesuffix("()").replace("().", ".").split(".")):
            raise ValueError(f"its entry point '{name[:40]}' is not a Python name. Write the function's name.")
        if not name and _uncalled(tests, r"^def (check)\("):
            raise ValueError("its tests define check(), but it has no entry_point to call it with. Add that column.")
        if only_defines(self.tests(item)):
            raise ValueError("its tests are defined but never called, so any program would pass. Add the calls.")
        if self.settings.shown_tests and not isinstance(written, list):
            raise ValueError("its tests are not a list, so none can be shown. Remove scorer.shown_tests.")

    def tests(self, item: Item) -> str:
        """Return the item's tests, followed by a call of each test that they only define."""
        tests = re.sub(r"\bunittest\.main\([^()]*\)", "pass", source_of((item.hidden or {})["test"]))
        calls = [f"{name}()" for name in _uncalled(tests, r"^def (test\w*)\(\)")]
        if _uncalled(tests, r"^def (check)\("):
            calls += [code_scorer.EQUALITY_GUARD, f"check(_honest({entry_point(item)}))"]
        if cases := re.findall(r"^class (\w+)\((?:unittest\.)?TestCase\)", tests, re.MULTILINE):
            calls.append(_RUN_CASES.format(names=", ".join(cases)))
        # A `__main__` block of the tests runs; one of the reply, which is only a demonstration, does not.
        return "\n".join([re.sub(r"(?m)^if __name__ ?== ?(['\"])__main__\1", "if True", tests), *calls])

    def public_tests(self, item: Item) -> list[str]:
        if shown := self.settings.shown_tests:
            return list(map(as_text, (item.hidden or {})["test"][:shown]))
        return super().public_tests(item) if preamble(item.input, entry_point(item)) else []


SCORER = PythonTestsScorer
