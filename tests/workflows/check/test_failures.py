"""One broken clause, source or endpoint fails alone, and what is missing is never held against the vendor."""

import json
import sqlite3
import zlib
from contextlib import closing

import pytest

from driftwatch.measure.job import start_job
from driftwatch.spec.workspace import Workspace
from driftwatch.store.jobs import JobKind
from tests.support.buyer import card
from tests.support.web import Response


@pytest.mark.slow
def test_a_broken_clause_endpoint_or_decisions_file_stops_no_other_clause(pinned):
    pinned.write("clauses/broken.yaml", "id: broken\ncontract: {vendor: X}\nheadlin: {}\n")
    pinned.write("decisions.yaml", "acknowledgements: 5\n")
    pinned.settings["endpoints"]["spare"] = {"api": "openai-chatt", "model": "m"}
    pinned.drift()
    code, states = pinned.look()
    assert (code, states["headline_divergence"], len(pinned.news)) == (2, "new", 1)
    assert "clauses/broken.yaml:3: headlin: unknown key. Did you mean 'headline'?" in pinned.last.err
    assert "endpoints.spare.api: 'openai-chatt' is not known. Did you mean 'openai-chat'?" in pinned.last.err
    assert "decisions.yaml:1: acknowledgements" in pinned.last.err


@pytest.mark.slow
def test_a_bug_in_one_part_exits_4_and_the_rest_is_checked(pinned, monkeypatch):
    monkeypatch.setattr("driftwatch.measure.snapshots.headline_claims.compare_headline", lambda *arguments: 1 / 0)
    pinned.right["tickets"] = 80
    code, states = pinned.look()
    assert (code, states["private_regression/tickets"]) == (4, "new")
    assert "ZeroDivisionError" in pinned.last.err


def test_check_needs_a_pin_and_spends_nothing_without(buyer):
    result = buyer("check")
    assert (result.code, buyer.paid) == (2, 0)
    assert result.err == "error: clauses/acme.yaml: is not pinned. Run `driftwatch pin acme`.\n"


@pytest.mark.slow
def test_items_that_always_fail_are_not_a_regression(pinned):
    pinned.api = lambda question: question in {f"tickets {n}" for n in range(5)} and Response("boom", 500)
    assert pinned.look() == (3, {"evidence_incomplete": "new"})
    assert pinned.result["private"][0]["status"] == "undecided"
    pinned.api = None
    assert pinned.look() == (0, {"evidence_incomplete": "resolved"})
    assert (pinned.result["private"][0]["score"], pinned.result["status"]) == (90, "met")


@pytest.mark.slow
def test_an_outage_resolves_no_regression(pinned):
    pinned.right["code"] = 70
    assert pinned.look() == (1, {"threshold_breached": "new", "pinned_regression": "new"})
    pinned.api = Response("down", 503)
    assert pinned.look() == (
        3,
        {"threshold_breached": "open", "pinned_regression": "open", "evidence_incomplete": "new"},
    )
    pinned.api, pinned.right["code"] = None, 60
    pinned.look()
    assert pinned.news[0]["pinned_regression"] == "changed"
    pinned.right["code"] = 85
    assert pinned.look() == (0, {"threshold_breached": "resolved", "pinned_regression": "resolved"})


@pytest.mark.slow
def test_another_model_and_a_retired_one(pinned):
    pinned.served = "acme-coder-lite"
    assert pinned.look() == (1, {"model_changed": "new"})
    assert "reports acme-coder-lite, where it reported acme-coder" in pinned.finding("model_changed")["summary"]
    pinned.api = Response({"error": {"message": "The model does not exist", "code": "model_not_found"}}, 404)
    assert pinned.look() == (3, {"model_retired": "new", "model_changed": "open", "evidence_incomplete": "new"})


