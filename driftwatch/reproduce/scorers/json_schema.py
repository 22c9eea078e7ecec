"""The `json_schema` scorer: the reply is JSON that fits a schema."""

import json
from typing import Any, NoReturn

from driftwatch.base.text import one_line, unfenced
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.scorers import Grade, TextScorer, pass_or_fail
from driftwatch.reproduce.scorers.common.checker_client import run_check
from driftwatch.reproduce.scorers.common.matching import canonical_text, json_matches
from driftwatch.reproduce.suites.cells import as_data
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.fields import check_schema
from driftwatch.spec.scoring import JsonSchemaScoring


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


class JsonSchemaScorer(TextScorer[JsonSchemaScoring]):
    slow = True

    @property
    def _common_schema(self) -> dict[str, Any] | None:
        own = self.settings.json_schema
        return self.protocol.prompt.output_schema if own is None else own

    def required_columns(self) -> RequiredColumns:
        hidden = {"schema": "schema"} if self._common_schema is None else {}
        return RequiredColumns("structure", expected_is_optional=True, hidden=hidden)

    def check(self, item: Item) -> None:
        if item.hidden:
            try:
                check_schema(item.hidden["schema"])
            except ValueError as error:
                raise ValueError(f"its schema {error}") from None

    def grade_text(self, item: Item, text: str) -> Grade:
        try:
            value = as_data(json.loads(unfenced(text), parse_constant=_refuse_constant))
        except (ValueError, RecursionError) as error:
            return pass_or_fail(False, detail=f"the reply is not JSON ({one_line(str(error), 100)})")
        result = run_check("schema", item.hidden["schema"] if item.hidden else self._common_schema, value)
        if isinstance(result, Grade):
            return result
        if result["fault"]:
            return pass_or_fail(False, canonical_text(value), one_line(result["fault"], 300))
        # A cell that holds no list or object was read as text.
        found = canonical_text(value) if isinstance(item.expected, str) and not isinstance(value, str) else value
        if item.expected is None or json_matches(item.expected, found, self.settings.match == "subset"):
            return pass_or_fail(True, canonical_text(value))
        return pass_or_fail(False, canonical_text(value), "it fits the schema, but is not the expected value")


SCORER = JsonSchemaScorer
