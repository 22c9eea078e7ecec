"""Plays eight weeks of the real pipeline against the simulated vendor. The last week is today."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from driftwatch.base.progress import Progress
from driftwatch.base.templates import render
from driftwatch.demo.scaffolding import code_tasks, suite_files, ticket_tasks, write_new
from driftwatch.demo.vendor import CARD_PATH, SimulatedVendor
from driftwatch.spec.workspace import Workspace
from driftwatch.verdict.result import Summary
from driftwatch.workflows.check import check
from driftwatch.workflows.pin import pin

WEEKS = 8
_REDESIGN_WEEK, _RELEASE_WEEK = 3, 7
_GREEDY = "HumanEval pass@1 is measured zero-shot with greedy decoding."
_BEST_OF_THREE = "HumanEval pass@1 is measured zero-shot with best-of-three sampling."


@dataclass(frozen=True)
class Week:
    at: datetime
    event: str
    summary: Summary
    alerts: tuple[str, ...]
    """The subjects of the alerts that the webhook received."""


def play(folder: Path, now: datetime, progress: Progress) -> Iterator[Week]:
    code, tickets = code_tasks(164), ticket_tasks(200)
    start = now - timedelta(weeks=WEEKS - 1)
    # A company's proxy cannot reach this machine's loopback.
    with SimulatedVendor() as vendor, patch.dict(os.environ, no_proxy="127.0.0.1"):
        values = {"url": vendor.url, "card": vendor.url + CARD_PATH, "renews": (now + timedelta(days=96)).date()}
        files = {
            "driftwatch.yaml": render(__package__, "demo-workspace.yaml", values),
            "clauses/acme-humaneval.yaml": render(__package__, "demo-clause.yaml", values),
        }
        write_new(folder, files | suite_files("simulated-humaneval", code, "simulated-tickets", tickets))
        vendor.model.learn(code, sure=139, flaky=3, near=4)
        vendor.model.learn(tickets, sure=184, flaky=0)
        vendor.publish(84.0, _GREEDY, start.date())
        for number in range(1, WEEKS + 1):
            at, event = start + timedelta(weeks=number - 1), "pin" if number == 1 else ""
            if number == _REDESIGN_WEEK:
                event = "only the page's date changes"
                vendor.publish(84.0, _GREEDY, at.date())
            elif number == _RELEASE_WEEK:
                event = "the vendor ships an update"
                vendor.publish(87.0, _BEST_OF_THREE, at.date())
                vendor.model.learn(tickets, sure=180, flaky=0)
            vendor.alerts.clear()
            summary = _weekly_job(folder, at, progress, first=number == 1)
            yield Week(at, event, summary, tuple(alert["data"]["subject"] for alert in vendor.alerts))


def _weekly_job(folder: Path, at: datetime, progress: Progress, *, first: bool) -> Summary:
    if first:
        return pin(Workspace.open(folder), clock=lambda: at, progress=progress)
    return check(Workspace.open(folder), clock=lambda: at, progress=progress)
