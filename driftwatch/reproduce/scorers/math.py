"""The `math` scorer: mathematical equality by math-verify. Another release of that needs a new version here."""

import re
from collections.abc import Callable
from fractions import Fraction
from math import gcd
from typing import NamedTuple

from driftwatch.base.errors import Unavailable
from driftwatch.base.text import one_line
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.scorers import Grade, TextScorer, pass_or_fail
from driftwatch.reproduce.scorers.common.checker_client import run_check
from driftwatch.reproduce.scorers.common.final_answer import AnswerMarker, final_answer
from driftwatch.reproduce.scorers.common.typography import normalize_text
from driftwatch.reproduce.scorers.number import SCALES
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.scoring import MathScoring

_BARE_ANSWER_LENGTH = 200
_MAX_LINE_LENGTH = 2000
_AFTER_SENTENCE = re.compile(r"(?<![ap]\.m)\. (?=[A-Z])")
_STEP = re.compile(r"=|\A\d+[.)] ")  # The first line of a solution.
_ONE_FORMULA = re.compile(r"\$[^$]++\$|\\\((?:(?!\\\)).)++\\\)")
_EMPTY_BOX = re.compile(r"\\boxed\{ ?\}")  # An echo of the prompt's instruction.

# math-verify drops these, or mistakes them for arithmetic: times, dates, long ratios, bases, units and words.
_TEXT = re.compile(r"\\(?:text(?:bf|rm|it|normal)?|math(?:rm|bf)|mbox|operatorname) ?\{([^{}]*+)\}")
_SPACING = re.compile(r"\\[ ,;:!]|\\q?quad|\\left|\\right|\\?[$]|\\[()\[\]]|[~*]")
_CLOCK = re.compile(r"(?<![\d:.])([01]?\d|2[0-4]) ?: ?([0-5]\d)(?::([0-5]\d))?(?![\d:])(?: ?([ap])\.? ?m\b\.?)?")
_HOUR = re.compile(r"(?<![\d:.])(1[0-2]|0?[1-9])()() ?([ap])\.? ?m\b\.?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4}")
_LONG_RATIO = re.compile(r"\d{1,30}(?: ?: ?\d{1,30}){2,}")
_BASE = re.compile(r"(?<![\w.])\(?\d(?:[\da-f]*\d)?\)?(?: ?_ ?\{? ?\(?| \(?(?:in )?base[ -]?)(\d{1,3}|[a-z]{3,})")
_BASES = {"two": "2", "three": "3", "four": "4", "five": "5", "six": "6", "seven": "7", "eight": "8", "nine": "9"}
_BASES |= {"ten": "10", "twelve": "12", "sixteen": "16"}
_SPELLINGS = (
    "mm millimeter millimetre, cm centimeter centimetre, m meter metre, km kilometer kilometre, in inch inches",
    "ft foot feet, yd yard, mi mile, mg milligram, g gram, kg kilogram, lb pound, oz ounce, ton tonne",
    "ml milliliter millilitre, l liter litre, gal gallon, ms millisecond, s sec second, min minute, h hr hour",
    "day, week, month, year yr, dollar usd, cent, euro eur, degree deg, rad radian, mph, kph",
    "j joule, kj kilojoule, w watt, kw kilowatt, kwh, v volt, cal calorie, kcal, hz hertz, khz, celsius, fahrenheit",
    "north, south, east, west, left, right, up, down, clockwise, counterclockwise anticlockwise, bc bce, ad ce",
)
_UNITS = {word: group.split()[0] for line in _SPELLINGS for group in line.split(",") for word in group.split()}
_RATES = {"mph": "mi/h", "kph": "km/h"}
_POWERS = {"square": "2", "sq": "2", "cubic": "3"}
_QUANTITY = re.compile(
    r"(?P<size>(?<![\d.])[\d.]++|\}) ?(?:(?P<word>square|sq|cubic)\.? )?(?P<unit>[a-z]++)(?: ?\^ ?\{?(?P<power>\d))?"
    r"(?:(?: ?/ ?| per )(?P<per>[a-z]++))?"
)
_WORD = re.compile(r"[a-z]{4,}")


class MathScorer(TextScorer[MathScoring]):
    slow = True

    def required_columns(self) -> RequiredColumns:
        return RequiredColumns(answers=frozenset(("solution",)))

    def start(self, note: Callable[[str], None], sandbox: str | None) -> None:
        half = Item("half", "", "\\frac{1}{2}")
        for reply, right in (("$\\boxed{0.5}$", "passed"), ("$\\boxed{2}$", "failed")):
            if (grade := self.grade_text(half, reply)).status != right:
                raise Unavailable(f"math-verify does not work ({grade.detail})", fix="Reinstall driftwatch.")

    def grade_text(self, item: Item, text: str) -> Grade:
        answer = _answer_in(_EMPTY_BOX.sub("", text).strip(), item.input)
        expected = _answer_in(item.expected).written if "\\boxed" in item.expected else item.expected
        if (is_same := _same_time(expected, answer.written, item.input)) is not None:
            return pass_or_fail(is_same, one_line(answer.written, 200) or None)
        result = run_check("math", item.expected, answer.marked_up)
        if isinstance(result, Grade):
            return result
        if result["passed"] and _contradicts(expected, answer.written, item.input):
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


