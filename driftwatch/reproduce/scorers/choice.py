"""Which choice a reply names."""

import re

from driftwatch.base.text import one_line
from driftwatch.reproduce.items import LETTERS, Item
from driftwatch.reproduce.scorers.grade import Grade, TextScorer, verdict
from driftwatch.reproduce.scorers.open_answers import grade_open
from driftwatch.reproduce.suites.reading import Needs
from driftwatch.spec.scoring import ChoiceScoring

_UNLISTED = LETTERS[:10]
_LATEX = re.compile(r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]{0,200})\}")
_ANNOUNCED = re.compile(
    r"(?:\b(?:answer|(?:correct|best|right) (?:option|choice))\b(?: (?:is|would be|must be|should be)\b)?"
    r"|\\boxed(?=\{))[\s:=-]{0,20}(?=(?P<rest>[^\n]{1,2000}))",
    re.IGNORECASE,
)
_LETTER = re.compile(
    r"(?i:(?:option|choice|letter) )?(?P<open>[(\[{<\"']{0,3})(?P<letter>[A-Za-z])(?P<after>(?![\w'’]).*)"
)
_ANOTHER_LETTER = re.compile(r"[)\]]?(?:, ?| ?/ ?| or | and | & )\(?[A-J](?![\w'’]| [a-z])")
_REASON = re.compile(r" (?:because|since|as|is|which|given)\b")


def _plain(text: str) -> str:
    return " ".join(text.replace("’", "'").casefold().split()).strip(" .\"'")


def _leading_letter(text: str, letters: str) -> str | None:
    if not (match := _LETTER.match(text.strip())) or match["letter"].upper() not in letters:
        return None
    letter, after = match["letter"], match["after"]
    if _ANOTHER_LETTER.match(after) or re.match(r"[.-]\w", after):
        return None
    # "A" and "I" also start sentences, and a small letter before more words is a word or a variable.
    is_word = letter in "AI" and bool(re.match(r" [a-z]", after)) and not _REASON.match(after)
    return None if is_word or (letter.islower() and re.match(r" ?[\w=+]", after)) else letter.upper()


def _named(text: str, choices: tuple[str, ...]) -> str | None:
    """The choice that the text starts with the letter of, or is the words of."""
    letters, plain = LETTERS[: len(choices)] or _UNLISTED, _plain(text)
    worded = [letter for letter, choice in zip(LETTERS, choices, strict=False) if _plain(choice) == plain]
    return worded[0] if len(worded) == 1 and plain.upper() not in letters else _leading_letter(text, letters)


def read_choice(text: str, choices: tuple[str, ...]) -> str | None:
    """The last announced answer; else a reply or a last line that is just a choice; else the only line that starts
    with a letter; else the only letter in brackets."""
    text = _LATEX.sub(r"\1", text).translate(dict.fromkeys(map(ord, "*`$"))).strip()
    choices = tuple(choice.translate(dict.fromkeys(map(ord, "*`$"))) for choice in choices)
    for match in reversed(list(_ANNOUNCED.finditer(text))):
        if named := _named(match["rest"], choices):
            return named
        if _ANOTHER_LETTER.search(match["rest"][:12]):
            return None
    lines = [line.strip() for line in text.splitlines() if line.strip()] or [""]
    for line in (lines[-1], lines[0]):
        if len(line) <= 4 and (named := _named(line, choices)):
            return named
    starts = {named for line in lines if (named := _named(line, choices))}
    found = starts or set(re.findall(r"\(([A-Z])\)", text)) & set(LETTERS[: len(choices)] or _UNLISTED)
    return found.pop() if len(found) == 1 else None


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
