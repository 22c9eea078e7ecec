"""Builds the first request that a run would send, without sending it."""

import json
from pathlib import Path
from typing import Any

from driftwatch.reproduce.endpoints import connect
from driftwatch.reproduce.endpoints.client import CallId
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.endpoint import Endpoint


def placeholder_endpoint(plan: Plan) -> Endpoint:
    """Return a placeholder endpoint, for a preview where the user names none."""
    is_chat = plan.protocol.prompt.form == "chat"
    return Endpoint(api="openai-chat" if is_chat else "openai-completions", model="MODEL")


def first_request(root: Path, plan: Plan, name: str, endpoint: Endpoint) -> Any:
    # The body needs no key, so a user without one can see it too.
    client = connect(name, endpoint.model_copy(update={"api_key": None, "headers": {}}), root)
    item = plan.items[0]
    return json.loads(client.preview(plan.first_request(item), CallId(item.id, 0, 0)))
