"""Hugging Face's structured results: `model-index` in the front matter, and `.eval_results/*.yaml`."""

import math
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from driftwatch.cards.extract.raw_score import RawScore
from driftwatch.cards.extract.tables.cell_scores import read_scores
from driftwatch.cards.extract.tables.labels import read_label
from driftwatch.cards.extract.tables.setting_columns import read_setting
from driftwatch.cards.extract.tables.vocabulary import role_of
from driftwatch.cards.facets import Facets, add_facets, read_facets
from driftwatch.documents.document import Place

if TYPE_CHECKING:
    from driftwatch.spec.yamlfile import KeyPath, ParsedYaml

_ARGUMENTS = {"num_few_shot": "shots", "num_fewshot": "shots", "n_shot": "shots", "max_gen_toks": "max_tokens"}


def read_model_index(front_matter: str, subject: str) -> list[RawScore]:
    """Raises InputError if the YAML is broken."""
    if "model-index" not in front_matter and "model_index" not in front_matter:
        return []
    parsed = _parse(f"\n{front_matter}", "front matter")
    name = "model-index" if "model-index" in _mapping(parsed.value) else "model_index"
    drafts: list[RawScore] = []
    for at_model, model in _entries(parsed.value, (), name):
        for at_result, result in _entries(model, at_model, "results"):
            for at_metric, metric in _entries(result, at_result, "metrics"):
                drafts += _result(parsed, at_metric, _text(model.get("name")) or subject, result, metric)
    return drafts


def read_eval_results(text: str, name: str, model: str) -> list[RawScore]:
    parsed = _parse(text, name)
    drafts = []
    for index, entry in enumerate(parsed.value if isinstance(parsed.value, list) else [parsed.value]):
        path: KeyPath = (index,) if isinstance(parsed.value, list) else ()
        dataset = _mapping(_mapping(entry).get("dataset"))
        benchmark, task = _text(dataset.get("id")).rpartition("/")[2], _text(dataset.get("task_id"))
        if benchmark and (draft := _draft(parsed, path, entry, model, benchmark)):
            notes = _text(entry.get("notes"))
            if task.lower() not in ("", "default", "main", "all", benchmark.lower()):
                has_name = read_label(benchmark).name.lower() in task.lower()
                draft.benchmark = task if has_name else f"{benchmark} ({task})"
            draft.facets, draft.place = read_facets(notes.replace("no-tools", "no tools")), Place()
            draft.notes = [notes] if notes else []
            draft.notes += _pinned(dataset, "revision") + _pinned(entry, "evaluation_framework")
            drafts.append(draft)
    return drafts


def is_eval_results(text: str) -> bool:
    return bool(re.match(r"(?:\s*(?:#.*|---)\n)*\s*- +\w+:", text) and "task_id:" in text and "value:" in text)


def _parse(text: str, name: str) -> "ParsedYaml":
    from driftwatch.spec.yamlfile import parse_yaml  # It loads slowly, and few cards need it.

    return parse_yaml(text, name)


def _result(
    parsed: "ParsedYaml", path: "KeyPath", model: str, result: dict[str, Any], metric: dict[str, Any]
) -> list[RawScore]:
    dataset = _mapping(result.get("dataset"))
    printed = _text(dataset.get("name")) or _text(dataset.get("type"))
    label = read_label(printed)
    draft = _draft(parsed, path, metric, model, label.name if label.facets and label.name else printed)
    if draft is None or not printed:
        return []
    draft.metric = _text(metric.get("type")) or _text(metric.get("name")) or None
    draft.heading = printed if label.facets else ""
    config = _text(dataset.get("config"))
    draft.label = "" if config in ("default", "all", "main") else config
    for holder in (metric, dataset):
        add_facets(draft.facets, _arguments(holder.get("args")))
        draft.notes += _pinned(holder, "args")
    for text in (printed, _text(metric.get("name")), draft.metric or ""):
        add_facets(draft.facets, read_facets(text))
    if split := _text(dataset.get("split")):
        draft.facets["test_set"] = split
    draft.notes += _pinned(dataset, "revision") + _pinned(metric, "config")
    return [draft]


def _draft(parsed: "ParsedYaml", path: "KeyPath", entry: dict[str, Any], model: str, benchmark: str) -> RawScore | None:
    value = entry.get("value")
    place = Place(line=parsed.lines.get((*path, "value")))
    if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value):
        return RawScore(
            model, benchmark, parsed.spellings.get((*path, "value"), str(value)), float(value), -1, place, "metadata"
        )
    scores = read_scores(value) if isinstance(value, str) else ()
    return (
        RawScore(model, benchmark, scores[0].printed, scores[0].value, -1, place, "metadata", error=scores[0].error)
        if scores
        else None
    )


def _arguments(arguments: object) -> Facets:
    facets = read_facets(arguments) if isinstance(arguments, str) else {}
    for name, value in _mapping(arguments).items():
        role = _ARGUMENTS.get(name) or role_of(name)
        add_facets(facets, read_setting(role, _text(value)) if role else read_facets(f"{name}={_text(value)}"))
    return facets


def _pinned(holder: dict[str, Any], name: str) -> list[str]:
    value = holder.get(name)
    if isinstance(value, dict):
        return [f"{each}: {_text(value[each])}" for each in value if _text(value[each])]
    return [f"{name}: {_text(value)}"] if _text(value) not in ("", "None") else []


def _entries(holder: object, path: "KeyPath", name: str) -> Iterator[tuple["KeyPath", dict[str, Any]]]:
    value = _mapping(holder).get(name)
    if isinstance(value, dict):
        yield (*path, name), value
    elif isinstance(value, list):
        yield from (((*path, name, index), each) for index, each in enumerate(value) if isinstance(each, dict))


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    return " ".join(str(value).split()) if isinstance(value, str | int | float) else ""
