"""The last number of a reply."""

import re
from collections import deque
from decimal import Decimal
from fractions import Fraction

from driftwatch.base.text import one_line
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.scorers.grade import Grade, TextScorer, verdict
from driftwatch.reproduce.suites.reading import Needs
from driftwatch.spec.scoring import NumberScoring

_LONGEST = 1000
_TYPESET = (("{,}", ","), ("\\,", ","), (",\\!", ","), ("\u202f", ","), ("\u2009", ","), ("\u2212", "-"), ("\\$", "$"))
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}")
_NUMBER = re.compile(
    r"""
    (?P<minus> (?<![\w)\]%-]) - [$€£¥]? )?    # in 16-3 the dash is no sign
    (?: (?<![\d./]) (?P<over>\d+) / (?P<under>0*[1-9]\d*) (?![\d/]|[.,]\d)
      | (?P<digits> (?: \d{1,3} (?:,\d{3})+ (?!\d) | \d+ ) (?:\.\d+)? | (?<![\w.]) \.\d+ )
        (?P<exponent> [eE] [-+]? \d{1,3} (?!\w) )?
    )""",
    re.VERBOSE | re.ASCII,
)


def last_number(text: str) -> Fraction | None:
    for typeset, plain in _TYPESET:
        text = text.replace(typeset, plain)
    found = deque(_NUMBER.finditer(_LATEX_FRACTION.sub(r"\1/\2", text)), maxlen=1)
    if not found or len((match := found[0])[0]) > _LONGEST:
        return None
    if match["over"]:
        number = Fraction(int(match["over"]), int(match["under"]))
    else:
        number = Fraction(Decimal(match["digits"].replace(",", "") + (match["exponent"] or "")))
    return -number if match["minus"] else number


def _spelled(number: Fraction) -> str:
    decimal = Decimal(number.numerator) / number.denominator
    return f"{decimal:f}" if decimal == number else str(number)


class Number(TextScorer[NumberScoring]):
    def needs(self) -> Needs:
        return Needs(expected="number", answers=frozenset(("solution",)))

    def check(self, item: Item) -> None:
        if last_number(item.expected) is None:
            raise ValueError(f"its answer '{one_line(item.expected, 40)}' holds no number. Write it in digits.")

    def grade_text(self, item: Item, text: str) -> Grade:
        answer, right = last_number(text), last_number(item.expected)
        if answer is None or right is None:
            return verdict(False, detail="the reply holds no number")
        return verdict(abs(answer - right) <= Fraction(str(self.settings.tolerance)), _spelled(answer))
