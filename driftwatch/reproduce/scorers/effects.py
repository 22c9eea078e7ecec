"""The `effects` scorer: a `command` endpoint reports the expected effects."""

from driftwatch.reproduce.items import Item
from driftwatch.reproduce.messages import Reply
from driftwatch.reproduce.scorers.common.json_matching import canonical_text, json_matches
from driftwatch.reproduce.scorers.common.scorer import Grade, TypedScorer, pass_or_fail
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.scoring import EffectsScoring


class EffectsScorer(TypedScorer[EffectsScoring]):
    def required_columns(self) -> RequiredColumns:
        return RequiredColumns("structure")

    def check(self, item: Item) -> None:
        if not isinstance(item.expected, list | dict):
            raise ValueError('its answer is not a JSON list or object. Write effects as in {"refunded": 20} or [].')

    def grade(self, item: Item, reply: Reply) -> Grade:
        if reply.effects is None:
            return Grade("unjudgeable", 0.0, detail="the endpoint reported no effects")
        return pass_or_fail(
            json_matches(item.expected, reply.effects, self.settings.match == "subset"), canonical_text(reply.effects)
        )


SCORER = EffectsScorer
