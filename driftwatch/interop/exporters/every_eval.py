"""Every Eval Ever records, schema 0.3.0: one JSON file a run, and its items as JSONL beside it."""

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
from driftwatch.interop.exporters.exported_run import Exported
from driftwatch.interop.loose_json import Json, as_text
from driftwatch.measure.runs import run_views
from driftwatch.store.runs import Run

_SCHEMA = "0.3.0"
_GENERATION_ARGS = ("temperature", "top_p", "top_k", "max_tokens")


@dataclass(frozen=True)
class Submission:
    organisation: str
    developer: str | None
    with_items: bool
    now: datetime


def files_of(exported: Exported, submission: Submission) -> dict[PurePosixPath, Iterable[bytes]]:
    """By their paths in the dataset's layout, the record first."""
    run, model = exported.run, _model_id(exported.run, submission)
    name = str(uuid.UUID(sha256(run.id.encode())[:32], version=4))
    path = PurePosixPath("data", _slug(run.protocol), model, f"{name}.json")
    record, files = _record(exported, model, submission), {}
    if submission.with_items:

        def lines() -> Iterator[bytes]:
            return ((json.dumps(row) + "\n").encode() for row in _rows(exported, model, record["evaluation_id"]))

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
    """The developer is the one given, else the start of a name such as `acme/coder`, else the endpoint's name."""
    start, _, model = (run.model or run.endpoint).rpartition("/")
    endpoint = "" if run.settings.get("imported") else run.endpoint
    return f"{_slug(submission.developer or start.rpartition('/')[2] or endpoint)}/{_slug(model)}"


def _record(exported: Exported, model: str, submission: Submission) -> Json:
    run, stamp = exported.run, str(submission.now.timestamp())
    imported = run.settings.get("imported")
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
            | _texts({"served_models": ", ".join(run.served_models) or None}),
        },
        "eval_library": {
            "name": imported or "driftwatch",
            "version": "unknown" if imported else run.settings.get("driftwatch", __version__),
        },
        "evaluation_results": [_result(exported)],
    }


def _result(exported: Exported) -> Json:
    run, view = exported.run, run_views.summary(exported.run)
    decode, (lower, upper) = exported.protocol.get("decode") or {}, view["population_interval"]
    arguments = {name: decode[name] for name in _GENERATION_ARGS if isinstance(decode.get(name), int | float)}
    details = {name: value for name, value in decode.items() if name not in arguments}
    details |= {"shots": (exported.protocol.get("prompt") or {}).get("shots"), "trials": run.trials}
    details |= exported.protocol.get("attempts") or {}
    subset = view["subset"] and ("a subset" if exported.withheld else view["subset"])
    return {
        "evaluation_name": run.protocol,
        "source_data": {
            "dataset_name": run.protocol,
            "source_type": "other",
            "additional_details": _texts({"protocol_digest": run.digest, "subset": subset}),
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
            "score": view["score_range"][0],
            "details": _texts(run.counts),
            "uncertainty": {
                "confidence_interval": {"lower": lower, "upper": upper, "confidence_level": 0.95, "method": "wilson"},
                "num_samples": len(run.items),
            },
        },
        "generation_config": {"generation_args": arguments, "additional_details": _texts(details)},
    }


def _rows(exported: Exported, model: str, evaluation: str) -> Iterator[Json]:
    run = exported.run
    for task, item in exported.items():
        attempts = item["attempts"]
        missing = next((one for one in attempts if one["score"] is None), None)
        answers = [one["answer"] for one in attempts if one["answer"] is not None]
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
            "output": {"raw": [one["output"] for one in attempts if one["output"] is not None]},
            "answer_attribution": [read | {"extracted_value": answer} for answer in answers],
            "evaluation": {"score": item["score"], "is_correct": item["status"] == "passed"},
            "error": missing and (missing["detail"] or missing["status"]),
            "metadata": _texts({"status": item["status"], "slice": task.slice}),
        }


def _texts(details: Json) -> dict[str, str]:
    return {name: as_text(value) for name, value in details.items() if value is not None}
