"""From `init` to a first verdict on a reasoning model, by the README and the product's own messages."""

import itertools
import json
import re
import time

import pytest

from tests.support.buyer import card
from tests.support.formats import Speech, spoken
from tests.support.judging import RUBRIC, material, verdict
from tests.support.machine import shared
from tests.support.running import error
from tests.support.web import Response

THOUGHT = 3000


class Reasoner:
    """Rejects a temperature, and thinks before each answer: for so many tokens as `thinks` gives for the question."""

    def __init__(self, answers, *, pause=0.0):
        self.answers, self.pause, self.ids = answers, pause, itertools.count()
        self.thinks = lambda question: THOUGHT
        self.takes_temperature, self.most, self.throttled_until = False, 100_000, 0.0

    def __call__(self, request):
        if request.method == "GET":
            return Response(card("80.0").replace("HumanEval<", "GSM8K<"), headers={"Content-Type": "text/html"})
        body = request.json
        if time.monotonic() < self.throttled_until:
            return error(429, "Resource exhausted. Please try again later.")
        if "temperature" in body and not self.takes_temperature:
            return error(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        if (budget := body.get("max_tokens", 4096)) > self.most:
            return error(400, f"max_tokens is too large: {budget}. This model supports at most {self.most} tokens.")
        question = body["messages"][-1]["content"]
        said = {"reasoning": "Let me see. " * 4, "id": f"reply-{next(self.ids)}", "piece": 6}
        if "stop" in body:
            speech = Speech("", generated=20, **said)
        elif budget <= (thought := self.thinks(question)):
            speech = Speech("", ending="length", generated=budget, **said)
        else:
            speech = Speech(self.answers(request), generated=thought + 5, **said)
        return spoken("openai-chat", speech, request, self.pause)


def printed_yaml(text):
    """The lines that `doctor` says to write."""
    return "".join(line[4:] + "\n" for line in text.splitlines() if line.startswith("    "))


def test_from_init_to_a_right_first_verdict(tmp_path, serve, cli):
    rows = [json.loads(line) for line in shared("benchmarks/gsm8k/test.jsonl").read_text().splitlines()]
    answers = {row["question"]: row["answer"].rpartition("#### ")[2] for row in rows}
    answers |= {f"Ticket {n}": "billing" for n in range(10)}

    def answer(request):
        question = request.json["messages"][-1]["content"].partition("\n\nThink")[0]
        return answers.get(question, "47") if question.startswith("Ticket") else f"#### {answers.get(question, 41)}"

    server = serve(vendor := Reasoner(answer, pause=0.25))
    # A whole reply takes longer than the time-out, which is on silence.
    endpoint = {"api": "openai-chat", "base_url": f"{server.url}/v1", "model": "r1", "timeout": 2, "concurrency": 20}
    (tmp_path / "driftwatch.yaml").write_text(json.dumps({"endpoints": {"acme": endpoint}}))

    claim = ("--model", "Acme Coder", "--benchmark", "GSM8K", "--id", "acme")
    result = cli("init", "--card", f"{server.url}/card", *claim, "--endpoint", "acme")
    protocol, clause = tmp_path / "protocols/acme.yaml", tmp_path / "clauses/acme.yaml"
    assert (result.code, "temperature: provider_default, max_tokens: 16384" in result.err) == (0, True)
    assert not any(question in request.body.decode() for question in answers for request in server.requests)

    cli("datasets", "add", shared("benchmarks/gsm8k/test.jsonl"))
    protocol.write_text(protocol.read_text() + "test_set: {limit: 20}\n")
    terms = "  at_least: 80\nprivate: [{protocol: tickets}]\ntrials: {baseline: 2, max: 3}\n"
    clause.write_text(clause.read_text() + terms)
    (tmp_path / "tickets.csv").write_text("input,expected\n" + "".join(f"Ticket {n},billing\n" for n in range(10)))
    tickets = "id: tickets\ntest_set: {source: tickets.csv}\nscorer: {type: exact}\n"
    (tmp_path / "protocols/tickets.yaml").write_text(tickets + "decode: {temperature: 0, max_tokens: 256}\n")

    result = cli("doctor")
    assert (result.code, "Write this in protocols/tickets.yaml" in result.out) == (2, True)
    (tmp_path / "protocols/tickets.yaml").write_text(tickets + printed_yaml(result.out))
    assert [cli(*step).code for step in (["doctor"], ["pin", "--dry-run"], ["pin"])] == [0, 0, 0]

    vendor.throttled_until = time.monotonic() + 60
    result = cli("check", "--json")
    (checked,) = result.json_as("check")["clauses"]
    assert (result.code, checked["status"], checked["findings"]) == (0, "met", [])
    suites = (checked["pinned"], *checked["private"])
    assert [(one["score"], one["counts"]["system_errors"], one["latest"]["cut"]) for one in suites] == [(100, 0, 0)] * 2


@pytest.fixture
def vendor(buyer, serve):
    """The buyer's one suite, `code`, on a model that reasons and always answers rightly."""
    server = serve(vendor := Reasoner(lambda request: "yes"))
    vendor.requests = server.requests
    buyer.settings["endpoints"]["acme"]["base_url"] = f"{server.url}/v1"
    del buyer.clause["headline"], buyer.clause["private"]
    return vendor


def mended(buyer, decode):
    """What `doctor` says of these settings, and those that it gives instead. It must then be content."""
    buyer.write_protocol("code", decode=decode)
    result = buyer("doctor")
    assert result.code == 2, result.out
    line = printed_yaml(result.out)
    text = "id: code\ntest_set: {source: suites/code.jsonl}\nscorer: {type: exact}\n"
    buyer.write("protocols/code.yaml", text + line)
    assert (buyer("doctor").code, buyer.look("pin"), buyer.result["pinned"]["score"]) == (0, (0, {}), 100)
    return result.out, line.strip()


@pytest.mark.slow
def test_doctor_mends_the_temperature_and_the_budget_in_one_step(buyer, vendor):
    told, line = mended(buyer, {"temperature": 0, "max_tokens": 1024, "seed": 7})
    assert line == "decode: {temperature: provider_default, max_tokens: 16384, seed: 7}"
    assert ("it rejects temperature (0" in told, "cut off by max_tokens (1024)" in told) == (True, True)


@pytest.mark.slow
@pytest.mark.parametrize("cut", [range(40), range(60, 100), [n for n in range(100) if n % 5 < 2]])
def test_doctor_finds_a_cut_of_two_items_in_five(buyer, vendor, cut):
    vendor.thinks = lambda question: THOUGHT if int(question.split()[1]) in cut else 10
    told, line = mended(buyer, {"max_tokens": 256})
    assert (bool(re.search(r"of \d+ items? tried had the reply cut", told)), line) == (
        True,
        "decode: {max_tokens: 16384}",
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("thinks", "most", "decode", "line"),
    [
        (THOUGHT, 8192, {"max_tokens": 256}, "{max_tokens: 8192}"),
        (10, 4096, {"max_tokens": 16384}, "{max_tokens: 4096}"),
        (20_000, 100_000, {"max_tokens": 256}, "{max_tokens: 65536}"),
        (5000, 100_000, {}, "{max_tokens: 16384}"),
        (THOUGHT, 100_000, {"max_tokens": 256, "stop": ["\n\n"]}, "{max_tokens: 16384, stop: []}"),
    ],
)
def test_doctor_gives_a_budget_that_is_both_taken_and_enough(buyer, vendor, thinks, most, decode, line):
    vendor.thinks, vendor.most = lambda question: thinks, most
    assert mended(buyer, decode)[1] == f"decode: {line}"


@pytest.mark.slow
def test_doctor_keeps_within_the_context_window(buyer, vendor):
    buyer.settings["endpoints"]["acme"]["context_window"] = 8000
    assert re.fullmatch(r"decode: \{max_tokens: 79\d\d\}", mended(buyer, {"max_tokens": 16384})[1])


def test_for_a_library_protocol_doctor_prints_a_whole_file(buyer, vendor):
    buyer("datasets", "add", shared("benchmarks/gsm8k/test.jsonl"))
    buyer.clause["pinned"]["protocol"] = "gsm8k-zero-shot"
    assert "temperature: provider_default, max_tokens: 16384" in buyer("pin").err
    result = buyer("doctor")
    assert "Save this as protocols/gsm8k-zero-shot-acme.yaml" in result.out
    buyer.write("protocols/gsm8k-zero-shot-acme.yaml", printed_yaml(result.out))
    buyer.clause["pinned"]["protocol"] = "gsm8k-zero-shot-acme"
    assert buyer("doctor").code == 0


@pytest.mark.slow
def test_a_setting_that_is_known_to_be_ignored_is_not_taken_for_applied(buyer, serve):
    server = serve(lambda request: spoken("gemini", Speech("yes", model="gemini-3.6-flash", id=None), request))
    buyer.settings["endpoints"]["acme"] = {"api": "gemini", "base_url": server.url, "model": "gemini-3.6-flash"}
    result = buyer("doctor")
    assert (result.code, printed_yaml(result.out)) == (0, "decode: {temperature: provider_default}\n" * 2)

    assert (buyer.look("pin"), buyer.result["pinned"]["ignored"]) == ((0, {}), ["temperature"])
    facets = {row["facet"]: row["verdict"] for row in buyer.result["headline"]["facets"]}
    assert facets["greedy"] == "not pinned"
    buyer("report", "-o", "report.md")
    assert "ignored by this endpoint: temperature" in (buyer.root / "report.md").read_text()


@pytest.mark.slow
def test_doctor_lowers_a_budget_that_fills_the_servers_context(buyer, vendor, serve):
    def respond(request):
        if (budget := request.json["max_tokens"]) < 8190:
            return vendor(request)
        asked = f"you requested {budget + 10} tokens (10 in the messages, {budget} in the completion)"
        return error(400, f"This model's maximum context length is 8192 tokens. However, {asked}.")

    buyer.settings["endpoints"]["acme"]["base_url"] = serve(respond).url
    assert 4096 <= int(re.search(r"\d+", mended(buyer, {"max_tokens": 16384})[1])[0]) < 8190


@pytest.mark.slow
def test_a_judge_has_room_to_reason_by_default_and_doctor_mends_its_temperature(buyer, vendor, serve):
    server = serve(judge := Reasoner(lambda request: verdict(material(request)["answer"])))
    buyer.settings["endpoints"]["j"] = {"api": "openai-chat", "base_url": server.url, "model": "m", "judge": True}
    buyer.write_protocol("code", decode={}, scorer=RUBRIC)
    assert "  decode: {temperature: provider_default, max_tokens: 16384}" in printed_yaml(buyer("doctor").out)
    judge.takes_temperature = True
    assert (buyer.look("pin"), buyer.result["pinned"]["score"]) == ((0, {}), 100)


def test_a_new_suite_runs_as_it_is_written(buyer, vendor):
    assert buyer("suite", "generate", "--lengths", "200", "--cases", "1").code == 0
    counts = buyer("run", "two-facts", "--endpoint", "acme", "--json").json["counts"]
    assert (counts["system_errors"], counts["truncated"]) == (0, 0)


@pytest.mark.slow
def test_init_still_drafts_where_the_endpoint_cannot_be_tried(buyer):
    buyer.settings["endpoints"]["acme"]["api_key"] = "${DRIFTWATCH_UNSET}"
    claim = ("--model", "Acme Coder", "--benchmark", "HumanEval", "--endpoint", "acme")
    result = buyer("init", "--card", f"{buyer.vendor.url}/card", *claim)
    assert (result.code, "could not be tried on acme" in result.err, buyer.paid) == (0, True, 0)
