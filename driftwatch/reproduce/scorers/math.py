"""The `math` scorer: mathematical equality by math-verify. Another release of that needs a new version here."""

import re
from collections.abc import Callable
from typing import NamedTuple

from driftwatch.base.errors import Unavailable
from driftwatch.base.text import one_line
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.scorers.common.checker_client import run_check
from driftwatch.reproduce.scorers.common.scorer import Grade, TextScorer, pass_or_fail
from driftwatch.reproduce.scorers.parsing.final_answer import AnswerMarker, final_answer
from driftwatch.reproduce.scorers.parsing.math_notation import contradicts, same_time
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.scoring import MathScoring

_BARE_ANSWER_LENGTH = 200
_MAX_LINE_LENGTH = 2000
_AFTER_SENTENCE = re.compile(r"(?<![ap]\.m)\. (?=[A-Z])")
_STEP = re.compile(r"=|\A\d+[.)] ")  # The first line of a solution.
_ONE_FORMULA = re.compile(r"\$[^$]++\$|\\\((?:(?!\\\)).)++\\\)")
_EMPTY_BOX = re.compile(r"\\boxed\{ ?\}")  # An echo of the prompt's instruction.


class MathScorer(TextScorer[MathScoring]):
    slow = True

    def required_columns(self) -> RequiredColumns:
        return RequiredColumns(answers=frozenset(("solution",)))

    def start(self, note: Callable[[str], None]) -> None:
        half = Item("half", "", "\\frac{1}{2}")
        for reply, right in (("$\\boxed{0.5}$", "passed"), ("$\\boxed{2}$", "failed")):
            if (grade := self.grade_text(half, reply)).status != right:
                raise Unavailable(f"math-verify does not work ({grade.detail})", fix="Reinstall driftwatch.")

    def grade_text(self, item: Item, text: str) -> Grade:
        answer = _answer_in(_EMPTY_BOX.sub("", text).strip(), item.input)
        expected = _answer_in(item.expected).written if "\\boxed" in item.expected else item.expected
        if (is_same := same_time(expected, answer.written, item.input)) is not None:
            return pass_or_fail(is_same, one_line(answer.written, 200) or None)
        result = run_check("math", item.expected, answer.marked_up)
        if isinstance(result, Grade):
            return result
        if result["passed"] and contradicts(expected, answer.written, item.input):
            return pass_or_fail(False, one_line(answer.written, 200))
        return pass_or_fail(result["passed"], result["answer"] and one_line(result["answer"], 200))


class _Answer(NamedTuple):
    written: str
    """The answer as it is written, or the line that holds it."""
    marked_up: str
    """The text in which math-verify is to find it."""


def _answer_in(text: str, question: str = "") -> _Answer:
    """Find the final answer, and put it between delimiters if it has none: math-verify reads LaTeX only there."""

    def marked(marker: AnswerMarker) -> _Answer | None:
        if marker.kind == "box":  # With the boxes before it, since several may make up one answer.
            return _Answer(marker.content, f"{marker.text[: marker.start]}\\boxed{{{marker.content}}}")
        line = _AFTER_SENTENCE.split(marker.content.partition("\n")[0])[0].strip("* ").removesuffix(".").rstrip("*")
        if "\\boxed" in marker.text:  # Beside a box, other markers are steps or remarks.
            return None
        if "\n" in marker.content.strip() and _STEP.search(line) and marker.kind != "final":
            return None
        if _is_bare(line):
            return _Answer(line, f"\\boxed{{{line}}}")
        return _Answer(line, f"The final answer is {line}.") if _ONE_FORMULA.fullmatch(line) else None

    def unmarked(part: str) -> _Answer | None:
        bare = part.strip("* \n").removesuffix(".").rstrip("*")
        if _is_bare(bare):
            return _Answer(bare, bare if "\\boxed" in bare else f"\\boxed{{{bare}}}")
        lines = [line for line in part.splitlines() if re.search(r"[\d$]", line)]
        return _Answer(lines[-1][-_MAX_LINE_LENGTH:], part) if lines else None

    return final_answer(text, marked, unmarked, question) or _Answer("", text)


def _is_bare(text: str) -> bool:
    is_delimited = any(marker in text.replace("\\$", "") for marker in ("$", "\\(", "\\["))
    is_prose = any(word.strip(".,:").isalpha() and len(word) > 1 for word in text.split())
    return 0 < len(text) <= _BARE_ANSWER_LENGTH and "\n" not in text and not is_delimited and not is_prose


SCORER = MathScorer
