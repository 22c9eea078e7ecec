"""The `effects` scorer: a `command` endpoint reports the expected effects."""

from driftwatch.reproduce.items import Item
from driftwatch.reproduce.messages import Reply
from driftwatch.reproduce.scorers import BaseScorer, Grade, pass_or_fail
from driftwatch.reproduce.scorers.common.matching import canonical_text, json_matches
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.scoring import EffectsScoring


class EffectsScorer(BaseScorer[EffectsScoring]):
    def required_columns(self) -> RequiredColumns:
        return RequiredColumns("structure")

    def check(self, item: Item) -> None:
        if not isinstance(item.expected, list | dict):
            raise ValueError('its answer is not a JSON list or object. Write effects as in {"refunded": 20} or [].')

    def grade(self, item: Item, reply: Reply) -> Grade:
        if reply.effects is None:
            return Grade("unjudgeable", 0.0, detail="the endpoint reported no effects")
        is_right = json_matches(item.expected, reply.effects, self.settings.match == "subset")
        return pass_or_fail(is_right, canonical_text(reply.effects))


SCORER = EffectsScorer
