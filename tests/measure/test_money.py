"""Forecasts from measured use, and the cap that holds without `max_cost`."""

import itertools
import threading
import time

import pytest

from tests.support.judging import RUBRIC, material, verdict
from tests.support.running import chat

PRICE = {"input": 1000, "output": 1000}
"""A token costs 0.001."""
SENT = 10


class Meter:
    """Answers rightly, and counts `tokens` for each reply: a number, or a function of the request."""

    def __init__(self, tokens, answer=lambda request: "yes"):
        self.tokens, self.answer, self.billed, self.ids = tokens, answer, [], itertools.count()

    def __call__(self, request):
        tokens = self.tokens(request) if callable(self.tokens) else self.tokens
        self.billed.append(SENT + tokens)
        usage = {"prompt_tokens": SENT, "completion_tokens": tokens}
        return chat(self.answer(request), usage=usage, id=f"reply-{next(self.ids)}")

    def take(self):
        """The requests and the tokens since the last time."""
        billed, self.billed = self.billed, []
        return len(billed), sum(billed)


@pytest.fixture
def meter(buyer, serve):
    """The buyer's one suite, `code`, of 100 items without `max_tokens`, on a priced endpoint."""
    server = serve(meter := Meter(90))
    buyer.settings["endpoints"]["acme"] |= {"base_url": f"{server.url}/v1", "price": PRICE}
    del buyer.clause["headline"], buyer.clause["private"]
    return meter


def capped(clause):
    return [problem["capped"] for problem in clause["problems"]]


@pytest.mark.slow
@pytest.mark.parametrize("concurrency", [1, 8, 200])
@pytest.mark.parametrize("priced", [True, False])
def test_a_pin_stops_at_five_times_its_forecast(buyer, meter, concurrency, priced):
    buyer.clause["trials"]["baseline"] = 2
    told, forecast = buyer("pin", "--dry-run").out, buyer("pin", "--dry-run", "--json").json
    assert ("up to" in told, "at an assumed length" in told, forecast["basis"]) == (False, True, "assumed")
    buyer.settings["endpoints"]["acme"] |= {"concurrency": concurrency, "price": PRICE if priced else None}
    meter.tokens = lambda request: time.sleep(0.05) or 30_000
    assert (buyer.look("pin")[0], capped(buyer.result)) == (3, [True])
    requests, tokens = meter.take()
    assert 0 < tokens / 1000 <= 5 * forecast["cost"] / 2, "the first of the two trials shows it"
    message = buyer.result["problems"][0]["message"]
    used = f"{tokens / 1000:,.2f}" if priced else f"{tokens:,} tokens"
    assert f"acme used {used} in {requests} requests, where the forecast for all 100 was 10" in message
    assert ("run the command again" in message, "max_cost" in message) == (True, True)


@pytest.mark.slow
@pytest.mark.parametrize("first_cap", [None, {"check": 100}, {"run": 100}])
def test_a_stopped_pin_goes_on_without_buying_a_reply_twice(buyer, meter, first_cap):
    buyer.clause["private"] = [{"protocol": "tickets"}]
    buyer.settings["max_cost"] = first_cap or {}
    meter.tokens = lambda request: 30_000 if "tickets" in request.body.decode() else 90
    assert (buyer.look("pin")[0], capped(buyer.result)) == (3, [True])
    assert buyer("pin", "--dry-run", "--json").json["cost"] == pytest.approx(200 * 0.1 + 200 * 30.01)
    buyer.settings["max_cost"] = {}
    assert (buyer.look("pin")[0], buyer.result["private"][0]["score"], meter.take()[0]) == (0, 100, 400)
    assert buyer("verify").code == 0
    assert (buyer.look("pin", "--reason", "Anew")[0], meter.take()[0]) == (0, 400)


@pytest.mark.slow
def test_a_stopped_run_goes_on_under_a_higher_cap_and_a_finished_one_is_not_used_again(buyer, meter):
    def run(*options):
        result = buyer("run", "code", "--endpoint", "acme", "--json", *options)
        return result.code, result.json["cost"], meter.take()[0]

    code, cost, bought = run("--max-cost", 5)
    assert (code, 3 < cost <= 5) == (3, True)
    assert run("--max-cost", 50) == (0, 10, 100 - bought)
    assert run() == (0, 10, 100)


