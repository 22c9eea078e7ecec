"""Tokens, cost, latency, served models and retirement, from a scripted vendor on loopback to each output."""

import json
import zipfile

import pytest

from driftwatch.reproduce.runner.calls import Caller
from driftwatch.reproduce.tally import Tally
from driftwatch.store import run_records
from tests.support.web import Response

pytestmark = pytest.mark.slow

CHANGED, RETIRING, MODEL = "service_changed", "model_retiring", "/v1/models/acme-coder"


class Metered:
    """Item n takes 100 input tokens, and `factor` times 10 (n + 1) output tokens."""

    def __init__(self):
        self.factor, self.counts, self.others, self.down, self.headers = 1, True, 0, (), {}

    def __call__(self, question):
        number = int(question.split()[1])
        if number in self.down:
            return Response({"error": {"message": "no"}}, 400)
        body = {"choices": [{"message": {"content": "yes"}, "finish_reason": "stop"}]}
        usage = {"usage": {"prompt_tokens": 100, "completion_tokens": self.factor * 10 * (number + 1)}}
        model = {"model": "acme-mini" if number < self.others else "acme-coder"}
        return Response(body | model | (usage if self.counts else {}), headers=self.headers)


@pytest.fixture
def vendor(watch, monkeypatch):
    """The API of a watch with one suite of 20 items and no card. Each call is recorded as taking `seconds`."""
    buyer, record = watch.buyer, Caller._record
    buyer.api = api = Metered()
    api.seconds, api.endpoint = 1.0, buyer.settings["endpoints"]["acme"]
    monkeypatch.setattr(
        Caller, "_record", lambda self, call, outcome, _, cost: record(self, call, outcome, api.seconds, cost)
    )
    del buyer.clause["headline"], buyer.clause["private"]
    buyer.clause["pinned"] = {"protocol": "code", "at_least": 10}
    buyer.write_suite("code", 20)
    api.endpoint["price"] = {"input": 10, "output": 100}
    watch.save()
    return api


def weeks(watch, *days, kind=CHANGED):
    return [watch.look("check", day=day).get(kind) for day in days]


def summary(watch, kind=CHANGED):
    return next(one["summary"] for one in watch.result["findings"] if one["kind"] == kind)


def test_doubled_tokens_are_told_once_with_their_cost_and_resolve(watch, vendor, monkeypatch):
    watch("pin")
    vendor.factor = 2
    assert weeks(watch, 7, 14) == [None, "new"]
    assert (watch.result["status"], watch.news, watch.due) == ("met", {CHANGED: "opened"}, [])
    assert summary(watch).startswith(
        "code: output tokens per item went from 105 to 210 (+100%), first seen on 11 Jan 2027. At today's price, 1,000 "
        "items cost 22.00 instead of 11.50. That is 10.92 more a year for testing alone, at one full trial a week"
    )

    watch.buyer.clause["pinned"]["yearly_volume"] = 2_000_000
    watch.save()
    with monkeypatch.context() as patch:
        patch.setattr(run_records, "_records_in", None)  # No stored reply may be read.
        assert watch.look("check", "--cards-only", day=15) == {CHANGED: "open"}
    assert "21,000.00 more a year, on your 2,000,000 items like these" in summary(watch)

    vendor.factor = 1
    assert weeks(watch, 21, 28, 35) == ["open", "resolved", None]


