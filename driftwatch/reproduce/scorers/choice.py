"""The `choice` scorer: the reply names the right choice of a multiple-choice item."""

import re
from collections import deque
from collections.abc import Iterator

from driftwatch.base.text import one_line
from driftwatch.reproduce.items import LETTERS, Item
from driftwatch.reproduce.scorers.common.scorer import Grade, TextScorer, pass_or_fail
from driftwatch.reproduce.scorers.parsing.choice_mentions import REJECTED, first_sentence, last_sentence, viable_choices
from driftwatch.reproduce.scorers.parsing.final_answer import IS, AnswerMarker, final_answer
from driftwatch.reproduce.scorers.parsing.open_answers import grade_open
from driftwatch.reproduce.scorers.parsing.typography import normalize_text
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.protocol import Protocol
from driftwatch.spec.scoring import ChoiceScoring

_DEFAULT_LETTERS = LETTERS[:10]
_LATEX = re.compile(r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]{0,200})\}")
_MARKUP = dict.fromkeys(map(ord, "*`$"))
_NO_CHOICE = ""  # The reply announces an answer that is none of the choices, or several.
_REST = r"(?:[\s:=]|-(?!\d)){0,20}(?=(?P<rest>[^\n]{1,2000}))"
_CONCLUDED = re.compile(
    rf"\b(?:(?:correct|best|right|true|closest|most \w+) (?:\w+ ){{1,2}}{IS}"
    r"|I(?:'d| would| will)? (?:choose|pick|select|go with)"
    rf"|it(?:'s| {IS})|(?:therefore|thus|hence|so)\b,?){_REST}",
    re.IGNORECASE,
)
_ENDORSED = re.compile(rf"(?<![\w-])(?<!and )(?<!or )([A-Z])\)? {IS} (?:the )?(?:correct|right|best|answer)\b")
_LAST_CLAUSE = re.compile(r".*[,;] (?:so|thus|hence|therefore) ")
_LETTER = re.compile(r"(?i:(?:option|choice|letter) )?[(\[{<\"']{0,3}(?P<letter>[A-Za-z])(?P<after>(?![\w'’]).*)")
_ANOTHER_LETTER = re.compile(r"[)\]]?(?:, ?| ?/ ?| or | and | & )\(?[A-J](?![\w'’]| [a-z])")
_IN_A_FORMULA = re.compile(r"[.-]\w|[(\[/^_]|\)? ?(?:[=≈≡<>≤≥+×·]|\\(?:approx|times|cdot|le|ge))")
_ROMAN = re.compile(r"(?<![A-Za-z])ii[.)]")
_REASON = re.compile(r" (?:because|since|as|is|which|given)\b")
_ADVERBS = re.compile(
    r"\A(?:,? ?(?:most )?(?:clearly|likely|probably|definitely|certainly|actually|therefore"
    r"|thus|then|indeed|still),? )+"
)
_NONE_OF_THEM = re.compile(
    r"\( ?(?:\)|-?\d[\d.,]*\))|\(?(?:none\b|no \w+ answer|(?:can ?not|can't) be determined"
    r"|unable to|not (?:an option|among))",
    re.IGNORECASE,
)
_FOREIGN_QUESTION = re.compile(
    r"\n\n[^\n]{10,2000}+\n\(?A[.)] (?P<first>[^\n]++)\n\(?B[.)] [^\n]++\n(?:[^\n]++\n){0,8}?Answer:"
)
_CLAUSE_END = re.compile(r"[.,;] | because | since ")
_MAX_BARE_LETTER_LENGTH = 4
_MAX_CLUES = 200


def _normalize(text: str) -> str:
    return " ".join(normalize_text(text, ignore_case=True).split()).strip(" .\"'").replace("- ", "-")


