"""Scorers that compare text: exact, contains and regex."""

import re
from typing import Any

from driftwatch.reproduce.items import Item
from driftwatch.reproduce.scorers.grade import Grade, TextScorer, verdict
from driftwatch.reproduce.scorers.patterns import find_all
from driftwatch.reproduce.scorers.typography import as_rendered, as_seen
from driftwatch.reproduce.suites.cells import as_answer
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.scoring import ContainsScoring, ExactScoring, RegexScoring, check_pattern

_NO_DIGITS_BEFORE, _NO_DIGITS_AFTER = r"(?<!\d)(?<!\d\.)", r"(?!\d|\.0*[1-9]|,\d{3}(?!\d))"


def _texts(expected: Any) -> list[str]:
    texts = [as_answer(one) for one in (expected if isinstance(expected, list) else [expected])]
    if not texts or not all(texts):
        raise ValueError("its list of answers is empty or has a blank. Fill it in.")
    return texts


class ExactScorer(TextScorer[ExactScoring]):
    def needs(self) -> RequiredColumns:
        return RequiredColumns(expected="structure" if self.settings.any_of else "text")

    def check(self, item: Item) -> None:
        if self.settings.any_of:
            _texts(item.expected)

    def grade_text(self, item: Item, text: str) -> Grade:
        answer, *right = (
            as_answer(as_seen(one, ignore_case=self.settings.ignore_case)) for one in (text, *_texts(item.expected))
        )
        return verdict(answer in right, answer or None)


class ContainsScorer(TextScorer[ContainsScoring]):
    def needs(self) -> RequiredColumns:
        return RequiredColumns(expected="structure")

    def check(self, item: Item) -> None:
        _texts(item.expected)

    def grade_text(self, item: Item, text: str) -> Grade:
        wanted = _texts(item.expected)
        found = [one for one in wanted if self._holds(text, one)]
        if self.settings.absent:
            return _absence(text, found)
        return verdict(bool(found) if self.settings.any_of else found == wanted, _vote(text, found))

    def _holds(self, text: str, wanted: str) -> bool:
        ignore_case = self.settings.ignore_case or wanted in ("true", "false")
        seen, part = (as_seen(one, ignore_case=ignore_case) for one in (text, wanted))
        if len(wanted) == 1 and part in ("", "-", "'", '"', "..."):  # It looks for that very mark: a curly quote, say.
            return wanted in text
        pattern = re.escape(part)
        # "130 days" does not say "30 days". A part of a number that must be absent is still given away.
        if not self.settings.absent:
            pattern = _NO_DIGITS_BEFORE * part[:1].isdecimal() + pattern + _NO_DIGITS_AFTER * part[-1:].isdecimal()
        return bool(re.search(pattern, seen) or re.search(pattern, as_rendered(seen)))


class RegexScorer(TextScorer[RegexScoring]):
    def needs(self) -> RequiredColumns:
        return RequiredColumns(expected=None if self.settings.pattern else "text")

    def check(self, item: Item) -> None:
        try:
            check_pattern(self.settings.pattern or item.expected)
        except ValueError as error:
            raise ValueError(f"its answer {error}") from None

    def grade_text(self, item: Item, text: str) -> Grade:
        pattern = self.settings.pattern or item.expected
        found = [match[0] for match in find_all(pattern, text.strip(), ignore_case=self.settings.ignore_case)[-1:]]
        return _absence(text, found) if self.settings.absent else verdict(bool(found), _vote(text, found))


def _absence(text: str, found: list[str]) -> Grade:
    if not text.strip():
        return verdict(False, detail="the reply is empty")
    return verdict(not found, _vote(text, found))


def _vote(text: str, found: list[str]) -> str | None:
    """A reply without the text has a vote too, or one hit among many misses would be a majority."""
    return " | ".join(found) or ("absent" if text.strip() else None)