def test_each_output_shows_the_course_and_the_vendor_sees_no_cost(watch, vendor):
    watch.buyer.clause["pinned"]["yearly_volume"] = 2_345_678
    watch.save()
    watch("pin")
    vendor.factor, vendor.others = 2, 3
    weeks(watch, 7, 14)
    assert "served 3 of the latest 20 replies (15%)" in summary(watch, "model_changed")
    assert watch.result["pinned"]["other_model_percent"] == 15

    (suite,) = watch("history", "acme", "--json").json_as("history")["service"]
    assert [(one["output_tokens"], one["cost"]) for one in suite["looks"]] == [
        (105, 0.0115),
        (210, 0.022),
        (210, 0.022),
    ]
    assert "210 ##########" in watch("history", "acme").out

    watch("status", "--metrics", watch.root / "m.prom")
    metrics = (watch.root / "m.prom").read_text()
    for line in ('output_tokens_per_item{clause="acme",look="latest",protocol="code"} 210', '"code"} 0.15', "} 0.022"):
        assert line in metrics

    watch("report", "-o", watch.root / "r.md")
    report = (watch.root / "r.md").read_text()
    for text in ("Output tokens per item", "from 105 to 210", "Cost of 1,000 items", "15% of the last check"):
        assert text in report

    assert "went from 105 to 210" in watch("notice", "acme", "--draft").out
    assert "In 15% of a test's replies" in " ".join(watch.last.out.split())
    assert "22.00" not in watch.last.out
    assert watch("pack", "acme", "-o", watch.root / "p.zip").code == watch("verify", watch.root / "p.zip").code == 0
    with zipfile.ZipFile(watch.root / "p.zip") as pack:
        texts = "".join(pack.read(name).decode() for name in ("result.json", "report.html", "clause.yaml"))
    assert "went from 105 to 210" in texts
    assert not any(word in texts for word in ("Cost of 1,000", "input_price", "2345678", "2,345,678"))


def test_a_slower_service_is_told_after_weeks_unless_we_send_more_at_once(watch, vendor):
    watch("pin")
    vendor.seconds = 4.0
    assert weeks(watch, 28, 35, 42, 49) == [None, None, None, "new"]
    assert "latency per item went from 1 s to 4 s" in summary(watch)
    assert "a year" not in summary(watch)
    assert watch.look("pin", "acme", "--reason", "accepted", day=50)[CHANGED] == "resolved"

    vendor.seconds, vendor.endpoint["concurrency"] = 16.0, 32
    watch.save()
    assert weeks(watch, 84, 91, 98, 105, 112)[1:] == [None] * 4


def edit_price(watch, vendor):
    vendor.endpoint["price"] = {"input": 50, "output": 500}


def ask_for_more(watch, vendor):
    vendor.factor, vendor.endpoint["extra_body"] = 3, {"verbosity": "high"}


def stop_counting(watch, vendor):
    vendor.counts = False


def fail_the_short_items(watch, vendor):
    vendor.down = range(1, 20, 2) if vendor.down else range(2, 10)


@pytest.mark.parametrize("change", [edit_price, ask_for_more, stop_counting, fail_the_short_items])
def test_our_own_changes_and_gaps_are_not_the_vendors(watch, vendor, change):
    watch("pin")
    change(watch, vendor)
    watch.save()
    assert weeks(watch, 7, 14, 21, 28) == [None] * 4


def test_longer_items_that_join_a_suite_are_no_change(watch, vendor):
    watch.buyer.clause["private"] = [{"protocol": "code"}]
    del watch.buyer.clause["pinned"]
    watch.buyer.write_protocol("code", {"grows": True})
    watch.save()
    watch("pin")
    watch.buyer.write_suite("code", 60)
    assert weeks(watch, 7, 14, kind=f"{CHANGED}/code") == [None, None]
    vendor.factor = 2
    assert weeks(watch, 21, 28, kind=f"{CHANGED}/code") == [None, "new"]


def test_a_regrade_keeps_the_tokens_of_the_replies(watch, vendor):
    watch("pin")
    vendor.factor = 2
    weeks(watch, 7)
    suite = watch.root / "suites/code.jsonl"
    suite.write_text(suite.read_text().replace('"yes"', '"no"', 1))
    watch("pin", "acme", "--reason", "an answer was wrong", day=8)
    pin = json.loads((watch.root / "driftwatch.lock").read_text())["clauses"]["acme"]["suites"]["code"]
    assert (len(pin["earlier_runs"]), pin["tokens"]) == (1, [100, 105])
    assert weeks(watch, 14) == ["new"]