@pytest.mark.slow
def test_other_items_at_the_same_score_are_named(pinned):
    pinned.right["code"] = range(10, 95)
    assert pinned.look() == (0, {"behaviour_changed": "new"})
    assert "Now failing: code-0, code-1" in pinned.finding("behaviour_changed")["summary"]
    assert pinned.result["pinned"]["flipped"]["gained"] == [f"code-{n}" for n in range(85, 95)]


@pytest.mark.slow
def test_a_rejected_setting_is_an_error_and_people_are_notified(pinned):
    error = {"message": "Unsupported parameter: 'temperature'", "param": "temperature", "code": "unsupported_parameter"}
    pinned.api = Response({"error": error}, 400)
    assert pinned.look() == (2, {"watch_stopped": "new", "evidence_incomplete": "new"})
    assert "temperature" in pinned.finding("evidence_incomplete")["summary"]
    assert all("temperature" in request.json for request in pinned.vendor.requests if request.method == "POST")


def test_a_second_check_is_refused_while_one_runs(pinned):
    with start_job(Workspace.open(pinned.root), JobKind.CHECK):
        result = pinned("check", "--json")
    assert (result.code, pinned.paid, result.json["schema"]) == (3, 0, 1)


@pytest.mark.slow
def test_clauses_that_share_an_endpoint_and_a_digest_share_the_run(buyer):
    buyer.write("clauses/twin.yaml", buyer.clause | {"id": "twin"})
    assert (buyer("pin").code, buyer.paid) == (0, 400)
    assert (buyer("check").code, buyer.paid) == (0, 200)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lock", "told"),
    [("<<<<<<< HEAD\n", "driftwatch.lock:1: is damaged"), (json.dumps({"format": 99}), "a newer driftwatch")],
)
def test_a_lock_that_cannot_be_read_does_not_hold_back_pending_alerts(pinned, lock, told):
    pinned.pages["/card"], pinned.hook_status = card("87.0"), 500
    pinned.look()
    pinned.hook_status = 200
    pinned.write("driftwatch.lock", lock)
    result = pinned("check")
    assert (result.code, told in result.err) == (2, True)
    assert ["headline_changed" in pinned.news[0], pinned.news[1]] == [True, {"watch_stopped": "opened"}]


@pytest.mark.slow
def test_secrets_reach_no_output_store_report_or_alert(buyer, monkeypatch):
    key, token = "sk-very-secret-key-123", "hook-token-987654321"
    monkeypatch.setenv("ACME_KEY", key)
    monkeypatch.setenv("HOOK", f"{buyer.hook.url}/{token}")
    buyer.settings["endpoints"]["acme"]["api_key"] = "${ACME_KEY}"
    buyer.settings["alerts"]["ops"]["url"] = "${HOOK}"
    seen = [buyer("pin")]
    buyer.api, buyer.hook_status = Response({"error": {"message": f"Incorrect API key: {key}"}}, 401), 500
    seen.append(buyer("check"))
    told = [buyer.hook.requests[0].body.decode(), *(part.as_string() for part in buyer.mailbox.messages)]
    seen += [buyer("check", "--json"), buyer("status"), buyer("doctor"), buyer("report")]
    told += [result.out + result.err for result in seen]
    told += [(buyer.root / name).read_text() for name in ("report.html", "driftwatch.lock")]
    assert "the endpoint refused the credentials" in told[0]
    assert "Incorrect API key" in seen[1].out
    assert not [text for text in [*told, *stored_text(buyer.root)] if key in text or token in text]


def stored_text(root):
    with closing(sqlite3.connect(root / ".driftwatch/store.db")) as database:
        blobs = [
            zlib.decompress(data).decode(errors="replace") for (data,) in database.execute("SELECT data FROM blob")
        ]
        return [*database.iterdump(), *blobs]


def test_a_test_set_that_cannot_be_had_is_a_finding(pinned):
    pinned.write_protocol("code", test_set={"source": f"{pinned.vendor.url}/gone.jsonl", "sha256": "ab" * 32})
    assert (pinned.look(), pinned.paid) == ((3, {"watch_stopped": "new", "evidence_incomplete": "new"}), 100)