@pytest.mark.slow
def test_forecasts_come_from_the_measured_use(buyer, meter):
    buyer.write_protocol("code", decode={"max_tokens": 16_384})
    before = buyer("check", "--dry-run", "--json").json
    assert (before["basis"], before["cost"] > 1638) == ("max_tokens", True)
    (pinned,) = buyer("pin", "--json").json["forecasts"]
    assert (pinned["quiet_check"]["cost"], pinned["quiet_year"]["cost"]) == (10, 520)
    after = buyer("check", "--dry-run", "--json").json
    assert (after["basis"], after["cost"], after["largest_check"]["cost"]) == ("measured", 10, 30)
    assert "100 requests, costing about 10.00 by measured use" in buyer("check", "--dry-run").out
    run = buyer("run", "code", "--endpoint", "acme", "--dry-run", "--json").json_as("run-dry-run")
    assert (run["cost"], run["input_tokens"], run["output_tokens"]) == (10, 1000, 9000)

    buyer.write_suite("code", 200)
    assert buyer("run", "code", "--endpoint", "acme", "--dry-run", "--json").json["cost"] == 20
    buyer.write_protocol("code", decode={"max_tokens": 16_384, "reasoning_effort": "high"})
    assert buyer("run", "code", "--endpoint", "acme", "--dry-run", "--json").json["basis"] == "max_tokens"
    buyer.write_protocol("code", decode={"max_tokens": 16_384})
    buyer.settings["endpoints"]["acme"]["model"] = "another"
    assert buyer("run", "code", "--endpoint", "acme", "--dry-run", "--json").json["basis"] == "max_tokens"


@pytest.mark.slow
def test_a_checks_cap_does_not_creep_up_and_a_person_can_accept_the_new_use(buyer, meter):
    buyer("pin")
    meter.tokens = 390
    assert buyer.look() == (0, {})
    assert buyer("check", "--dry-run", "--json").json["cost"] == 40
    meter.tokens = 1590
    for _ in range(2):
        meter.take()
        code, findings = buyer.look()
        assert (code, capped(buyer.result), meter.take()[1] <= 5 * 10_000) == (3, [True], True)
        assert buyer.result["status"] != "breached"
        assert set(findings) <= {"evidence_incomplete", "watch_stopped", "service_changed"}
    assert "`driftwatch run code --endpoint acme`" in buyer.result["problems"][0]["message"]
    assert buyer("run", "code", "--endpoint", "acme").code == 0
    assert (buyer.look()[1]["service_changed"], buyer.result["status"], buyer.result["problems"]) == ("open", "met", [])


@pytest.mark.slow
@pytest.mark.parametrize("max_cost", [{}, {"check": 20}])
def test_the_channels_are_notified_of_a_stop_and_of_its_end(buyer, meter, max_cost):
    buyer("pin")
    buyer.settings["max_cost"], meter.tokens = max_cost, 30_000
    assert (buyer.look()[0], buyer.news[0]["watch_stopped"], len(buyer.mailbox.messages)) == (3, "opened", 1)
    assert "max_cost" in buyer.hook.requests[0].body.decode()
    meter.tokens = 90
    assert (buyer.look()[0], buyer.news[0]["watch_stopped"], buyer.result["status"]) == (0, "resolved", "met")


@pytest.mark.slow
def test_an_endpoint_that_runs_away_leaves_the_others_their_checks(buyer, meter):
    buyer.write("clauses/other.yaml", buyer.clause | {"id": "other", "endpoint": "acme-2"})
    buyer("pin")
    meter.tokens = 30_000
    stopped, other = buyer("check", "--json").json["clauses"]
    assert (capped(stopped), capped(other), other["status"]) == ([True], [], "met")


@pytest.mark.slow
def test_max_cost_takes_the_place_of_the_default_cap_only_where_there_is_a_price(buyer, meter):
    buyer("pin")
    meter.tokens, buyer.settings["max_cost"] = 3000, {"check": 1000}
    assert buyer.look() == (0, {})
    buyer.settings["max_cost"] = {"check": 100}
    assert (buyer.look()[0], capped(buyer.result)) == (3, [True])
    buyer.settings["max_cost"], buyer.settings["endpoints"]["acme"]["price"] = {"check": 1000}, None
    assert (buyer.look()[0], capped(buyer.result)) == (3, [True])


