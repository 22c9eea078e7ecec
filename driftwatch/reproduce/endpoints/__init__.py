"""Endpoints: one file for each API, all behind `Client`."""

from pathlib import Path
from pkgutil import resolve_name

from driftwatch.reproduce.endpoints.client import ModelClient
from driftwatch.spec.endpoint import Endpoint


def connect(name: str, endpoint: Endpoint, root: Path) -> ModelClient:
    """The endpoint's client, with its variables filled in. Nothing is sent yet."""
    client: ModelClient = resolve_name(f"{__name__}.{endpoint.api.replace('-', '_')}:CLIENT")(name, endpoint, root)
    return client
