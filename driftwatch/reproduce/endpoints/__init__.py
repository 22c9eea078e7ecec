"""Clients that send a prompt to an endpoint and return its reply.

`client.py` is the interface, `apis/` has one implementation for each API, and `http/` has what the HTTP APIs share.
"""

from pathlib import Path
from pkgutil import resolve_name

from driftwatch.reproduce.endpoints.client import ModelClient
from driftwatch.spec.endpoint import Endpoint


def client_class(api: str) -> type[ModelClient]:
    client: type[ModelClient] = resolve_name(f"{__name__}.apis.{api.replace('-', '_')}:CLIENT")
    return client


def connect(name: str, endpoint: Endpoint, root: Path) -> ModelClient:
    """Return a client for the endpoint, with its variables filled in. Nothing is sent yet."""
    return client_class(endpoint.api)(name, endpoint, root)
