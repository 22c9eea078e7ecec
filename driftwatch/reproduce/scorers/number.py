"""The `number` scorer: the number that the reply marks as its answer, or else its last, equals the expected one."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from driftwatch.base.text import one_line
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.scorers import Grade, TextScorer, pass_or_fail
from driftwatch.reproduce.scorers.common.final_answer import AnswerMarker, final_answer
from driftwatch.reproduce.scorers.common.typography import normalize_text
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.scoring import NumberScoring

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

_LEAD_IN = re.compile(
    r"(?:[\s*_`\"'$€£¥₹≈~({\[]|\\[(\[]|\\approx|[A-Za-z] ?=|[A-Z]{2,3}\b|(?i:about|approximately|roughly|exactly))*+"
)
_UNIT = r"[*_`\"'$%°)\]}]*+(?: ?\\[)\]])?(?: ?[^\W\d][\w/]*+){0,2}[*_`\"']*+"
_ENDS_THERE = re.compile(rf"{_UNIT} *+(?:[.!;。](?!\d)|[(\n]|\Z|,? ?(?:because|since|as|not|which)\b|[-—] [A-Za-z])")
_LISTING = re.compile(r" [a-z ]++\.?\n[$]?\d[^=]*+=")  # The givens of a solution, one to a line.
_ANOTHER = re.compile(r"[*$]*+,? or [*$]*+(?=-?\d)")
_IRRATIONAL = re.compile(r"\\sqrt|\\pi\b|[√π]|\d!(?=[}$])|\\[dt]?frac|\d\^(?!\{?\\circ)")
_HEADING = re.compile(r"\*{0,2}\d{1,2}[.):] +\**[A-Za-z]")
_SENTENCE_END = re.compile(r"(?<!\b[A-Z][a-z])(?<!\bMrs)[.!?]\**(?: |$)|\n")
_REASON = re.compile(r"\([^()]*+\)|,? (?:because|since|not|rather than|instead of)\b.*")
_WORKING = re.compile(
    r"=|\b(?:so|therefore|thus|hence|gives|giving|makes|making|leaves|leaving)\b|\d ?[-+*×x/÷] ?\$?\d"
)
_AFTERTHOUGHT = re.compile(
    r"[\s*#>-]*+(?:\Z|\(|(?:check|verif|explanation|reason|note|why|let me know|to (?:check"
    r"|verify)|here's (?:how|why)))",
    re.IGNORECASE,
)
_SUM_IN_BRACKETS = re.compile(r"(?<=[a-z\d]) \(\$?\d[^()=\n]{0,60}? [+*×x] [^()=\n]{1,60}+\)\W{0,4}\Z")
_BOLD = re.compile(r"\*\*([$€£¥₹-]{0,2}\d[^*\n:]{0,40})\*\*(?!:)")
_ONE_AMOUNT = re.compile(r"\D*+(\d++(?:[.,'’ ]\d++)++)\D*+")
_PLAIN_AMOUNT = re.compile(r"(?:\d{1,3}(?:,\d\d)*(?:,\d{3})+|\d+)(?:\.\d+)?")
_SPREADSHEET_FORM = re.compile(r"#DIV/0!|[$€£¥]?\([$€£¥]?[\d.,]+\)|[\d.,]+-")  # An error, or a negative amount.


class Numeral(NamedTuple):
    value: Fraction
    """The value, not multiplied by `scale`."""
    start: int
    end: int
    scale: str | None = None
    """The word that follows the number, such as "million"."""
    in_name: bool = False
    """Whether the number is part of a name, as in CO2, GPT-4 and 3D."""


_UNCLEAR = Numeral(Fraction(0), 0, 0)  # A marked answer that is not one plain number.


def _normalize_numbers(text: str) -> str:
    """Rewrite numbers that are typeset in LaTeX or Unicode as they would be typed."""
    if text.isascii() and not any(mark in text for mark in "\\{^_~"):
        return text
    text = normalize_text(text)
    for typeset, typed in _TYPESET.items():
        text = text.replace(typeset, typed)
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return text


def _has_decimal_commas(text: str) -> bool:
    """Return whether the text's numbers use decimal commas, so that 2,125 is about two and 3.400 is thousands."""
    return bool(_DECIMAL_COMMA.search(text)) and not _DECIMAL_POINT.search(text)


def _find_numerals(typed: str, *, decimal_comma: bool = False) -> Iterator[Numeral]:
    for match in _NUMBER.finditer(typed):
        if len(match[0]) <= _MAX_LENGTH:
            before, scale = typed[max(0, match.start() - 5) : match.start()], _SCALE.match(typed, match.end())
            in_name = bool(_IN_A_NAME.search(before)) and not _BEFORE_AN_AMOUNT.search(before)
            in_name = in_name or bool(_NAME_ENDING.match(typed, match.end()))
            magnitude = _magnitude(match, decimal_comma)
            value = -magnitude if match["minus"] else magnitude
            yield Numeral(value, *match.span(), scale and scale[1].lower(), in_name)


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


