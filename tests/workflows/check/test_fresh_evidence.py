"""Replies that a cache gives again, and a recording that has not changed, count once."""

import itertools
import json
import random
from datetime import timedelta

import pytest

from driftwatch.base.clock import utc_now
from driftwatch.spec.workspace import Workspace
from driftwatch.wording.result_text import result_lines
from driftwatch.workflows.check import check
from tests.support.web import Response

pytestmark = pytest.mark.slow


class Gateway:
    """Gives each reply an id and a time stamp. While it caches, a question gets its last reply again."""

    def __init__(self, name=lambda number: f"chatcmpl-{number}", caches=lambda question: False):
        self.name, self.caches, self.kept, self.numbers = name, caches, {}, itertools.count()

    def __call__(self, question):
        if not (self.caches(question) and question in self.kept):
            number = next(self.numbers)
            choice = {"message": {"content": "yes" if int(question.split()[1]) < 90 else "no"}, "finish_reason": "stop"}
            self.kept[question] = {
                "id": self.name(number),
                "created": 1_790_000_000 + number // 500,
                "choices": [choice],
            }
        return Response(self.kept[question])


def test_a_cache_that_repeats_the_pins_replies_is_named_and_meets_nothing(buyer):
    buyer.api = gateway = Gateway()
    buyer.look("pin")
    gateway.caches = lambda question: True
    assert (buyer.look(), buyer.result["status"]) == ((1, {"evidence_incomplete": "new"}), "undecided")
    assert "100 of 100 results repeat earlier replies" in buyer.finding("evidence_incomplete")["summary"]
    assert ("cache" in buyer.finding("evidence_incomplete")["summary"], buyer.paid) == (True, 200)
    assert (buyer("pack", "acme", "-o", "p.zip").code, buyer("verify", "p.zip", "--json").json["confirmed"]) == (
        0,
        True,
    )
    assert "come from a cache" in buyer("doctor").out
    assert "a cache repeated the earlier replies" in buyer("pin", "--reason", "Anew").err

    gateway.caches = lambda question: False
    assert (buyer.look(), buyer.result["status"]) == ((0, {"evidence_incomplete": "resolved"}), "met")
    assert buyer.result["pinned"]["trials"] == 1


def test_a_pin_through_a_cache_has_one_trial_and_says_why(buyer):
    buyer.api = Gateway(caches=lambda question: True)
    buyer.settings["endpoints"]["acme"]["concurrency"] = 1
    result = buyer("pin")
    assert (result.code, "Cache, code: 100 of 200 results repeat" in result.out) == (0, True)
    assert (buyer.look()[1], buyer.result["pinned"]["trials"]) == ({"evidence_incomplete": "new"}, 1)


def test_cached_items_count_as_missing_beside_fresh_ones(buyer):
    buyer.api = gateway = Gateway()
    buyer.look("pin")
    gateway.caches = lambda question: question.startswith("code") and int(question.split()[1]) < 30
    assert buyer.look()[1] == {"evidence_incomplete": "new"}
    assert (buyer.result["pinned"]["latest"]["repeated"], buyer.result["pinned"]["best_score"]) == (30, 90)


def test_samples_that_repeat_each_other_are_no_samples(buyer):
    buyer.write_protocol("code", attempts={"samples": 2, "aggregation": "pass@k"})
    buyer.settings["endpoints"]["acme"]["concurrency"] = 1
    buyer.api = gateway = Gateway()
    buyer.look("pin")
    gateway.kept.clear()
    gateway.caches = lambda question: True
    assert (buyer.look()[1], buyer.result["pinned"]["latest"]["repeated"]) == ({"evidence_incomplete": "new"}, 100)


@pytest.mark.parametrize("name", [lambda number: "chatcmpl-1", lambda number: None], ids=["one id", "no id"])
def test_ids_that_tell_nothing_are_no_cache(buyer, name):
    buyer.api = Gateway(name)
    assert [buyer.look("pin"), buyer.look(), buyer.look()] == [(0, {})] * 3
    assert buyer.result["pinned"]["trials"] == 2


def record(buyer, seed, trials):
    draw = random.Random(seed).random
    rows = ({"id": f"code-{n}", "output": "yes" if draw() < 0.86 else "no"} for _ in range(trials) for n in range(100))
    buyer.write("replies.jsonl", "\n".join(map(json.dumps, rows)))


def test_a_recording_from_before_the_card_moved_shows_no_divergence_and_asks_for_a_new_one(cli, tmp_path):
    assert [cli("init").code, cli("pin").code] == [0, 0]
    page, recording = tmp_path / "cards/example.md", tmp_path / "recorded/example.jsonl"
    page.write_text(page.read_text().replace("84.0", "94.0"))
    found = {one["kind"]: one["summary"] for one in cli("check", "--json").json["clauses"][0]["findings"]}
    assert (list(found), "Record them again" in found["evidence_incomplete"]) == (
        ["headline_changed", "evidence_incomplete"],
        True,
    )
    recording.write_text(recording.read_text() * 2)
    assert cli("check", "--json").json["clauses"][0]["findings"][0]["kind"] == "headline_divergence"


def test_a_recording_counts_once_and_shows_its_age(buyer):
    buyer.settings["endpoints"]["acme"] = {"api": "replay", "file": "replies.jsonl"}
    del buyer.clause["headline"], buyer.clause["private"]
    record(buyer, 1, 2)
    buyer.look("pin")
    record(buyer, 2, 1)
    buyer.look()
    first = buyer.result["pinned"]
    assert (first["status"], first["trials"], first["recorded"]) == ("undecided", 1, True)

    for week in range(1, 9):
        (result,) = check(Workspace.open(buyer.root), clock=lambda week=week: utc_now() + timedelta(weeks=week)).clauses
    assert (result.status, result.pinned.trials, list(result.pinned.interval)) == ("undecided", 1, first["interval"])
    assert "(56 days old), and counts once" in dict(result_lines(result))["Recorded, code"]

    record(buyer, 3, 1)
    buyer.look()
    assert buyer.result["pinned"]["trials"] == 2
