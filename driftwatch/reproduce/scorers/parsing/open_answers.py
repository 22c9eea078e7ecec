"""Finds the choice that a reply agrees with, when the model was not shown the choices."""

import re

from driftwatch.reproduce.items import LETTERS
from driftwatch.reproduce.scorers.common.scorer import Grade, pass_or_fail
from driftwatch.reproduce.scorers.parsing.final_answer import AnswerMarker, final_answer
from driftwatch.reproduce.scorers.parsing.typography import normalize_text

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


def grade_open(text: str, choices: tuple[str, ...], right: str) -> Grade:
    """Grade the marked answer, or else the whole reply. It must name just one choice that it does not rule out."""
    choice_words = dict(zip(LETTERS, map(_words, choices), strict=False))

    def marked(marker: AnswerMarker) -> list[str] | None:
        return (
            _named_choices(marker.content.partition("\n")[0], choice_words)
            or _named_choices(marker.content, choice_words)
            or None
        )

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
