"""The first request that a run would send, made by the same code and not sent."""

import json
from pathlib import Path
from typing import Any

from driftwatch.reproduce.endpoints import connect
from driftwatch.reproduce.endpoints.client import CallId
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.endpoint import Endpoint


def usual_endpoint(plan: Plan) -> Endpoint:
    """Stands in where the user names none."""
    is_chat = plan.protocol.prompt.form == "chat"
    return Endpoint(api="openai-chat" if is_chat else "openai-completions", model="MODEL")


def first_request(root: Path, plan: Plan, name: str, endpoint: Endpoint) -> Any:
    # A body holds no key, so it can be shown to someone who has none.
    client = connect(name, endpoint.model_copy(update={"api_key": None, "headers": {}}), root)
    item = plan.items[0]
    return json.loads(client.preview(plan.opening(item), CallId(item.id, 0, 0)))
