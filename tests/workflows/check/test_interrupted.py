"""A check that dies is taken up again, and still makes one look and one alert."""

import signal
import subprocess
import sys
import threading

import pytest

from tests.support.buyer import card
from tests.support.web import Response

pytestmark = pytest.mark.slow


def die_when(buyer, moment, how):
    """Start a check as a process of its own, and send it a signal once `moment` is set."""
    buyer.save()
    with subprocess.Popen(
        [sys.executable, "-m", "driftwatch", "check"], cwd=buyer.root, stderr=subprocess.PIPE
    ) as check:
        try:
            assert moment.wait(120)
            check.send_signal(how)
            check.communicate(timeout=120)
        finally:
            check.kill()
    return check.returncode


@pytest.mark.parametrize(("how", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 130)])
def test_a_check_that_dies_while_measuring_goes_on_from_there(pinned, how, code):
    halfway, dead = threading.Event(), threading.Event()

    def stall_in_the_second_suite(question):
        if question.startswith("tickets") and int(question.split()[1]) >= 50:
            halfway.set()
            dead.wait(120)

    pinned.api = stall_in_the_second_suite
    assert die_when(pinned, halfway, how) == code
    dead.set()
    assert pinned.look() == (0, {})
    assert 50 <= pinned.paid <= 50 + 2 * 8
    assert (pinned.result["pinned"]["trials"], pinned.result["private"][0]["counts"]["passed"]) == (1, 90)


def test_a_check_killed_while_alerting_still_owes_the_alert(pinned):
    posted, dead = threading.Event(), threading.Event()
    pinned.pages["/card"] = card("84.5")
    pinned.hook.respond = lambda request: posted.set() or (dead.wait(120) and Response("ok"))
    die_when(pinned, posted, signal.SIGKILL)
    (first,) = pinned.hook.requests
    dead.set()
    assert (pinned.look(), pinned.paid) == ((1, {"headline_changed": "open"}), 200)
    assert [post.headers["webhook-id"] for post in pinned.hook.requests] == [first.headers["webhook-id"]]
    assert len(pinned.mailbox.messages) == 1
