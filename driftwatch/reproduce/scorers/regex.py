"""The `regex` scorer: a pattern is found in the reply, or is absent from it."""

from driftwatch.reproduce.items import Item
from driftwatch.reproduce.scorers import Grade, TextScorer, pass_or_fail
from driftwatch.reproduce.scorers.common.matching import grade_absence, majority_vote
from driftwatch.reproduce.scorers.common.patterns import find_all
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.fields import check_pattern
from driftwatch.spec.scoring import RegexScoring


class RegexScorer(TextScorer[RegexScoring]):
    def required_columns(self) -> RequiredColumns:
        return RequiredColumns(expected=None if self.settings.pattern else "text")

    def check(self, item: Item) -> None:
        try:
            check_pattern(self.settings.pattern or item.expected)
        except ValueError as error:
            raise ValueError(f"its answer {error}") from None

    def grade_text(self, item: Item, text: str) -> Grade:
        pattern = self.settings.pattern or item.expected
        found = [match[0] for match in find_all(pattern, text.strip(), ignore_case=self.settings.ignore_case)[-1:]]
        if self.settings.absent:
            return grade_absence(text, found)
        return pass_or_fail(bool(found), majority_vote(text, found))


SCORER = RegexScorer