def _same_time(expected: str, answer: str, question: str) -> bool | None:
    """Return whether both answers are the same time of day, or None if the expected answer is not a time."""
    expected, answer = _normalize(expected), _normalize(answer)
    if not (right := _CLOCK.fullmatch(expected) or _HOUR.fullmatch(expected)):
        return None
    if not right[4] and re.search(r"\b(?:ratios?|odds|proportion|scale)\b", question, re.IGNORECASE):
        return None
    if not (given := [*_CLOCK.finditer(answer)] or [*_HOUR.finditer(answer)]):
        # 3:10 may also be a ratio, and is then written in its lowest terms.
        minutes = int(right[2] or 0)
        is_ratio = not (right[3] or right[4]) and gcd(int(right[1]), minutes) == 1
        return None if is_ratio or not minutes else False
    times = [(int(match[1]), int(match[2] or 0), int(match[3] or 0), match[4]) for match in (right, given[-1])]
    # Without a.m. or p.m., a time from 1 to 12 may be either.
    is_open = any(not half and 1 <= hour <= 12 for hour, *_, half in times) and any(half for *_, half in times)
    hours = {hour % 12 if is_open else hour % 12 + 12 * (half == "p") if half else hour for hour, *_, half in times}
    return len(hours) == 1 and times[0][1:3] == times[1][1:3]


def _contradicts(expected: str, answer: str, question: str) -> bool:
    """Return whether the notation shows the answers to differ. Leaving out a base or a unit is no contradiction."""
    expected, answer = _normalize(expected), _normalize(answer)
    if _DATE.fullmatch(expected):
        return _integers(expected) != _integers(answer)[-3:]
    if _LONG_RATIO.fullmatch(expected):
        return _shares(expected) != _shares("".join(_LONG_RATIO.findall(answer)[-1:]))
    if _WORD.fullmatch(expected) and _WORD.fullmatch(answer):
        return expected != answer
    bases = [{_BASES.get(base, base) for base in _BASE.findall(text)[-1:]} for text in (expected, answer)]
    if not bases[0] and not re.search(r"base|binary|ternary|octal|hexadecimal|_", question, re.IGNORECASE):
        bases[0] = {"10"}
    scales = [{word for word in SCALES if word in text} for text in (expected, answer)]
    if (all(bases) and bases[0] != bases[1]) or (
        scales[0] != scales[1] and (all(scales) or not any(word in question.lower() for word in scales[0] | scales[1]))
    ):
        return True
    right, given = _quantities(expected), _quantities(answer)
    if len(right) > 1 and not re.search("[-+,=]", expected):  # math-verify reads 3 hours 20 minutes as 3.
        return right != given[-len(right) :]
    return bool(given) and not all(any(_is_same_unit(unit, other) for _, other in given) for _, unit in right)


def _is_same_unit(unit: str, other: str) -> bool:
    """Compare two units. A rate may be given without its "per hour", and a temperature as plain degrees."""
    pair = sorted((unit, other))
    return pair[1].startswith(pair[0]) or pair in (["celsius/", "degree/"], ["degree/", "fahrenheit/"])


def _normalize(text: str) -> str:
    text = _TEXT.sub(r" \1", normalize_text(text, ignore_case=True).replace("{:}", ":").replace("\\!", ""))
    text = _SPACING.sub(" ", re.sub(r"\\\$([\d.]+)\Z", r"\1 dollar", text))
    text = re.sub(r"\^ ?\{?\\circ\}?|°", " degree", text).replace("²", "^2").replace("³", "^3")
    text = re.sub(r"degrees? (?=[cf]\b|cels|fahr)", "", re.sub(r"\bin (?=[a-z])", "", " ".join(text.split())))
    return re.sub(r"(?<=\d )[cf]\Z", lambda scale: {"c": "celsius", "f": "fahrenheit"}[scale[0]], text)


def _integers(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d{1,30}", text)]


def _shares(text: str) -> list[Fraction]:
    return [Fraction(part, sum(_integers(text)) or 1) for part in _integers(text)]


def _quantities(text: str) -> list[tuple[str, str]]:
    """Return each number that has a known unit, with that unit."""
    found = []
    for match in _QUANTITY.finditer(text):
        if unit := _unit(match["unit"]):
            unit += match["power"] or _POWERS.get(match["word"], "")
            found.append((match["size"], _RATES.get(unit) or f"{unit}/{_unit(match['per'] or '') or ''}"))
    return found


def _unit(word: str) -> str | None:
    return _UNITS.get(word) or _UNITS.get(word.removesuffix("s"))


SCORER = MathScorer
