import os
from datetime import timedelta

import pytest

from driftwatch.base.clock import utc_now
from driftwatch.spec.workspace import Workspace
from driftwatch.workflows.check import check
from tests.support.buyer import card
from tests.support.web import Response


@pytest.fixture(autouse=True)
def _no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def watcher(buyer):
    """A buyer whose pinned clause only watches a card, and who can check `on_day` of the future."""
    for key in ("pinned", "private"):
        del buyer.clause[key]
    buyer("pin")
    start = utc_now()

    def on_day(days, *ids, **options):
        buyer("alerts", "list")  # Saves the files, and forgets what was heard.
        return check(Workspace.open(buyer.root), ids, clock=lambda: start + timedelta(days=days), **options)

    buyer.on_day = on_day
    return buyer


@pytest.fixture
def news(watcher):
    """One whose next check has one finding to tell."""
    watcher.pages["/card"] = card("87.0")
    return watcher


@pytest.fixture
def receiver(serve):
    """`receiver()` starts a server that answers with its `status`."""

    def start():
        server = serve(lambda request: Response("ok", server.status))
        server.status = 200
        return server

    return start
