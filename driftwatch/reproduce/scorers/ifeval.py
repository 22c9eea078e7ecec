"""The `ifeval` scorer: the reply follows instructions that a program can verify."""

from typing import Any

from driftwatch.base.text import suggest
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.scorers.common.ifeval_checks import CHECKS
from driftwatch.reproduce.scorers.common.scorer import Grade, TextScorer
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.digest import normalize_json
from driftwatch.spec.scoring import IFEvalScoring


def _instructions(item: Item) -> list[tuple[str, dict[str, Any]]]:
    """Return each instruction with its parameters. Nulls are dropped: copies in table form list every parameter."""
    names, parameters = (item.hidden or {})["instructions"], (item.hidden or {})["parameters"]
    return [
        (name, {key: normalize_json(value) for key, value in given.items() if value is not None})
        for name, given in zip(names, parameters, strict=True)
    ]


def _loosened(text: str) -> list[str]:
    lines = text.split("\n")
    trimmed = [text, *("\n".join(kept).strip() for kept in (lines[1:], lines[:-1], lines[1:-1]))]
    return trimmed + [variant.replace("*", "") for variant in trimmed]


class IFEvalScorer(TextScorer[IFEvalScoring]):
    def required_columns(self) -> RequiredColumns:
        return RequiredColumns(expected=None, hidden={"instructions": "instruction_id_list", "parameters": "kwargs"})

    def check(self, item: Item) -> None:
        try:
            instructions = _instructions(item)
        except (TypeError, ValueError, AttributeError):
            instructions = []
        if not instructions:
            raise ValueError("instruction_id_list and kwargs must be lists of the same length. Correct them.")
        for name, parameters in instructions:
            if str(name) not in CHECKS:
                raise ValueError(f"the instruction '{name}' is not known. {suggest(str(name), CHECKS)}")
            try:
                CHECKS[name]("", **parameters)
            except (TypeError, KeyError, AttributeError):
                raise ValueError(f"its kwargs do not fit '{name}'. Write them as IFEval's own file does.") from None

    def grade_text(self, item: Item, text: str) -> Grade:
        versions = [version for version in (_loosened(text) if self.settings.loose else [text]) if version.strip()]
        instructions = _instructions(item)
        missed = [
            name for name, given in instructions if not any(CHECKS[name](version, **given) for version in versions)
        ]
        if not missed:
            return Grade("passed", 1.0, text.strip())
        share = 1 - len(missed) / len(instructions) if self.settings.partial else 0.0
        return Grade("failed", share, text.strip() or None, f"not followed: {', '.join(missed)}")


SCORER = IFEvalScorer
