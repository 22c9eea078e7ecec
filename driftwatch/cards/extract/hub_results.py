"""Reads Hugging Face's structured results: `model-index` in the front matter, and `.eval_results/*.yaml`."""

import math
import re
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from driftwatch.base.decoding import decode_text
from driftwatch.base.errors import InputError
from driftwatch.cards.document_hints import BENCHMARK_HINTS
from driftwatch.cards.extract.raw_score import RawScore
from driftwatch.cards.extract.tables.cell_scores import read_scores
from driftwatch.cards.extract.tables.labels import read_label, read_setting
from driftwatch.cards.extract.tables.vocabulary import role_of
from driftwatch.cards.facets import Facets, add_facets, read_facets
from driftwatch.documents.document import Document, Place
from driftwatch.documents.reader_input import ReaderInput
from driftwatch.documents.source_file import SourceFile

if TYPE_CHECKING:
    from driftwatch.spec.yamlfile import KeyPath, ParsedYaml

_ARGUMENTS = {"num_few_shot": "shots", "num_fewshot": "shots", "n_shot": "shots", "max_gen_toks": "max_tokens"}


def read_hub_results(served: SourceFile, document: Document, model: str) -> tuple[list[RawScore], list[str]]:
    """Return the scores in the front matter and the result files, and a warning for each that is broken."""
    files = list(served.extras)
    text = ReaderInput(served, BENCHMARK_HINTS).text[:4000] if document.format == "markdown" else ""
    if re.match(r"(?:\s*(?:#.*|---)\n)*\s*- +\w+:", text) and "task_id:" in text and "value:" in text:
        files.append((served.source, served.body))  # The card is itself a file of results.
    readers = [partial(_read_model_index, document.front_matter), *(partial(_read_file, *file) for file in files)]
    scores, warnings = [], []
    for read in readers:
        try:
            scores += read(model)
        except InputError as error:
            warnings.append(f"Its structured results were not read: {error.where}: {error.problem}.")
    return scores, warnings


def _read_model_index(front_matter: str, subject: str) -> list[RawScore]:
    if "model-index" not in front_matter and "model_index" not in front_matter:
        return []
    parsed = _parse(f"\n{front_matter}", "front matter")
    name = "model-index" if "model-index" in _mapping(parsed.value) else "model_index"
    raw_scores: list[RawScore] = []
    for at_model, model in _entries(parsed.value, (), name):
        for at_result, result in _entries(model, at_model, "results"):
            for at_metric, metric in _entries(result, at_result, "metrics"):
                raw_scores += _index_scores(parsed, at_metric, _text(model.get("name")) or subject, result, metric)
    return raw_scores


def _read_file(name: str, body: bytes, model: str) -> list[RawScore]:
    parsed = _parse(decode_text(body, name), name)
    raw_scores = []
    for index, entry in enumerate(parsed.value if isinstance(parsed.value, list) else [parsed.value]):
        path: KeyPath = (index,) if isinstance(parsed.value, list) else ()
        dataset = _mapping(_mapping(entry).get("dataset"))
        benchmark, task = _text(dataset.get("id")).rpartition("/")[2], _text(dataset.get("task_id"))
        if benchmark and (raw := _raw_score(parsed, path, entry, model, benchmark)):
            notes = _text(entry.get("notes"))
            if task.lower() not in ("", "default", "main", "all", benchmark.lower()):
                has_name = read_label(benchmark).name.lower() in task.lower()
                raw.benchmark = task if has_name else f"{benchmark} ({task})"
            raw.facets, raw.place = read_facets(notes.replace("no-tools", "no tools")), Place()
            raw.notes = [notes] if notes else []
            raw.notes += _as_notes(dataset, "revision") + _as_notes(entry, "evaluation_framework")
            raw_scores.append(raw)
    return raw_scores


def _parse(text: str, name: str) -> "ParsedYaml":
    from driftwatch.spec.yamlfile import parse_yaml  # It loads slowly, and few cards need it.

    return parse_yaml(text, name)


def _index_scores(
    parsed: "ParsedYaml", path: "KeyPath", model: str, result: dict[str, Any], metric: dict[str, Any]
) -> list[RawScore]:
    dataset = _mapping(result.get("dataset"))
    printed = _text(dataset.get("name")) or _text(dataset.get("type"))
    label = read_label(printed)
    raw = _raw_score(parsed, path, metric, model, label.name if label.facets and label.name else printed)
    if raw is None or not printed:
        return []
    raw.metric = _text(metric.get("type")) or _text(metric.get("name")) or None
    raw.heading = printed if label.facets else ""
    config = _text(dataset.get("config"))
    raw.label = "" if config in ("default", "all", "main") else config
    for holder in (metric, dataset):
        add_facets(raw.facets, _arguments(holder.get("args")))
        raw.notes += _as_notes(holder, "args")
    for text in (printed, _text(metric.get("name")), raw.metric or ""):
        add_facets(raw.facets, read_facets(text))
    if split := _text(dataset.get("split")):
        raw.facets["test_set"] = split
    raw.notes += _as_notes(dataset, "revision") + _as_notes(metric, "config")
    return [raw]


def _raw_score(
    parsed: "ParsedYaml", path: "KeyPath", entry: dict[str, Any], model: str, benchmark: str
) -> RawScore | None:
    value = entry.get("value")
    place = Place(line=parsed.lines.get((*path, "value")))
    if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value):
        printed = parsed.spellings.get((*path, "value"), str(value))
        return RawScore(model, benchmark, printed, float(value), -1, place, "metadata")
    if isinstance(value, str) and (scores := read_scores(value)):
        first = scores[0]
        return RawScore(model, benchmark, first.printed, first.value, -1, place, "metadata", error=first.error)
    return None


def _arguments(arguments: object) -> Facets:
    facets = read_facets(arguments) if isinstance(arguments, str) else {}
    for name, value in _mapping(arguments).items():
        role = _ARGUMENTS.get(name) or role_of(name)
        add_facets(facets, read_setting(role, _text(value)) if role else read_facets(f"{name}={_text(value)}"))
    return facets


def _as_notes(holder: dict[str, Any], name: str) -> list[str]:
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
