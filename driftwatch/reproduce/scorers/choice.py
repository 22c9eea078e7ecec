"""The `choice` scorer: the reply names the right choice of a multiple-choice item."""

import re
from collections import deque
from collections.abc import Iterator

from driftwatch.base.text import one_line
from driftwatch.reproduce.items import LETTERS, Item
from driftwatch.reproduce.scorers import Grade, TextScorer, pass_or_fail
from driftwatch.reproduce.scorers.common.choice_mentions import REJECTED, first_sentence, last_sentence, viable_choices
from driftwatch.reproduce.scorers.common.final_answer import IS, AnswerMarker, final_answer
from driftwatch.reproduce.scorers.common.typography import normalize_text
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

# A longer right answer has so many paraphrases that its absence from a reply proves nothing.
_MAX_WORDS = 4
_WORD = re.compile(r"(?<![\w)])-?\d+(?:[./]\d+)*|[^\W_]+|[+^<>=]")
_ARTICLES = ("the", "a", "an")
_RULES_OUT = re.compile(r" (?:(?:not|\w+n t|cannot|never)(?: be)?|neither|nor|rather than|instead of)\Z")
_UNKNOWN = re.compile(
    r"\b(?:unknown|undetermined|not (?:known|answerable|enough info\w*|possible to (?:tell|say|determine|know))"
    r"|(?:can t|cannot|can not) (?:be )?(?:answer\w*|determin\w+|tell|say|know\w*)|insufficient info\w*"
    r"|impossible to (?:tell|say|determine|know)|no way to (?:tell|know|determine))\b"
)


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


def grade_open(text: str, choices: tuple[str, ...], right: str) -> Grade:
    """Grade the marked answer, or else the whole reply. It must name just one choice that it does not rule out."""
    choice_words = dict(zip(LETTERS, map(_words, choices), strict=False))

    def marked(marker: AnswerMarker) -> list[str] | None:
        first_line = marker.content.partition("\n")[0]
        return _named_choices(first_line, choice_words) or _named_choices(marker.content, choice_words) or None

    named = final_answer(text, marked, lambda part: _named_choices(part, choice_words) or None) or []
    if len(named) == 1:
        return pass_or_fail(named == [right], named[0])
    if not text.strip() or (right not in named and len(choice_words[right].split()) <= _MAX_WORDS):
        return pass_or_fail(False, "other" if text.strip() else None, "the reply does not give the right answer")
    found = "several choices" if named else "no choice"
    return Grade("unjudgeable", 0.0, detail=f"the reply has the words of {found}; a rubric scorer could grade it")


def _words(text: str) -> str:
    words = _WORD.findall(re.sub(r"(?<=\d),(?=\d{3})", "", normalize_text(text, ignore_case=True)))
    return " ".join([word for word in words if word not in _ARTICLES] or words)


def _named_choices(text: str, choice_words: dict[str, str]) -> list[str]:
    reply, named = f" {_words(text)} ", []
    # To say that the answer cannot be known is an answer, whoever else the reply mentions.
    unknowns = [letter for letter, words in choice_words.items() if _UNKNOWN.fullmatch(words)]
    if unknowns and _UNKNOWN.search(reply):
        return unknowns
    for letter, words in sorted(choice_words.items(), key=lambda choice: -len(choice[1])):
        if words and f" {words} " in reply:
            if not all(_RULES_OUT.search(before[-20:]) for before in reply.split(f" {words} ")[:-1]):
                named.append(letter)
            reply = reply.replace(f" {words} ", " | ")  # "non-smoker" does not also name "smoker".
    return named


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