def test_a_clone_holds_tokens_to_the_lock(watch, vendor, tmp_path_factory):
    watch("pin")
    watch.move_to_a_clone(tmp_path_factory.mktemp("clone") / "work")
    vendor.factor = 2
    assert weeks(watch, 7, 14) == [None, "new"]
    vendor.factor = 1
    assert weeks(watch, 21, 28) == ["open", "resolved"]


def test_a_baseline_that_kept_only_its_totals_still_counts(watch, vendor, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Tally, "meter", lambda self, records: None)
        watch("pin")
    vendor.factor = 2
    assert weeks(watch, 7, 14) == [None, "new"]
    assert "from 105 to 210" in summary(watch)


def test_recorded_replies_have_no_service(watch, vendor):
    watch.buyer.settings["endpoints"]["acme"] = {"api": "replay", "file": "replies.jsonl"}
    rows = ({"id": f"code-{n}", "output": "yes", "usage": {"input_tokens": 9, "output_tokens": 9}} for n in range(20))
    watch.buyer.write("replies.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    watch.save()
    watch.look("pin")
    assert (watch.result["pinned"]["service"], watch.result["retirement"]) == (None, None)


def announce(watch, day):
    watch.buyer.vendor.catalogue[MODEL] = Response({"id": "acme-coder", "object": "model", "shutdown_date": day})


def retires(watch):
    return [one["due"] for one in watch.result["position"]["deadlines"] if one["id"] == "retires"]


def test_a_day_of_shutdown_becomes_a_deadline_that_only_the_vendor_can_take_back(watch, vendor):
    announce(watch, None)
    assert watch.look("pin") == {}
    announce(watch, "2027-03-01")
    assert (watch.look("check", day=7), retires(watch)) == ({RETIRING: "new"}, ["2027-03-01"])
    assert "1 Mar 2027 as the day on which acme-coder is shut down" in summary(watch, RETIRING)
    watch("report", "-o", watch.root / "r.ics")
    assert "20270301" in (watch.root / "r.ics").read_text()

    watch.buyer.vendor.lookups.clear()
    assert watch.look("check", "--cards-only", day=8) == {RETIRING: "open"}
    assert watch.buyer.vendor.requests == watch.buyer.vendor.lookups == []
    for page in (Response("busy", 503), Response("<html>"), Response({"id": "x", "shutdown_date": "soon"})):
        watch.buyer.vendor.catalogue[MODEL] = page
        assert (watch.look("check", day=14), retires(watch)) == ({RETIRING: "open"}, ["2027-03-01"])
        assert watch.result["problems"] == []
    assert watch.look("check", day=35) == {RETIRING: "open", "deadline_near/retires": "new"}

    announce(watch, "2027-09-01")
    watch.look("check", day=42)
    assert watch.news[RETIRING] == "changed"
    announce(watch, None)
    assert (watch.look("check", day=49), retires(watch)) == ({RETIRING: "resolved"}, [])


def test_a_day_in_the_replies_stands_while_only_the_catalogue_is_read(watch, vendor):
    announce(watch, None)
    vendor.headers = {"Sunset": "Tue, 01 Jun 2027 00:00:00 GMT"}
    assert watch.look("pin") == {RETIRING: "new"}
    watch.look("check", day=7)
    vendor.down = range(20)
    assert (weeks(watch, 14, kind=RETIRING), retires(watch)) == (["open"], ["2027-06-01"])


def test_a_successor_ends_the_retirement_of_the_model_before(watch, vendor):
    announce(watch, "2027-09-01")
    watch("pin")
    watch.buyer.clause["successors"] = [{"since": "2027-01-10", "endpoint": "acme-2"}]
    watch.save()
    assert (weeks(watch, 7, kind=RETIRING), retires(watch)) == (["resolved"], [])


def test_an_endpoint_that_may_not_be_tested_is_not_asked(watch):
    announce(watch, "2027-09-01")
    watch.buyer.clause["contract"]["may_test"] = False
    watch.save()
    for command in ("pin", "check"):
        assert RETIRING not in watch.look(command)
        assert watch.buyer.vendor.lookups == []
