"""Mathematical equality, by math-verify. Its release is pinned: another one is another version of this scorer."""

from collections.abc import Callable

from driftwatch.base.errors import Unavailable
from driftwatch.base.text import one_line
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.scorers.apart import check_apart
from driftwatch.reproduce.scorers.grade import Grade, TextScorer, verdict
from driftwatch.reproduce.suites.reading import Needs
from driftwatch.spec.scoring import MathScoring

_BARE_ANSWER_LENGTH = 200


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
    """math-verify reads LaTeX only between delimiters, which a reply that is nothing but the answer lacks."""
    is_delimited = any(mark in text.replace("\\$", "") for mark in ("$", "\\boxed", "\\(", "\\["))
    is_prose = any(word.strip(".,:").isalpha() and len(word) > 1 for word in text.split())
    is_bare = 0 < len(text) <= _BARE_ANSWER_LENGTH and "\n" not in text and not is_delimited and not is_prose
    return f"\\boxed{{{text.removesuffix('.')}}}" if is_bare else text
