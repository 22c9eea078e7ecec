import os

import pytest

from driftwatch.reproduce import calls
from tests.support.running import Desk


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A workspace, with none of the developer's own proxies or AWS credentials, and with short waits to retry."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("AWS_"):
            monkeypatch.delenv(name)
    monkeypatch.setattr(calls, "_FIRST_WAIT", {"passing": 0.004, "rate_limit": 0.01})
    return Desk(tmp_path)