class _ChoiceReader:
    """A reader of the choice that a piece of a reply names. Its methods return the choice's letter, or None."""

    def __init__(self, choices: tuple[str, ...], reply: str) -> None:
        self._has_numerals = bool(_ROMAN.search(reply))
        self.letters = LETTERS[: len(choices)] or _DEFAULT_LETTERS
        self._words = [_normalize(choice.translate(_MARKUP)) for choice in choices]

    def marked(self, marker: AnswerMarker) -> str | None:
        line = _ADVERBS.sub("", marker.content.partition("\n")[0].strip())
        if named := self.before_reason(line):
            return named
        sentence = first_sentence(line)
        if viable := viable_choices(sentence, self.letters, self._words, bare=True):
            return viable.pop() if len(viable) == 1 else _NO_CHOICE if _ANOTHER_LETTER.search(line[:12]) else None
        return self._by_words(sentence.strip("(). ")) or (_NO_CHOICE if _NONE_OF_THEM.match(line) else None)

    def unmarked(self, text: str) -> str | None:
        """Read a reply without a marker: a last or first line that is just a letter, or else the first clear clue."""
        lines = [line.strip() for line in text.splitlines() if line.strip()] or [""]
        for line in (lines[-1], lines[0]):
            if len(line) <= _MAX_BARE_LETTER_LENGTH and (named := self.at_start(line)):
                return named
        return next((found.pop() for clue in self._clues(text, lines) if len(found := clue - {None}) == 1), None)

    def without_further_questions(self, text: str) -> str:
        """Cut off a further question with other choices, which a base model may go on to write."""
        foreign = (match for match in _FOREIGN_QUESTION.finditer(text) if not self._by_words(match["first"]))
        return text[: match.start()] if self._words and (match := next(foreign, None)) else text

    def _clues(self, text: str, lines: list[str]) -> Iterator[set[str | None]]:
        """Yield the choices that each clue points to, the most reliable clue first."""
        if len(set(map(self.whole_line, lines)) - {None}) == 1:
            yield {self.whole_line(lines[0]), self.whole_line(lines[-1])}
        concluded = {self.in_conclusion(match["rest"]) for match in deque(_CONCLUDED.finditer(text), _MAX_CLUES)}
        yield concluded | set(_ENDORSED.findall(text)) & set(self.letters)
        if clause := _LAST_CLAUSE.match(ending := last_sentence(lines[-1])):
            yield {*viable_choices(ending[clause.end() :], self.letters, self._words)}
        yield (starts := set(map(self.at_start, lines)) - {None})
        if not starts:
            yield {*viable_choices(text, self.letters, self._words)}
        if not self.at_start(lines[-1]):
            yield {*viable_choices(ending, self.letters, self._words)}

    def at_start(self, text: str) -> str | None:
        """Read a text that is a choice's words, or that starts with its letter."""
        return self._by_words(text) or self._by_letter(text)

    def before_reason(self, text: str) -> str | None:
        """Read like `at_start`, but allow a reason after the choice's words."""
        return self.at_start(text) or self._by_words(_CLAUSE_END.split(text, maxsplit=1)[0])

    def in_conclusion(self, text: str) -> str | None:
        """Read like `before_reason`, but reject a letter that is the subject of a sentence."""
        match = _LETTER.match(text)
        is_subject = match and re.match(r"\)? (?!because |since |as )[a-z]|\)? ?[=<>+]", match["after"])
        return None if is_subject else self.before_reason(text)

    def whole_line(self, line: str) -> str | None:
        """Read a line that holds only a choice's letter, with or without its words."""
        if not (letter := self._by_letter(line)) or not (match := _LETTER.match(line)):
            return None
        words = match["after"].lstrip(")]}.:- ")
        return letter if not words or self._by_words(words) == letter else None

    def _by_words(self, text: str) -> str | None:
        plain = _normalize(text)
        is_one = self._words.count(plain) == 1 and plain.upper() not in list(self.letters)
        return LETTERS[self._words.index(plain)] if is_one else None

    def _by_letter(self, text: str) -> str | None:
        if not (match := _LETTER.match(text.strip())) or match["letter"].upper() not in self.letters:
            return None
        letter, after = match["letter"], match["after"]
        if self._by_words(after.lstrip(")]}.:=- ")) == letter.upper():
            return letter.upper()
        if letter == "i" and self._has_numerals:
            return None
        if _ANOTHER_LETTER.match(after) or REJECTED.match(after) or _IN_A_FORMULA.match(after):
            return None
        # "A" and "I" also start sentences, and a small letter before more words is a word or a variable.
        is_word = letter in "AI" and bool(re.match(r" [a-z]| \w\S* [a-z]", after)) and not _REASON.match(after)
        return None if is_word or (letter.islower() and re.match(r" ?[\w=+]", after)) else letter.upper()


def read_choice(text: str, choices: tuple[str, ...], question: str = "") -> str | None:
    text, question = (normalize_text(_LATEX.sub(r"\1", part)).translate(_MARKUP).strip() for part in (text, question))
    reader = _ChoiceReader(choices, text)
    return final_answer(reader.without_further_questions(text), reader.marked, reader.unmarked, question) or None


class ChoiceScorer(TextScorer[ChoiceScoring]):
    def __init__(self, protocol: Protocol) -> None:
        super().__init__(protocol)
        # Open-ended grading is one version ahead, so that its fix left the digests of other protocols alone.
        self.version += protocol.prompt.open_ended

    def required_columns(self) -> RequiredColumns:
        return RequiredColumns(choices=True)

    def check(self, item: Item) -> None:
        if not item.choices and item.expected.upper().strip("().") not in list(_DEFAULT_LETTERS):
            problem = f"its answer '{one_line(item.expected, 40)}' is not a letter from A to J"
            raise ValueError(f"{problem}. Write the letter, or name the choices in test_set.fields.choices.")

    def grade_text(self, item: Item, text: str) -> Grade:
        if self.protocol.prompt.open_ended:
            return grade_open(text, item.choices, item.expected)
        if (answer := read_choice(text, item.choices, item.input)) is None:
            return pass_or_fail(False, detail="the reply names no single choice")
        return pass_or_fail(answer == item.expected.upper().strip("()."), answer)


SCORER = ChoiceScorer