class _NumberReader:
    def __init__(self, decimal_comma: bool) -> None:
        self._decimal_comma = decimal_comma

    def marked(self, marker: AnswerMarker) -> Numeral | None:
        content = marker.content.rpartition("=")[2] if marker.kind == "box" else marker.content
        if not (found := self._amounts(content)) or (_HEADING.match(content) and "\n" in content.strip()):
            return None
        first, is_first = found[0], bool(_LEAD_IN.fullmatch(content, 0, found[0].start))
        if is_first and _ANOTHER.match(content, first.end) and found[1:] and found[1].value != first.value:
            return _UNCLEAR
        if marker.kind == "box":
            return _UNCLEAR if _IRRATIONAL.search(f"{content[: first.start]}{content[first.end - 1 :]}}}") else first
        is_listing = marker.kind == "label" and _LISTING.match(content, first.end)
        if is_first and _ENDS_THERE.match(content, first.end) and not is_listing:
            return first
        if marker.kind == "hashes" and not is_first:
            return None
        # After a label, a whole solution may follow.
        sentence, *rest = _SENTENCE_END.split(content, maxsplit=1)
        is_all = _AFTERTHOUGHT.match("".join(rest))
        may_be_a_step = marker.kind == "label" or not is_first or _WORKING.search(sentence)
        if not is_all and marker.kind != "final" and may_be_a_step:
            return None
        sentence = _REASON.sub("", sentence)
        if "=" in sentence and (results := self._amounts(sentence.rpartition("=")[2])):
            return results[0]
        if is_first and not _WORKING.search(sentence):
            return first
        return self.unmarked(sentence) if marker.kind != "sentence" or is_first else None

    def unmarked(self, text: str) -> Numeral | None:
        """Return the last number, or the one in bold if the last line with numbers has exactly one."""
        text = _SUM_IN_BRACKETS.sub("", text)
        if not (found := self._amounts(text) or list(_find_numerals(text))):
            return None
        line = text[text.rfind("\n", 0, found[-1].start) + 1 :].partition("\n")[0]
        bold = [numeral for span in _BOLD.findall(line) for numeral in self._amounts(span)]
        return bold[0] if len(bold) == 1 and "=" not in line.rpartition("**")[2] else found[-1]

    def _amounts(self, text: str) -> list[Numeral]:
        return [numeral for numeral in _find_numerals(text, decimal_comma=self._decimal_comma) if not numeral.in_name]


def read_number(text: str, question: str = "") -> Numeral | None:
    text, question = _normalize_numbers(text), _normalize_numbers(question)
    reader = _NumberReader(_has_decimal_commas(f"{question}\n{text}"))
    found = final_answer(text, reader.marked, reader.unmarked, question)
    return None if found is _UNCLEAR else found


def _possible_values(number: Numeral, question: str) -> list[Fraction]:
    """Return the values that the number may mean. If the question is in millions, "5 million" may also mean 5."""
    if not number.scale:
        return [number.value]
    return [number.value * SCALES[number.scale], *([number.value] if number.scale in question.lower() else [])]


def _is_ambiguous(expected: str) -> bool:
    """Return whether the text is a spreadsheet's error, or an amount whose separators can be read in two ways."""
    amount = _ONE_AMOUNT.fullmatch(expected)
    return bool(_SPREADSHEET_FORM.fullmatch(expected) or (amount and not _PLAIN_AMOUNT.fullmatch(amount[1])))


def _number_text(number: Fraction) -> str:
    decimal = Decimal(number.numerator) / number.denominator
    return f"{decimal:f}" if decimal == number else str(number)


class NumberScorer(TextScorer[NumberScoring]):
    def required_columns(self) -> RequiredColumns:
        return RequiredColumns(expected="number", answers=frozenset(("solution",)))

    def check(self, item: Item) -> None:
        if read_number(item.expected) is None:
            raise ValueError(f"its answer '{one_line(item.expected, 40)}' holds no number. Write it in digits.")
        if _is_ambiguous(item.expected):
            raise ValueError(f"its answer '{one_line(item.expected, 40)}' is no plain number. Write it as in -1250.5.")

    def grade_text(self, item: Item, text: str) -> Grade:
        answer, right = read_number(text, item.input), read_number(item.expected)
        if answer is None or right is None:
            return pass_or_fail(False, detail="the reply gives no single number")
        values, tolerance = _possible_values(answer, item.input), Fraction(str(self.settings.tolerance))
        accepted = _possible_values(right, item.input)
        is_right = any(abs(value - wanted) <= tolerance for value in values for wanted in accepted)
        return pass_or_fail(is_right, _number_text(values[0]))


SCORER = NumberScorer
