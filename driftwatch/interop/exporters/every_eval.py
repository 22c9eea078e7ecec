"""Writes Every Eval Ever records, schema 0.3.0: a JSON file for each run, with its items as JSONL beside it."""

import hashlib
import json
import re
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

from driftwatch import __version__
from driftwatch.base.files import sha256
from driftwatch.base.json_object import Json
from driftwatch.base.text import as_text
from driftwatch.measure.runs.stored_run import StoredRun
from driftwatch.stats.scores import population_interval
from driftwatch.store.runs import Run

_SCHEMA = "0.3.0"
_GENERATION_ARGS = ("temperature", "top_p", "top_k", "max_tokens")


@dataclass(frozen=True)
class Submission:
    """The options of an export that only this format uses."""

    organisation: str
    developer: str | None
    with_items: bool
    now: datetime


def files_of(stored: StoredRun, submission: Submission, *, private: bool) -> dict[PurePosixPath, Iterable[bytes]]:
    """Return a run's files by their paths in the dataset's layout, the record first."""
    run, model = stored.run, _model_id(stored.run, submission)
    name = str(uuid.UUID(sha256(run.id.encode())[:32], version=4))
    path = PurePosixPath("data", _slug(run.protocol), model, f"{name}.json")
    record, files = _record(stored, model, submission, private), {}
    if submission.with_items:

        def lines() -> Iterator[bytes]:
            return ((json.dumps(row) + "\n").encode() for row in _rows(stored, model, record["evaluation_id"]))

        items = path.with_name(f"{name}_samples.jsonl")
        files[items], checksum = lines(), hashlib.sha256()
        for line in lines():
            checksum.update(line)
        about = {"format": "jsonl", "file_path": str(items), "total_rows": len(run.items), "hash_algorithm": "sha256"}
        record["detailed_evaluation_results"] = about | {"checksum": checksum.hexdigest()}
    return {path: [(json.dumps(record, indent=2) + "\n").encode()], **files}


def _slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "-", name).strip("-.")[:100] or "unknown"


def _model_id(run: Run, submission: Submission) -> str:
    """Return DEVELOPER/MODEL. The developer is the one given, else the `acme` of `acme/coder`, else the endpoint."""
    start, _, model = (run.model or run.endpoint).rpartition("/")
    endpoint = "" if run.settings.imported else run.endpoint
    return f"{_slug(submission.developer or start.rpartition('/')[2] or endpoint)}/{_slug(model)}"


def _record(stored: StoredRun, model: str, submission: Submission, private: bool) -> Json:
    run, stamp = stored.run, str(submission.now.timestamp())
    imported = run.settings.imported
    return {
        "schema_version": _SCHEMA,
        "evaluation_id": f"{_slug(run.protocol)}/{model}/{run.id}",
        "evaluation_timestamp": run.at.isoformat(),
        "retrieved_timestamp": stamp,
        "source_metadata": {
            "source_name": "driftwatch",
            "source_type": "evaluation_run",
            "source_organization_name": submission.organisation,
            "evaluator_relationship": "other" if imported else "third_party",
        },
        "model_info": {
            "name": run.model or run.endpoint,
            "id": model,
            "additional_details": {"deployment_type": "unknown", "model_availability": "unknown"}
            | _as_strings({"served_models": ", ".join(run.served_models) or None}),
        },
        "eval_library": {
            "name": imported or "driftwatch",
            "version": "unknown" if imported else run.settings.driftwatch or __version__,
        },
        "evaluation_results": [_result(stored, private)],
    }


def _result(stored: StoredRun, private: bool) -> Json:
    run = stored.run
    decode, (lower, upper) = stored.manifest.get("decode") or {}, population_interval(run.scores)
    arguments = {name: decode[name] for name in _GENERATION_ARGS if isinstance(decode.get(name), int | float)}
    details = {name: value for name, value in decode.items() if name not in arguments}
    details |= {"shots": (stored.manifest.get("prompt") or {}).get("shots"), "trials": run.trials}
    details |= stored.manifest.get("attempts") or {}
    subset = run.settings.subset and ("a subset" if private else run.settings.subset)
    return {
        "evaluation_name": run.protocol,
        "source_data": {
            "dataset_name": run.protocol,
            "source_type": "other",
            "additional_details": _as_strings({"protocol_digest": run.digest, "subset": subset}),
        },
        "metric_config": {
            "evaluation_description": "The mean item score, with items that got no result counted as not passed",
            "metric_unit": "percent",
            "lower_is_better": False,
            "score_type": "continuous",
            "min_score": 0,
            "max_score": 100,
        },
        "score_details": {
            "score": run.score_range[0],
            "details": _as_strings(run.counts.as_dict()),
            "uncertainty": {
                "confidence_interval": {"lower": lower, "upper": upper, "confidence_level": 0.95, "method": "wilson"},
                "num_samples": len(run.items),
            },
        },
        "generation_config": {"generation_args": arguments, "additional_details": _as_strings(details)},
    }


def _rows(stored: StoredRun, model: str, evaluation: str) -> Iterator[Json]:
    run = stored.run
    for item in stored.items():
        task, attempts = stored.tasks[item.id], item.attempts
        missing = next((attempt for attempt in attempts if attempt.score is None), None)
        answers = [attempt.outcome.answer for attempt in attempts if attempt.outcome.answer is not None]
        read = {"turn_idx": 0, "source": "output.raw", "extraction_method": "scorer", "is_terminal": True}
        yield {
            "schema_version": _SCHEMA,
            "evaluation_id": evaluation,
            "model_id": model,
            "evaluation_name": run.protocol,
            "sample_id": task.id,
            "interaction_type": "single_turn",
            "input": {
                "raw": task.input,
                "reference": [] if task.expected is None else [as_text(task.expected)],
                "choices": list(task.choices) or None,
            },
            "output": {"raw": [attempt.output for attempt in attempts if attempt.output is not None]},
            "answer_attribution": [read | {"extracted_value": answer} for answer in answers],
            "evaluation": {"score": item.score, "is_correct": item.status == "passed"},
            "error": missing and (missing.outcome.detail or missing.status),
            "metadata": _as_strings({"status": item.status, "slice": task.slice}),
        }


def _as_strings(details: Json) -> dict[str, str]:
    return {name: as_text(value) for name, value in details.items() if value is not None}
