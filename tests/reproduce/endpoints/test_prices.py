"""List prices, cached input and reasoning tokens in the cost."""

import pytest
from genai_prices import Usage as Counted
from genai_prices import calc_price

from driftwatch.measure.runs.take_run import measure
from driftwatch.measure.suites.gate_evidence import observe
from driftwatch.reproduce.call_costs import cost_of
from driftwatch.reproduce.endpoints.prices import ListPrice, price_of
from driftwatch.reproduce.messages import Usage
from driftwatch.spec.endpoint import Endpoint, Price
from driftwatch.spec.gates import Gates
from driftwatch.store.run_records import unpack_record
from tests.support.formats import APIS, Speech, spoken
from tests.support.running import chat

ITEM = [{"input": "2 + 2?", "expected": "4"}]
AT_LIST = "USD at list prices"


@pytest.mark.parametrize(
    ("api", "base_url", "model", "provider"),
    [
        ("openai-chat", None, "gpt-4o-2024-08-06", "openai"),
        ("openai-responses", "https://api.openai.com/v1", "gpt-5.5", "openai"),
        ("anthropic", None, "claude-haiku-4-5-20251001", "anthropic"),
        ("gemini", None, "gemini-3.6-flash", "google"),
        ("bedrock", None, "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "aws"),
        ("openai-chat", "https://api.x.ai/v1", "grok-3", "x-ai"),
        ("openai-chat", "https://openrouter.ai/api/v1", "openai/gpt-4o", "openrouter"),
    ],
)
def test_a_list_price_gives_the_cost_that_its_source_calculates(api, base_url, model, provider):
    price = price_of(Endpoint(api=api, base_url=base_url, model=model))
    counted = Counted(input_tokens=1000, cache_read_tokens=600, output_tokens=300)
    theirs = float(calc_price(counted, model, provider_id=provider).total_price)
    assert (type(price), cost_of(Usage(1000, 300, cached=600), price)) == (ListPrice, pytest.approx(theirs))


@pytest.mark.parametrize(
    "keys",
    [
        {"base_url": "http://127.0.0.1:8000/v1"},
        {"base_url": "https://localhost/v1"},
        {"base_url": "https://gateway.acme.example/v1"},
        {"base_url": "https://api.openai.com.acme.example/v1"},
        {"base_url": "https://acme.openai.azure.com"},
        {"base_url": "${NOT_SET}"},
        {"base_url": "https://"},
        {"model": "acme-coder"},
        {"api": "anthropic", "model": "claude-opus-5-42"},
        {"extra_body": {"service_tier": "priority"}},
        {"api": "command", "command": "true"},
    ],
)
def test_no_price_is_guessed(keys):
    assert price_of(Endpoint(**{"api": "openai-chat", "model": "gpt-4o"} | keys)) is None


def test_the_users_own_price_comes_first():
    own = Price(input=1, output=2)
    assert price_of(Endpoint(api="openai-chat", model="gpt-4o", price=own)) == own


def test_a_dry_run_says_that_it_uses_list_prices(desk):
    desk.endpoint(api="openai-chat", model="gpt-4o", api_key="${NOT_SET}").protocol(10, decode={"max_tokens": 100})
    expected = desk.cli("run", "p", "--dry-run", "--json").json_as("run-dry-run")
    assert (expected["cost"] > 0, expected["list_price"]) == (True, True)
    assert AT_LIST in desk.cli("run", "p", "--dry-run").out
    desk.endpoint(api="openai-chat", model="gpt-4o", price={"input": 1, "output": 1})
    assert AT_LIST not in desk.cli("run", "p", "--dry-run").out


@pytest.fixture
def listed(monkeypatch):
    """Every endpoint without a price has a list price, also on loopback."""
    for module in (
        "reproduce.endpoints.client",
        "reproduce.endpoints.prices",
        "measure.runs.estimates",
        "studies.run_grid",
    ):
        monkeypatch.setattr(f"driftwatch.{module}.price_of", lambda one: one.price or ListPrice(input=0, output=1e6))


def test_a_run_says_so_and_a_cap_holds_it_but_no_gate_is_judged_on_it(desk, serve, listed):
    desk.endpoint(serve(lambda request: spoken("openai-chat", Speech(), request)))
    run = desk.protocol(ITEM, decode={"max_tokens": 9}).run()
    assert (run["cost"], run["list_price"], AT_LIST in desk.cli("show", "last").out) == (9, True, True)
    assert desk.run("--trials", 3, "--max-cost", 20, code=3)["cost"] == 18
    with desk.job() as job:
        run = measure(job, desk.plan(), "e", 1)
        with job.store.read() as session:
            assert observe(session, run, Gates(max_cost_per_accepted=1)).cost is None


@pytest.mark.slow
@pytest.mark.parametrize(("currency", "total"), [("USD", 90), ("JPY", None)])
def test_a_memo_adds_no_dollars_to_another_currency(desk, serve, listed, currency, total):
    desk.endpoint(serve(lambda request: spoken("openai-chat", Speech(), request)))
    runs = [desk.protocol(ITEM, decode={"max_tokens": 9}).run()["run"] for _ in range(2)]
    costs = f"{{currency: {currency}, current: {{per_request: 1000}}}}"
    (desk.root / "memo.yaml").write_text(f"volume: 10\ncosts: {costs}\n")
    memo = desk.cli("compare", *runs, "--memo", "memo.yaml", "--json").json["memo"]
    assert (memo["candidate"]["monthly"] or {}).get("total") == total
    assert any("List prices count only in USD" in line for line in memo["not_tested"]) == (total is None)


@pytest.mark.slow
def test_doctor_pin_and_check_say_so(buyer, listed):
    assert "list price" in buyer("doctor").out
    assert AT_LIST in buyer("pin", "--dry-run").out
    assert AT_LIST in buyer("pin").out
    assert AT_LIST in buyer("check", "--verbose").out
    assert buyer("check", "--json").json["list_price"] is True


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(("cached_input", "cost"), [({"cached_input": 1e5}, 10 + 2), ({}, 30)])
def test_cached_input_has_its_own_price(desk, serve, api, cached_input, cost):
    server = serve(lambda request: spoken(api, Speech(sent=30, cached=20), request))
    run = desk.endpoint(server, api=api, price={"input": 1e6, "output": 0} | cached_input).protocol(ITEM).run()
    assert (run["cost"], run["tokens"]["input"], run["list_price"]) == (cost, 30, False)
    assert desk.attempt()["executions"][0]["usage"]["cached"] == 20


def test_reasoning_that_only_the_total_counts_is_output(ask):
    usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 301}
    usage["completion_tokens_details"] = {"reasoning_tokens": 290}
    assert ask("openai-chat", chat("4", usage=usage)).usage == Usage(10, 291, 290)


def test_usage_that_was_stored_without_cached_tokens_loads():
    stored = {"kind": "execution", "key": [0, "1", 0], "turn": 0, "asked": "", "at": 0, "latency": 0, "request": ""}
    reply = unpack_record(stored | {"reply": {"text": "4", "finish": "stop", "usage": [3, 2, 1]}}).reply
    assert (reply.usage, reply.created) == (Usage(3, 2, 1, 0), None)
