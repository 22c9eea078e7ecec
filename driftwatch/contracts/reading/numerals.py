"""Finds the numbers in a contract's sentence, whether in digits or in words."""

import re
from collections.abc import Iterable, Iterator

from driftwatch.base.number_words import DIGIT_WORD, NUMBER_IN_WORDS
from driftwatch.cards.names import Mention
from driftwatch.spec.periods import read_count

_PER_CENT = r"(?P<share> ?(?:%|per ?cent\b))?"
_DIGITS = re.compile(
    r"(?<![\w.,@^/$€£§#-])(?P<digits>\d{1,3}(?:,\d{3})+|\d{1,4}(?:[.,]\d{1,4})?|\.\d{1,4})"
    rf"(?:/100?\b| out of 100?\b|(?![\w/-]|[.,]\d))(?:[)\]](?= ?(?:%|per ?cent\b)))?{_PER_CENT}",
    re.IGNORECASE,
)
_DIGIT = rf"{DIGIT_WORD}\b"
_FRACTIONS = {"half": 2, "quarter": 4, "tenth": 10}
_WORDS = re.compile(
    rf"(?<![\w-])(?P<whole>{NUMBER_IN_WORDS})\b(?!-)"
    rf"(?: point(?P<decimals>(?: {_DIGIT}){{1,4}})"
    rf"| and (?P<parts>a|{_DIGIT})[ -](?P<of>{'|'.join(_FRACTIONS)})s?\b)?{_PER_CENT}",
    re.IGNORECASE,
)
_IN_DIGITS_TOO = re.compile(r"\.? ?\(\.?\d[\d.,]* ?(?:%|per ?cent\.?)?\)")
_SOLVED = re.compile(
    r"\b(?:solv|pass|answer|resolv)\w* (?:[a-z-]+ ){0,8}\(?(\d{1,5})\)? (?:out )?of (?:the |its |all )?(\d[\d,]{0,6})"
    r"(?= (?:\S+ )?(?:problems|questions|items|tasks|test cases)\b)"
)


def numerals_in(text: str) -> list[Mention]:
    """Return the numbers in order, each named as in "84.5%". Of "eighty-four percent (84%)", the digits count."""
    shares = list(_shares(text))
    written = [
        Mention(*match.span(), _digits(match["digits"]) + "%" * bool(match["share"]))
        for match in _DIGITS.finditer(text)
    ]
    others = (match for match in (*written, *_worded(text, written)) if not overlaps(match, shares))
    return sorted([*shares, *others], key=lambda match: match.start)


def overlaps(span: Mention, others: Iterable[Mention]) -> bool:
    return any(span.start < other.end and other.start < span.end for other in others)


def value_of(numeral: Mention) -> float:
    return float(numeral.name.rstrip("%"))


def _digits(written: str) -> str:
    return written.replace(",", "" if re.fullmatch(r"[1-9]\d{0,2}(?:,\d{3})+", written) else ".")


def _shares(text: str) -> Iterator[Mention]:
    """Turn "solve 138 of the 164 problems" into per cent, rounded down so that exactly that many meet it."""
    for match in _SOLVED.finditer(text):
        solved, total = int(match[1]), int(match[2].replace(",", ""))
        if 0 < solved <= total:
            yield Mention(*match.span(1), f"{10_000 * solved // total / 100:g}%")


def _worded(text: str, written: list[Mention]) -> Iterator[Mention]:
    repeats = {numeral.end + 2 for numeral in written if text[numeral.end : numeral.end + 2] == " ("}
    for match in _WORDS.finditer(text):
        value = float(read_count(match["whole"]) or 0)
        if match["decimals"]:
            value += float("0." + "".join(str(read_count(word)) for word in match["decimals"].lower().split()))
        if match["parts"]:
            value += (read_count(match["parts"].lower()) or 0) / _FRACTIONS[match["of"].lower()]
        # A bare "one" or "five" counts things.
        is_score = match["share"] or value >= 20 or value % 1
        if is_score and match.start() not in repeats and not _IN_DIGITS_TOO.match(text, match.end()):
            yield Mention(*match.span(), f"{value:g}" + "%" * bool(match["share"]))
