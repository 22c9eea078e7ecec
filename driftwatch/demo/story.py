"""Plays four weeks of the real daily job against the simulated vendor. The last day is today."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from unittest.mock import patch

from driftwatch.base.progress import Progress
from driftwatch.base.templates import render
from driftwatch.demo.scaffolding import code_tasks, suite_files, ticket_tasks, write_new
from driftwatch.demo.vendor import CARD_PATH, SimulatedVendor
from driftwatch.spec.workspace import Workspace
from driftwatch.verdict.result import Summary
from driftwatch.workflows.check import check
from driftwatch.workflows.pin import pin

WEEKS = 4
_REDESIGN_DAY, _RELEASE_DAY = 11, 25
_DAYS = (0, 1, 2, 3, 4, 11, 18, 25, 26, 27, 28)
"""The days on which trials are due. On the others the job would only read the card, so they are not played."""
_EVENTS = {
    0: "pin",
    1: "the baseline gains four days",
    _REDESIGN_DAY: "weekly from here; only the page's date changes",
    _RELEASE_DAY: "the vendor ships an update",
}
_GREEDY = "HumanEval pass@1 is measured zero-shot with greedy decoding."
_BEST_OF_THREE = "HumanEval pass@1 is measured zero-shot with best-of-three sampling."


@dataclass(frozen=True)
class DemoDay:
    at: datetime
    event: str
    summary: Summary
    alerts: tuple[str, ...]
    """What each alert that the webhook received was about, in a few words."""


def play(folder: Path, now: datetime, progress: Progress) -> Iterator[DemoDay]:
    code, tickets = code_tasks(164), ticket_tasks(200)
    start = now - timedelta(weeks=WEEKS)
    # A company's proxy cannot reach this machine's loopback.
    with SimulatedVendor() as vendor, patch.dict(os.environ, no_proxy="127.0.0.1"):
        values = {"url": vendor.url, "card": vendor.url + CARD_PATH, "renews": (now + timedelta(days=96)).date()}
        files = {
            "driftwatch.yaml": render(__package__, "demo-workspace.yaml", values),
            "clauses/acme-humaneval.yaml": render(__package__, "demo-clause.yaml", values),
        }
        write_new(folder, files | suite_files("simulated-humaneval", code, "simulated-tickets", tickets))
        vendor.model.learn(code, sure=140, flaky=2, near=5)
        vendor.model.learn(tickets, sure=184, flaky=0)
        vendor.publish(84.0, _GREEDY, start.date())
        for number in _DAYS:
            at = start + timedelta(days=number)
            if number == _REDESIGN_DAY:
                vendor.publish(84.0, _GREEDY, at.date())
            elif number == _RELEASE_DAY:
                vendor.publish(87.0, _BEST_OF_THREE, at.date())
                vendor.model.learn(tickets, sure=180, flaky=0)
            vendor.alerts.clear()
            summary = _job(folder, at, progress, first=number == 0)
            yield DemoDay(at, _EVENTS.get(number, ""), summary, tuple(map(_in_short, vendor.alerts)))


def _in_short(alert: dict[str, Any]) -> str:
    worst = alert["data"]["findings"][0]
    standing = {None: "", False: ", not confirmed", True: ", confirmed"}[worst["confirmed"]]
    return f"{worst['severity']}{standing}"


def _job(folder: Path, at: datetime, progress: Progress, *, first: bool) -> Summary:
    if first:
        return pin(Workspace.open(folder), clock=lambda: at, progress=progress)
    return check(Workspace.open(folder), due=True, clock=lambda: at, progress=progress)
