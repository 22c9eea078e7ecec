"""JSON Schemas of the files that people write, for their editors."""

import json

from pydantic import BaseModel

from driftwatch.spec.assumptions import Assumptions
from driftwatch.spec.clause import Clause
from driftwatch.spec.decisions import Decisions
from driftwatch.spec.protocol import Protocol
from driftwatch.spec.study import Study
from driftwatch.spec.workspace import Settings

_DIALECT = "https://json-schema.org/draft/2020-12/schema"

FILE_MODELS: dict[str, type[BaseModel]] = {
    "workspace": Settings,
    "clause": Clause,
    "protocol": Protocol,
    "decisions": Decisions,
    "assumptions": Assumptions,
    "study": Study,
}


def schema_text(schema: dict[str, object]) -> str:
    return json.dumps({"$schema": _DIALECT, **schema}, indent=2, ensure_ascii=False) + "\n"


def file_schemas() -> dict[str, str]:
    """By file name."""
    schemas = {name: model.model_json_schema() for name, model in FILE_MODELS.items()} | {
        "protocol": _protocol_schema()
    }
    return {f"{name}.schema.json": schema_text(schema) for name, schema in schemas.items()}


def _protocol_schema() -> dict[str, object]:
    """A protocol that extends another writes only what differs, so nothing but its id is required of it."""
    schema = Protocol.model_json_schema()
    for part in schema["$defs"].values():
        part.pop("required", None)
    for part in schema["properties"].values():
        if "oneOf" in part:
            part["anyOf"] = part.pop("oneOf")
            part.pop("discriminator", None)
    for part in schema["$defs"].values():
        if "parts" in part.get("properties", ()):
            parts = part["properties"]["parts"]
            parts["anyOf"] = [{"type": parts.pop("type")}, {"type": "array", "items": {"type": "string"}}]
    schema["properties"].setdefault("extends", {"type": "string", "description": "The protocol that this one changes."})
    schema["anyOf"] = [{"required": ["extends"]}, {"required": schema["required"]}]
    schema["required"] = ["id"]
    return schema
