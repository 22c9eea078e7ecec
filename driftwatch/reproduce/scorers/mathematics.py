"""Mathematical equality, by math-verify. Its release is pinned: another one is another version of this scorer."""

import re
from collections.abc import Callable

from driftwatch.base.errors import Unavailable
from driftwatch.base.text import one_line
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.scorers.apart import check_apart
from driftwatch.reproduce.scorers.grade import Grade, TextScorer, verdict
from driftwatch.reproduce.suites.reading import Needs
from driftwatch.spec.scoring import MathScoring

_BARE_ANSWER_LENGTH = 200
_ANNOUNCED = re.compile(r"\banswer\*{0,2}(?: is\b:?|:)", re.IGNORECASE)
_EMPTY_BOX = re.compile(r"\\boxed\{ ?\}")  # An echo of the prompt's instruction.


class Math(TextScorer[MathScoring]):
    slow = True

    def needs(self) -> Needs:
        return Needs(answers=frozenset(("solution",)))

    def start(self, note: Callable[[str], None]) -> None:
        half = Item("half", "", "\\frac{1}{2}")
        for reply, right in (("$\\boxed{0.5}$", "passed"), ("$\\boxed{2}$", "failed")):
            if (grade := self.grade_text(half, reply)).status != right:
                raise Unavailable(f"math-verify does not work ({grade.detail})", fix="Reinstall driftwatch.")

    def grade_text(self, item: Item, text: str) -> Grade:
        result = check_apart("math", item.expected, _marked_up(text.strip()))
        if isinstance(result, Grade):
            return result
        return verdict(result["passed"], result["answer"] and one_line(result["answer"], 200))


def _marked_up(text: str) -> str:
    """math-verify reads LaTeX only between delimiters, which an answer that stands by itself often lacks."""
    text = _EMPTY_BOX.sub("", text)
    if "\\boxed" in text:
        return text
    announced = _ANNOUNCED.split(text)[-1].strip("* \n").removesuffix(".").rstrip("*")
    return f"\\boxed{{{announced}}}" if _is_bare(announced) else text


def _is_bare(text: str) -> bool:
    is_delimited = any(mark in text.replace("\\$", "") for mark in ("$", "\\(", "\\["))
    is_prose = any(word.strip(".,:").isalpha() and len(word) > 1 for word in text.split())
    return 0 < len(text) <= _BARE_ANSWER_LENGTH and "\n" not in text and not is_delimited and not is_prose
