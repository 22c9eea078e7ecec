"""The last number of a reply."""

import re
import unicodedata
from collections import deque
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from driftwatch.base.text import one_line
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.scorers.grade import Grade, TextScorer, verdict
from driftwatch.reproduce.suites.reading import Needs
from driftwatch.spec.scoring import NumberScoring

_LONGEST = 1000
_TYPESET = {"{,}": ",", ",\\!": ",", "\\,": "\u2009", "\\$": "$", "\u2212": "-", "\u2011": "-", "\u2044": "/"}
_PLAINER: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"(?![0-9])\d", lambda digit: str(int(digit[0]))),
    (r"[¼-¾⅐-⅞]", lambda sign: " " + unicodedata.normalize("NFKC", sign[0]).replace("\u2044", "/")),
    (r"(?<=\d)[\u2009\u202f\u00a0](?=\d{3}(?!\d))", ","),
    (r"(?<![^\s(=$*{:])\u2013(?=[$€£¥]?\d)", "-"),
    (r"(?<=\d)(?=\\[dt]?frac)", " "),
    (r"\\[dt]?frac(?:\{(-?\d+)\}|(\d))(?:\{(\d+)\}|(\d))", r"\1\2/\3\4"),
    (r"(?<=\d) ?(?:\\times|\\cdot|[×x*]) ?10\^(?:\{(-?\d{1,3})\}|(-?\d{1,3}))", r"e\1\2"),
    (r"(?<=[A-Za-z}$])\^(?:\{-?\d\}|-?\d\b)", ""),  # The 2 of cm^2 is part of a unit.
)
_NUMBER = re.compile(
    r"""
    (?P<minus> (?<![\w)\]%-]) - [$€£¥]? )?    # in 16-3 the dash is no sign
    (?: (?<![\d./]) (?: (?P<whole>\d+) [ ]{1,2} )? (?P<over>\d+) / (?P<under>0*[1-9]\d*) (?![\d/]|[.,]\d)
      | (?P<digits> (?: (?: \d{1,3} (?:,\d{3})+ | \d{1,2} (?:,\d\d){1,4} ,\d{3} ) (?!\d) | \d+ ) (?:\.\d+)?
                  | (?<![\w.]) \.\d+ )
        (?P<exponent> [eE] [-+]? \d{1,3} (?!\w) )?
    )""",
    re.VERBOSE | re.ASCII,
)
_ONE_AMOUNT = re.compile(r"\D*+(\d++(?:[.,'’ ]\d++)++)\D*+")
_SPREADSHEET_FORM = re.compile(r"#DIV/0!|[$€£¥]?\([$€£¥]?[\d.,]+\)|[\d.,]+-")  # An error, or a negative amount.


def last_number(text: str) -> Fraction | None:
    found = deque(_NUMBER.finditer(_plain(text)), maxlen=1)
    if not found or len((match := found[0])[0]) > _LONGEST:
        return None
    if match["over"]:
        number = Fraction(int(match["over"]), int(match["under"]))
        if match["whole"] and number >= 1:  # Two numbers, where 1 1/2 is one.
            return number
        number += int(match["whole"] or 0)
    else:
        number = Fraction(Decimal(match["digits"].replace(",", "") + (match["exponent"] or "")))
    return -number if match["minus"] else number


def _plain(text: str) -> str:
    """With typeset numbers as they would be typed."""
    if text.isascii() and not any(mark in text for mark in "\\{^"):
        return text
    for typeset, typed in _TYPESET.items():
        text = text.replace(typeset, typed)
    for pattern, replacement in _PLAINER:
        text = re.sub(pattern, replacement, text)
    return text


def _is_unclear(expected: str) -> bool:
    """Whether it is a spreadsheet's error, or one amount of which `last_number` would read only a part."""
    amount = _ONE_AMOUNT.fullmatch(expected)
    return bool(_SPREADSHEET_FORM.fullmatch(expected) or (amount and len(_NUMBER.findall(_plain(amount[1]))) > 1))


def _spelled(number: Fraction) -> str:
    decimal = Decimal(number.numerator) / number.denominator
    return f"{decimal:f}" if decimal == number else str(number)


class Number(TextScorer[NumberScoring]):
    def needs(self) -> Needs:
        return Needs(expected="number", answers=frozenset(("solution",)))

    def check(self, item: Item) -> None:
        if last_number(item.expected) is None:
            raise ValueError(f"its answer '{one_line(item.expected, 40)}' holds no number. Write it in digits.")
        if _is_unclear(item.expected):
            raise ValueError(f"its answer '{one_line(item.expected, 40)}' is no plain number. Write it as in -1250.5.")

    def grade_text(self, item: Item, text: str) -> Grade:
        answer, right = last_number(text), last_number(item.expected)
        if answer is None or right is None:
            return verdict(False, detail="the reply holds no number")
        return verdict(abs(answer - right) <= Fraction(str(self.settings.tolerance)), _spelled(answer))
