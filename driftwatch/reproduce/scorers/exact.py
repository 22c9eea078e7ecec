"""The `exact` scorer: the reply equals the expected text."""

from driftwatch.reproduce.items import Item
from driftwatch.reproduce.scorers import Grade, TextScorer, pass_or_fail
from driftwatch.reproduce.scorers.common.matching import expected_texts
from driftwatch.reproduce.scorers.common.typography import normalize_text
from driftwatch.reproduce.suites.cells import as_answer
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.scoring import ExactScoring


class ExactScorer(TextScorer[ExactScoring]):
    def required_columns(self) -> RequiredColumns:
        return RequiredColumns(expected="structure" if self.settings.any_of else "text")

    def check(self, item: Item) -> None:
        if self.settings.any_of:
            expected_texts(item.expected)

    def grade_text(self, item: Item, text: str) -> Grade:
        texts = (text, *expected_texts(item.expected))
        answer, *right = (as_answer(normalize_text(each, ignore_case=self.settings.ignore_case)) for each in texts)
        return pass_or_fail(answer in right, answer or None)


SCORER = ExactScorer