@pytest.mark.slow
@pytest.mark.parametrize(("items", "at_pin", "later"), [(100, 3005, 3005), (5, 1, 400)])
def test_a_model_that_reasons_and_a_tiny_suite_are_not_stopped(buyer, meter, items, at_pin, later):
    buyer.write_suite("code", items)
    meter.tokens = at_pin
    assert buyer.look("pin")[0] == 0
    meter.tokens = later
    buyer.look()
    assert capped(buyer.result) == []


@pytest.mark.slow
def test_cuts_that_were_there_at_the_pin_do_not_stop_an_endpoint_that_counts_no_tokens(buyer):
    buyer.write_protocol("code", decode={"max_tokens": 4096})
    buyer.clause["pinned"] |= {"fixed_budget": True, "at_least": 50}
    buyer.api = lambda question: question.startswith("code 9") and chat("", "length")
    buyer("pin")
    assert (buyer.look()[0], capped(buyer.result)) == (0, [])


@pytest.mark.slow
def test_a_roomy_max_tokens_does_not_make_calls_go_singly(buyer, meter):
    buyer.write_protocol("code", decode={"max_tokens": 65_536})
    buyer("pin")
    together, number = threading.Barrier(8, timeout=30), itertools.count()
    meter.tokens = lambda request: (20 <= next(number) < 28 and together.wait(), 90)[1]
    assert (buyer.look(), together.broken) == ((0, {}), False)


@pytest.mark.slow
def test_a_judge_has_a_forecast_and_a_cap_of_its_own(buyer, meter, serve):
    server = serve(judge := Meter(190, lambda request: verdict(material(request)["answer"])))
    endpoint = {"api": "openai-chat", "base_url": server.url, "model": "m", "judge": True, "price": PRICE}
    buyer.settings["endpoints"]["j"] = endpoint
    buyer.write_protocol("code", scorer=RUBRIC)
    buyer("pin")
    forecast = buyer("check", "--dry-run", "--json").json
    assert (forecast["basis"], 100 * 0.1 + 150 * 0.2 <= forecast["cost"] < 70) == ("measured", True)
    judge.tokens = 4990
    judge.take()
    assert (buyer.look()[0], capped(buyer.result)) == (3, [True, True])
    assert (judge.take()[1] / 1000 <= 5 * forecast["cost"], buyer.result["status"] != "breached") == (True, True)


@pytest.mark.parametrize(
    "command",
    [
        ("sensitivity", "code", "--endpoint", "acme", "--trials", 2, "--attempts", 2),
        ("compare", "acme", "acme-2", "--protocol", "code"),
    ],
)
def test_other_commands_stop_too(buyer, meter, command):
    meter.tokens = 30_000
    result = buyer(*command)
    assert (result.code, "5 times its forecast" in result.err, "up to" in result.err) == (3, True, False)
    assert meter.take()[0] < 40


def hanging(seconds, which):
    return lambda request: (which(request) and time.sleep(seconds), 90)[1]


@pytest.mark.slow
def test_a_time_out_counts_as_spent_but_one_does_not_stop_a_small_check(buyer, meter):
    buyer.write_protocol("code", decode={"max_tokens": 100_000})
    buyer("pin")
    buyer.settings["endpoints"]["acme"] |= {"timeout": 2, "retries": 1}
    number = itertools.count()
    meter.tokens = hanging(3, lambda request: next(number) == 0)
    assert (buyer.look(), buyer.result["pinned"]["latest"]["cost"] > 110) == ((0, {}), True)


@pytest.mark.slow
def test_time_outs_among_replies_reach_the_cap_and_time_outs_alone_are_an_outage(buyer, meter):
    buyer.write_protocol("code", decode={"max_tokens": 100_000})
    buyer("pin")
    buyer.settings["endpoints"]["acme"] |= {"timeout": 0.3, "concurrency": 1}
    number = itertools.count()
    meter.tokens = hanging(0.6, lambda request: next(number) % 4 == 0)
    assert (buyer.look()[0], capped(buyer.result)) == (3, [True])
    assert "7 timed out" in buyer.result["problems"][0]["message"]
    meter.tokens = hanging(0.6, lambda request: True)
    assert (buyer.look()[0], capped(buyer.result)) == (3, [False])
