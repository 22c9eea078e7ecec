"""Endpoints: one file for each API, all behind `Client`."""

import importlib
from pathlib import Path

from driftwatch.reproduce.endpoints.client import Client
from driftwatch.spec.endpoint import Endpoint


def connect(name: str, endpoint: Endpoint, root: Path) -> Client:
    """The endpoint's client, with its variables filled in. Nothing is sent yet."""
    module = importlib.import_module(f"{__name__}.{endpoint.api.replace('-', '_')}")
    client: Client = module.CLIENT(name, endpoint, root)
    return client
