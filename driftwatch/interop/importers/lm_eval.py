"""lm-evaluation-harness: `results_TIME.json`, and beside it a `samples_TASK_TIME.jsonl` for each task."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from driftwatch.base.text import as_text
from driftwatch.interop.importers.logged_run import LoggedAttempt, LoggedRun
from driftwatch.interop.loose_json import Json, as_moment, as_points, as_score, read_documents
from driftwatch.reproduce.messages import Reply
from driftwatch.store.run_tasks import Task

TOOL = "lm-evaluation-harness"

_SAMPLES_NAME = re.compile(r"samples_(?P<task>.+)_(?P<time>\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl")
_NO_METRICS = ("doc_id", "target")
_QUESTION_KEYS = ("question", "problem", "prompt", "input", "query", "instruction", "text", "ctx")


def is_results(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("results"), dict) and "config" in document


def is_sample(document: Any) -> bool:
    return isinstance(document, dict) and "doc_id" in document and "resps" in document


def read_results(results: Json, path: Path, warnings: list[str]) -> list[LoggedRun]:
    runs = []
    time = path.stem.removeprefix("results_")
    for task in results["results"]:
        if (results.get("group_subtasks") or {}).get(task):
            continue
        beside = path.with_name(f"samples_{Path(task).name}_{time}.jsonl")
        rows = (results.get("samples") or {}).get(task) or (read_documents(beside, warnings) if beside.exists() else [])
        runs += _runs(results, task, rows, path, warnings)
    return runs


def read_samples(rows: list[Json], path: Path, warnings: list[str]) -> list[LoggedRun]:
    named = _SAMPLES_NAME.fullmatch(path.name)
    beside = path.with_name(f"results_{named['time']}.json") if named else None
    if beside and beside.exists():
        results = read_documents(beside, warnings)[0]
    else:
        results = {"model_name": path.resolve().parent.name.replace("__", "/")}
        warnings.append(f"{path}: its results file is not beside it, so missing samples cannot be noticed.")
    return _runs(results, named["task"] if named else path.stem, rows, path, warnings)


def _runs(results: Json, task: str, rows: list[Json], path: Path, warnings: list[str]) -> list[LoggedRun]:
    """One for each metric under each filter, which the results name `METRIC,FILTER`."""
    stated = (results.get("results") or {}).get(task) or {}
    measured: dict[str, list[tuple[Json, Any]]] = defaultdict(list)
    measured |= {name: [] for name in stated if "," in name and "_stderr," not in name}
    for row, filtered_by in zip(rows, _filters_of(rows, list(measured)), strict=True):
        for metric in row.get("metrics") or _metrics_in(row):
            measured[f"{metric},{filtered_by}"].append((row, _mean(row.get(metric))))
    sizes, config = (results.get("n-samples") or {}).get(task) or {}, results.get("config") or {}
    higher_is_better = (results.get("higher_is_better") or {}).get(task) or {}
    runs = []
    for name, graded in measured.items():
        metric = name.partition(",")[0]
        if higher_is_better.get(metric) is False or any(score is None for _, score in graded):
            warnings.append(f"{path}: {task}'s '{name}' is not a score from 0 to 1, and was left out.")
            continue
        run = LoggedRun(TOOL, results.get("model_name") or config.get("model") or "unknown", task, name)
        run.at = as_moment(results.get("date"))
        run.tasks = {str(row["doc_id"]): _task(row) for row, _ in graded}
        run.attempts = [_attempt(row, score) for row, score in graded]
        run.reported = as_points(stated.get(name))
        run.reported_error = as_points(stated.get(name.replace(",", "_stderr,", 1)))
        run.reported_attempts, run.whole_set = sizes.get("effective"), sizes.get("original")
        runs.append(run)
    return runs


def _filters_of(rows: list[Json], names: list[str]) -> Iterator[str]:
    """Older releases name no filter in a row, but repeat each document for every filter, in the results' order."""
    filters = list(dict.fromkeys(name.partition(",")[2] for name in names)) or ["none"]
    turns = defaultdict[str, Iterator[str]](lambda: itertools.cycle(filters))
    return (row.get("filter") or next(turns[str(row["doc_id"])]) for row in rows)


def _metrics_in(row: Json) -> list[str]:
    """For the releases whose rows do not list them."""
    return [key for key, value in row.items() if key not in _NO_METRICS and _mean(value) is not None]


def _mean(value: Any) -> float | None:
    """A list of booleans, as of IFEval's instructions, is their share."""
    if isinstance(value, list) and value and all(isinstance(one, bool) for one in value):
        return sum(value) / len(value)
    return as_score(value)


def _task(row: Json) -> Task:
    """The document's question, and not the prompt, whose few-shot examples differ from run to run."""
    doc = row.get("doc") or {}
    question = next((doc[key] for key in _QUESTION_KEYS if isinstance(doc.get(key), str)), doc)
    return Task(str(row["doc_id"]), as_text(question), as_text(row.get("target")) or None)


def _attempt(row: Json, score: float | None) -> LoggedAttempt:
    return LoggedAttempt(
        str(row["doc_id"]), score=score, reply=Reply(_single(row["resps"])), answer=_single(row.get("filtered_resps"))
    )


def _single(value: Any) -> str:
    """Generated text lies in lists of one. The log-likelihoods of several options are shown as they are."""
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return as_text(value)
