"""Finds the numbers in a text, in the forms that models type and typeset them."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from driftwatch.reproduce.scorers.parsing.typography import normalize_text

SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}

_MAX_LENGTH = 1000
_TYPESET = {"\\text{,}": ",", "{,}": ",", "{.}": ".", ",\\!": ",", "\\$": "$", "\\%": "%", "\u2044": "/"}
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_REWRITES: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"(?![0-9])\d", lambda digit: str(int(digit[0]))),
    (r"[¼-¾⅐-⅞]", lambda sign: " " + unicodedata.normalize("NFKC", sign[0]).replace("\u2044", "/")),
    (r"(?<=\d)⁻?[⁰¹²³⁴-⁹]+", lambda power: f"^{{{power[0].translate(_SUPERSCRIPTS)}}}"),
    (r"\\[ ,;:]|(?<=\d)~|\\(?:thinspace|q?quad) ?", " "),
    (r"\\(?:textbf|mathbf)\{([^{}]{0,200})\}", r"**\1**"),
    (r"\\(?:text|textrm|mathrm|mbox|num)\{([^{}]{0,200})\}", r"\1"),
    (r"(?<=\d)(?=\\[dt]?frac)", " "),
    (r"\\[dt]?frac(?:\{(-?\d+)\}|(\d))(?:\{(\d+)\}|(\d))", r"\1\2/\3\4"),
    (r"(?<=\d) ?(?:\\times|\\cdot|[×x*·]) ?10\^(?:\{(-?\d{1,3})\}|(-?\d{1,3}))", r"e\1\2"),
    (r"(?<=[A-Za-z}$])[\^_](?:\{-?\d{1,2}\}|-?\d{1,2}\b)", ""),  # The 2 of cm^2 is part of a unit.
    (r"(\\[a-zA-Z]++)(?=[\d-])", r"\1 "),
)
_NUMBER = re.compile(
    r"""
    (?P<minus> (?<![\w)\]%-]) - [$€£¥]? )?    # in 16-3 the dash is no sign
    (?: (?<![\d./]) (?: (?P<whole>\d+) [ ]{1,2} )? (?P<over>\d+) / (?P<under>0*[1-9]\d*) (?![\d/]|[.,]\d)
      | (?<![\d.:]) (?P<hours>\d\d?) : (?P<minutes>[0-5]\d) (?!\d|[.,:]\d)
      | (?<![\d.]) (?P<base>\d{1,4}) \^ (?P<power> \{-?\d{1,3}\} | -?\d{1,3} (?!\d|\.\d) )
      | (?: (?P<continental> (?<!\d[.,]) (?: [1-9]\d{0,2} (?:[. ]\d{3})++ ,\d++ | [1-9]\d{0,2} (?:\.\d{3}){2,}+
                                           | \d++ , (?:\d\d?|\d{4,}+) | 0,\d++ ) (?![.,]?\d) )
          | (?P<digits> (?: (?: \d{1,3} (?:,\d{3})+ | \d{1,2} (?:,\d\d){1,4} ,\d{3} ) (?!\d)
                          | (?<![\d.,]) [1-9]\d{0,2} (?:[ '_]\d{3}(?!\d|-[a-z]|/\d))++
                          | \d+ ) (?:\.\d+)?
                      | (?<![\w.]) \.\d+ ) )
        (?P<exponent> [eE] [-+]? \d{1,3} (?!\w) )?
    )""",
    re.VERBOSE | re.ASCII,
)
_IN_A_NAME = re.compile(r"(?:[A-Za-z]|[A-Z]{2}-)\Z")
_NAME_ENDING = re.compile(r"D\b")
_BEFORE_AN_AMOUNT = re.compile(r"(?<![A-Za-z])(?:USD|EUR|GBP|CHF|INR|JPY|Rs|RM|Rp|x)-?\Z")
_SCALE = re.compile(rf"\*{{0,2}} ?({'|'.join(SCALES)})\b", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"(?<![\d.,(\[])(?:\d++,\d\d?|\d{1,3}(?:\.\d{3})++,\d++)(?![.,]?\d)")
_DECIMAL_POINT = re.compile(r"\d\.(?:\d\d?|\d{4,}+)(?![.,]?\d)")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


class Numeral(NamedTuple):
    value: Fraction
    """The value, not multiplied by `scale`."""
    start: int
    end: int
    scale: str | None = None
    """The word that follows the number, such as "million"."""
    in_name: bool = False
    """Whether the number is part of a name, as in CO2, GPT-4 and 3D."""


def normalize_numbers(text: str) -> str:
    """Rewrite numbers that are typeset in LaTeX or Unicode as they would be typed."""
    if text.isascii() and not any(mark in text for mark in "\\{^_~"):
        return text
    text = normalize_text(text)
    for typeset, typed in _TYPESET.items():
        text = text.replace(typeset, typed)
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return text


def has_decimal_commas(text: str) -> bool:
    """Return whether the text's numbers use decimal commas, so that 2,125 is about two and 3.400 is thousands."""
    return bool(_DECIMAL_COMMA.search(text)) and not _DECIMAL_POINT.search(text)


def find_numerals(typed: str, *, decimal_comma: bool = False) -> Iterator[Numeral]:
    for match in _NUMBER.finditer(typed):
        if len(match[0]) <= _MAX_LENGTH:
            before, scale = typed[max(0, match.start() - 5) : match.start()], _SCALE.match(typed, match.end())
            in_name = bool(_IN_A_NAME.search(before)) and not _BEFORE_AN_AMOUNT.search(before)
            in_name = in_name or bool(_NAME_ENDING.match(typed, match.end()))
            magnitude = _magnitude(match, decimal_comma)
            yield Numeral(
                -magnitude if match["minus"] else magnitude, *match.span(), scale and scale[1].lower(), in_name
            )


def _magnitude(match: re.Match[str], decimal_comma: bool) -> Fraction:
    if match["over"]:
        part = Fraction(int(match["over"]), int(match["under"]))
        return part + int(match["whole"] or 0) if part < 1 else part  # 2 7/2 is two numbers, where 1 1/2 is one.
    if match["hours"]:
        return int(match["hours"]) + Fraction(int(match["minutes"]), 60)
    if match["base"]:
        return Fraction(base) ** int(match["power"].strip("{}")) if (base := int(match["base"])) else Fraction(0)
    digits = match["continental"] or match["digits"]
    if match["continental"] or (decimal_comma and _AMBIGUOUS.fullmatch(digits)):
        digits = digits.replace(".", "").replace(",", ".")
    return Fraction(Decimal(re.sub("[ ,'_]", "", digits) + (match["exponent"] or "")))
