"""Which choice a reply names."""

import re
from collections.abc import Iterator

from driftwatch.base.text import one_line
from driftwatch.reproduce.items import LETTERS, Item
from driftwatch.reproduce.scorers.grade import Grade, TextScorer, verdict
from driftwatch.reproduce.scorers.open_answers import grade_open
from driftwatch.reproduce.suites.reading import Needs
from driftwatch.spec.scoring import ChoiceScoring

_UNLISTED = LETTERS[:10]
_LATEX = re.compile(r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]{0,200})\}")
_MARKUP = dict.fromkeys(map(ord, "*`$")) | {wide: wide - 0xFEE0 for wide in range(ord("！"), ord("～") + 1)}
_IS = r"(?:is|would be|must be|should be|seems to be|appears to be)\b"
_REST = r"[\s:=-]{0,20}(?=(?P<rest>[^\n]{1,2000}))"
_ANNOUNCED = re.compile(
    r"(?:\b(?:answer|(?:correct|best|right) (?:option|choice))\b"
    rf"(?:[\"']:|>| {_IS}| (?:to|for) [^\n.]{{1,100}}? {_IS})?"
    rf"|\\boxed(?=\{{)|答案[是为]?){_REST}",
    re.IGNORECASE,
)
_CONCLUDED = re.compile(
    rf"\b(?:(?:correct|best|right|true|most \w+) (?:\w+ ){{1,2}}{_IS}"
    r"|I(?:'d| would| will)? (?:choose|pick|select|go with)"
    rf"|it(?:'s| {_IS})|(?:therefore|thus|hence|so)\b,?){_REST}",
    re.IGNORECASE,
)
_ENDORSED = re.compile(rf"(?<![\w-])(?<!and )(?<!or )([A-Z])\)? {_IS} (?:the )?(?:correct|right|best)\b")
_LETTER = re.compile(r"(?i:(?:option|choice|letter) )?[(\[{<\"']{0,3}(?P<letter>[A-Za-z])(?P<after>(?![\w'’]).*)")
_ANOTHER_LETTER = re.compile(r"[)\]]?(?:, ?| ?/ ?| or | and | & )\(?[A-J](?![\w'’]| [a-z])")
_REASON = re.compile(r" (?:because|since|as|is|which|given)\b")
_REJECTED = re.compile(r"\)? is (?:also |clearly )?(?:wrong|incorrect|not (?:correct|right|the answer))\b")
_CLAUSE_END = re.compile(r"[.,;] | because | since ")
_LONGEST_BARE_LETTER = 4


def _plain(text: str) -> str:
    return " ".join(text.replace("’", "'").casefold().split()).strip(" .\"'")


class _Reader:
    """Finds the choice that a piece of a reply names."""

    def __init__(self, choices: tuple[str, ...]) -> None:
        self.letters = LETTERS[: len(choices)] or _UNLISTED
        self._words = [_plain(choice.translate(_MARKUP)) for choice in choices]

    def leading(self, text: str) -> str | None:
        """The choice that the text is the words of, or starts with the letter of."""
        return self._worded(text) or self._lettered(text)

    def stated(self, text: str) -> str | None:
        """As `leading`, where a reason may follow the words."""
        return self.leading(text) or self._worded(_CLAUSE_END.split(text, maxsplit=1)[0])

    def concluded(self, text: str) -> str | None:
        """As `stated`, where a letter does not go on to be the subject of a sentence."""
        match = _LETTER.match(text)
        is_subject = match and re.match(r"\)? (?!because |since |as )[a-z]|\)? ?[=<>+]", match["after"])
        return None if is_subject else self.stated(text)

    def alone(self, line: str) -> str | None:
        """The choice of which the line holds the letter, with its words or without, and nothing else."""
        if not (letter := self._lettered(line)) or not (match := _LETTER.match(line)):
            return None
        words = match["after"].lstrip(")]}.:- ")
        return letter if not words or self._worded(words) == letter else None

    def _worded(self, text: str) -> str | None:
        plain = _plain(text)
        is_one = self._words.count(plain) == 1 and plain.upper() not in list(self.letters)
        return LETTERS[self._words.index(plain)] if is_one else None

    def _lettered(self, text: str) -> str | None:
        if not (match := _LETTER.match(text.strip())) or match["letter"].upper() not in self.letters:
            return None
        letter, after = match["letter"], match["after"]
        if _ANOTHER_LETTER.match(after) or _REJECTED.match(after) or re.match(r"[.-]\w", after):
            return None
        # "A" and "I" also start sentences, and a small letter before more words is a word or a variable.
        is_word = letter in "AI" and bool(re.match(r" [a-z]", after)) and not _REASON.match(after)
        return None if is_word or (letter.islower() and re.match(r" ?[\w=+]", after)) else letter.upper()


def read_choice(text: str, choices: tuple[str, ...]) -> str | None:
    """The last announced answer; else a last or first line that is just a letter; else the first sign that points to
    one choice only."""
    text, reader = _LATEX.sub(r"\1", text).translate(_MARKUP).replace("’", "'").strip(), _Reader(choices)
    for match in reversed(list(_ANNOUNCED.finditer(text))):
        if named := reader.stated(match["rest"]):
            return named
        if _ANOTHER_LETTER.search(match["rest"][:12]):
            return None
    lines = [line.strip() for line in text.splitlines() if line.strip()] or [""]
    for line in (lines[-1], lines[0]):
        if len(line) <= _LONGEST_BARE_LETTER and (named := reader.leading(line)):
            return named
    return next((found.pop() for sign in _signs(text, lines, reader) if len(found := sign - {None}) == 1), None)


def _signs(text: str, lines: list[str], reader: _Reader) -> Iterator[set[str | None]]:
    """The choices that each sign points to, the surest sign first."""
    if len(set(map(reader.alone, lines)) - {None}) == 1:
        yield {reader.alone(lines[0]), reader.alone(lines[-1])}
    concluded = {reader.concluded(match["rest"]) for match in _CONCLUDED.finditer(text)}
    yield concluded | set(_ENDORSED.findall(text)) & set(reader.letters)
    starts = set(map(reader.leading, lines)) - {None}
    yield starts or {*re.findall(r"\(([A-Z])\)(?! is (?:wrong|incorrect))", text)} & set(reader.letters)


class Choice(TextScorer[ChoiceScoring]):
    def needs(self) -> Needs:
        return Needs(choices=True)

    def check(self, item: Item) -> None:
        if not item.choices and item.expected.upper().strip("().") not in list(_UNLISTED):
            problem = f"its answer '{one_line(item.expected, 40)}' is no letter from A to J"
            raise ValueError(f"{problem}. Write the letter, or name the choices in test_set.fields.choices.")

    def grade_text(self, item: Item, text: str) -> Grade:
        if self.protocol.prompt.open_ended:
            return grade_open(text, item.choices, item.expected)
        if (answer := read_choice(text, item.choices)) is None:
            return verdict(False, detail="the reply names no single choice")
        return verdict(answer == item.expected.upper().strip("()."), answer)
