"""The `number` scorer: the number that the reply marks as its answer, or else its last, equals the expected one."""

import re
from decimal import Decimal
from fractions import Fraction

from driftwatch.base.text import one_line
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.scorers.common.scorer import Grade, TextScorer, pass_or_fail
from driftwatch.reproduce.scorers.parsing.final_answer import AnswerMarker, final_answer
from driftwatch.reproduce.scorers.parsing.number_formats import (
    SCALES,
    Numeral,
    find_numerals,
    has_decimal_commas,
    normalize_numbers,
)
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.scoring import NumberScoring

_UNCLEAR = Numeral(Fraction(0), 0, 0)  # A marked answer that is not one plain number.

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
        if (
            not is_all
            and marker.kind != "final"
            and (marker.kind == "label" or not is_first or _WORKING.search(sentence))
        ):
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
        if not (found := self._amounts(text) or list(find_numerals(text))):
            return None
        line = text[text.rfind("\n", 0, found[-1].start) + 1 :].partition("\n")[0]
        bold = [numeral for span in _BOLD.findall(line) for numeral in self._amounts(span)]
        return bold[0] if len(bold) == 1 and "=" not in line.rpartition("**")[2] else found[-1]

    def _amounts(self, text: str) -> list[Numeral]:
        return [numeral for numeral in find_numerals(text, decimal_comma=self._decimal_comma) if not numeral.in_name]


def read_number(text: str, question: str = "") -> Numeral | None:
    text, question = normalize_numbers(text), normalize_numbers(question)
    reader = _NumberReader(has_decimal_commas(f"{question}\n{text}"))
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
        is_right = any(
            abs(value - wanted) <= tolerance for value in values for wanted in _possible_values(right, item.input)
        )
        return pass_or_fail(is_right, _number_text(values[0]))


SCORER = NumberScorer
