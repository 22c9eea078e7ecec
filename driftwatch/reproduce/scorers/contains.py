"""The `contains` scorer: the reply contains the expected texts, or none of them."""

import re

from driftwatch.reproduce.items import Item
from driftwatch.reproduce.scorers import Grade, TextScorer, pass_or_fail
from driftwatch.reproduce.scorers.common.matching import expected_texts, grade_absence, majority_vote
from driftwatch.reproduce.scorers.common.typography import normalize_text, strip_emphasis
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.scoring import ContainsScoring

_NO_DIGITS_BEFORE, _NO_DIGITS_AFTER = r"(?<!\d)(?<!\d\.)", r"(?!\d|\.0*[1-9]|,\d{3}(?!\d))"


class ContainsScorer(TextScorer[ContainsScoring]):
    def required_columns(self) -> RequiredColumns:
        return RequiredColumns(expected="structure")

    def check(self, item: Item) -> None:
        expected_texts(item.expected)

    def grade_text(self, item: Item, text: str) -> Grade:
        wanted = expected_texts(item.expected)
        found = [part for part in wanted if self._contains(text, part)]
        if self.settings.absent:
            return grade_absence(text, found)
        return pass_or_fail(bool(found) if self.settings.any_of else found == wanted, majority_vote(text, found))

    def _contains(self, text: str, wanted: str) -> bool:
        ignore_case = self.settings.ignore_case or wanted in ("true", "false")
        normalized, part = (normalize_text(string, ignore_case=ignore_case) for string in (text, wanted))
        # For a lone typographic character, such as a curly quote, only that very character counts.
        if len(wanted) == 1 and part in ("", "-", "'", '"', "..."):
            return wanted in text
        pattern = re.escape(part)
        # "130 days" does not say "30 days". A part of a number that must be absent is still given away.
        if not self.settings.absent:
            pattern = _NO_DIGITS_BEFORE * part[:1].isdecimal() + pattern + _NO_DIGITS_AFTER * part[-1:].isdecimal()
        return bool(re.search(pattern, normalized) or re.search(pattern, strip_emphasis(normalized)))


SCORER = ContainsScorer
