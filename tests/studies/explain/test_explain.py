"""`explain`, through the command line."""

import gzip
import json

import pytest

from tests.support import vendors
from tests.support.buyer import BEST_OF_THREE, GREEDY, card
from tests.support.machine import shared
from tests.support.web import Response


def effects(result):
    return {part["facet"]: round(part["effect"], 1) for part in result.json_as("explain")["parts"]}


def says(text):
    return Response({"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]})


def gains(buyer, gain):
    """`gain(request body)` is how many of the items that it fails the vendor then gets right."""

    def respond(request):
        if request.method == "POST" and request.json["messages"][-1]["content"].startswith("code"):
            number = int(request.json["messages"][-1]["content"].split()[1])
            if buyer.right["code"] <= number < buyer.right["code"] + gain(request.json):
                return says("yes")
        return buyer._vendor(request)

    buyer.vendor.respond = respond


def sampling(body):
    return 2 * (body["temperature"] > 0)


@pytest.mark.slow
@pytest.mark.parametrize("name", vendors.STORIES)
def test_known_parts_are_found_and_add_up(tmp_path, serve, name):
    story, vendor = vendors.STORIES[name], vendors.Vendor(seed=1)
    found = vendors.play(tmp_path, serve(vendor).url, vendor, story).json_as("explain")
    assert {part["facet"] for part in found["parts"]} == story.truth.keys() - {"unexplained"}
    for part in found["parts"]:
        low, high = part["interval"]
        assert abs(part["effect"] - story.truth[part["facet"]]) < high - low < 12
    assert sum(part["effect"] for part in found["parts"]) + found["unexplained"] == pytest.approx(story.move)
    assert found["headline_change"] == story.move


@pytest.mark.slow
@pytest.mark.parametrize("name", vendors.STORIES)
def test_intervals_hold_the_truth_in_nine_runs_of_ten(name):
    story = vendors.STORIES[name]
    held = [vendors.covered(vendors.simulate(story, seed), story) for seed in range(200)]
    assert min(sum(one[part] for one in held) for part in story.truth) >= 180


@pytest.mark.parametrize("checked", [False, True])
def test_march_to_june_is_split_into_the_model_and_the_scorer(buyer, checked):
    rows = [
        json.loads(line)
        for line in gzip.decompress(shared("recorded/llmdrift-prime.jsonl.gz").read_bytes()).splitlines()
    ]
    for name, model in (("march", "gpt-3.5-turbo-0301"), ("june", "gpt-3.5-turbo-0613")):
        own = [row for row in rows if row["model"] == model]
        buyer.write(f"{name}.jsonl", "".join(json.dumps({"id": r["id"], "output": r["output"]}) + "\n" for r in own))
        buyer.settings["endpoints"][name] = {"api": "replay", "file": f"{name}.jsonl"}
    buyer.write("suites/code.jsonl", [{"id": r["id"], "input": r["prompt"], "expected": r["reference"]} for r in own])
    scorer = {"type": "exact", "ignore_case": True}
    buyer.write_protocol("code", scorer=scorer | {"extract": r"(?i)\[(yes|no)\]"})
    buyer.write(
        "protocols/lenient.yaml", {"id": "lenient", "extends": "code", "scorer": {"extract": r"(?i)\b(yes|no)\b"}}
    )
    buyer.clause |= {"endpoint": "march", "pinned": {"protocol": "code"}, "private": [], "trials": {}}
    buyer.clause["headline"]["cited"], buyer.pages["/card"] = 51.8, card("51.8")
    buyer.look("pin")
    assert buyer.result["pinned"]["score"] == 51.8
    buyer.clause["endpoint"], buyer.pages["/card"] = "june", card("76.1")
    if checked:
        buyer.look()
    result = buyer("explain", "acme", "--vendor-protocol", "lenient", "--json")
    assert (result.code, effects(result), result.json["unexplained"]) == (0, {"model": 16.2, "scorer": 8.1}, 0)
    # One recording, however often it is played, is one trial.
    assert all(part["interval"][1] - part["interval"][0] > 3 for part in result.json["parts"])
    assert result.json["requests"] == 1000


@pytest.mark.slow
def test_best_of_three_is_an_upper_bound_and_shows_in_status_and_later_checks(pinned):
    pinned.drift()
    gains(pinned, sampling)
    pinned.look()
    result = pinned("explain", "acme", "-o", "why.svg")
    assert result.err.startswith("This takes 800 requests in 2 runs.")
    assert " ".join(result.out.split()).startswith(
        "Of +3.0 points, best-of-three gives +2.0 (an upper bound), the model +0.0, and +1.0 is unexplained."
    )
    told = " ".join(result.out.split())
    assert [words for words in ("upper bound", "0.8 was used", "How was the best of the 3") if words not in told] == []
    assert "best-of-three, at most" in (pinned.root / "why.svg").read_text()
    for command in ("status", "check"):
        pinned.look(command)
        assert pinned.result["explanation"]["unexplained"] == 1
    pinned.pages["/card"] = card("88.0", BEST_OF_THREE)
    pinned.look()
    assert (pinned.result["explanation"], pinned("verify").code) == (None, 0)


@pytest.mark.slow
def test_facets_that_interact_share_their_effect_and_their_samples(pinned):
    gains(pinned, lambda body: 4 * (body["messages"][0]["role"] == "system" and body["temperature"] > 0))
    changes = {"prompt": {"system": "Be brief."}, "decode": {"temperature": 0.7}, "scorer": {"ignore_case": True}}
    pinned.write("protocols/theirs.yaml", {"id": "theirs", "extends": "code", "test_set": {"name": "Code"}, **changes})
    pinned.pages["/card"] = card("88.0")
    result = pinned("explain", "acme", "--vendor-protocol", "theirs", "--json")
    assert effects(result) == {"model": 0, "prompt.system": 2, "decode.temperature": 2, "scorer": 0}
    assert pinned.paid == result.json["requests"] == 4 * 2 * 100


@pytest.mark.slow
def test_what_cannot_be_rerun_is_a_question(pinned):
    pinned.pages["/card"] = card("87.0", "Measured 5-shot with greedy decoding and a custom system prompt.")
    result = pinned("explain", "acme", "--json")
    assert (effects(result), result.json["unexplained"]) == ({"model": 0}, 3)
    asked = " ".join(result.json["questions"])
    assert all(words in asked for words in ("5 worked examples", "text of the system message", "account for +3.0"))


@pytest.mark.slow
def test_what_the_card_said_at_the_pin_is_not_blamed_for_its_move(buyer):
    gains(buyer, sampling)
    buyer.pages["/card"] = card("84.0", BEST_OF_THREE)
    buyer.look("pin")
    buyer.pages["/card"] = card("87.0", BEST_OF_THREE)
    result = buyer("explain", "acme", "--json")
    assert (effects(result), result.json["unexplained"], buyer.paid) == ({"model": 0}, 3, 200)
    buyer.pages["/card"] = card("82.0", GREEDY)
    result = buyer("explain", "acme", "--json")
    assert (effects(result), result.json["unexplained"]) == ({"model": 0, "attempts": -2}, 0)


@pytest.mark.slow
def test_a_recording_is_not_asked_in_another_way(buyer):
    buyer.write("r.jsonl", [{"id": f"code-{n}", "output": "yes" if n < 84 else "no"} for n in range(100)])
    buyer.settings["endpoints"]["acme"] = {"api": "replay", "file": "r.jsonl"}
    buyer.clause["private"] = []
    buyer.look("pin")
    buyer.pages["/card"] = card("87.0", vendors.WITH_BOTH)
    result = buyer("explain", "acme", "--json")
    assert effects(result) == {"model": 0}
    assert sum(line.startswith("Not rerun") for line in result.json["assumptions"]) == 2


@pytest.mark.slow
def test_a_test_set_and_the_scorer_that_needs_it_are_one_part(pinned):
    pinned.write("suites/other.jsonl", [{"id": n, "input": f"code {n}"} for n in range(50)])
    theirs = {"test_set": {"source": "suites/other.jsonl"}, "scorer": {"type": "regex", "pattern": "yes"}}
    pinned.write("protocols/theirs.yaml", {"id": "theirs", "extends": "code", **theirs})
    pinned.pages["/card"] = card("99.0")
    result = pinned("explain", "acme", "--vendor-protocol", "theirs", "--json")
    assert effects(result) == {"model": 0, "test_set+scorer": 15}


@pytest.mark.slow
def test_a_subset_allows_for_the_choice_of_items(buyer):
    buyer.write_protocol("code", test_set={"limit": 20})
    buyer.clause["private"] = []
    buyer.look("pin")
    buyer.pages["/card"] = card("87.0")
    result = buyer("explain", "acme", "--json").json
    assert (result["parts"][0]["interval"][1] > 3, result["questions"]) == (True, [])


@pytest.mark.slow
def test_the_cost_comes_first_and_the_cap_holds(pinned):
    pinned.drift()
    pinned.settings["endpoints"]["acme"]["price"] = {"input": 0, "output": 1}
    planned = pinned("explain", "acme", "--dry-run", "--json").json_as("explain")
    assert (planned["facets"], planned["requests"], planned["cost"], pinned.paid) == (["attempts"], 800, 0.0008, 0)
    assert (pinned("explain", "acme", "--max-cost", "0.0015").code, pinned.paid) == (3, 0)
    assert pinned("explain", "acme", "--max-cost", "0.0016", "--json").json["trials"] == 1


@pytest.mark.slow
def test_missing_items_widen_the_intervals_and_an_outage_explains_nothing(pinned):
    pinned.drift()
    pinned.api = lambda question: question == "code 3" and Response("no", 500)
    result = pinned("explain", "acme", "--json")
    assert (result.code, result.json["parts"][1]["effect"], result.json["parts"][1]["interval"]) == (3, 0, [-1, 1])
    pinned.api = Response("no", 401)
    assert (pinned("explain", "acme", "--json").json.keys()) == {"schema", "error"}


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"contract": {"vendor": "Acme", "may_test": False}}, "may_test"),
        ({"pinned": None}, "pinned: is missing"),
        ({"headline": None}, "headline: is missing"),
    ],
)
def test_a_clause_that_cannot_be_explained_costs_nothing(pinned, change, told):
    pinned.clause |= change
    result = pinned("explain", "acme")
    assert (result.code, told in result.err, pinned.paid) == (2, True, 0)


class TestAuto:
    @pytest.fixture
    def drifted(self, pinned):
        pinned.clause |= {"explain": "auto", "private": []}
        pinned("pin", "--only", "tickets", "--reason", "Only the benchmark is of interest")
        gains(pinned, sampling)
        pinned.drift()
        return pinned

    def sampled(self, buyer):
        return sum(request.method == "POST" and request.json["temperature"] > 0 for request in buyer.vendor.requests)

    @pytest.mark.slow
    def test_the_alert_carries_the_answer_which_is_paid_for_once(self, drifted):
        drifted.look()
        first = drifted.result["explanation"]
        assert (self.sampled(drifted), first["unexplained"]) == (600, 1)
        assert "best-of-three gives +2.0" in json.dumps(drifted.hook.requests[0].json)
        for arguments in ((), ("--cards-only",)):
            drifted.look("check", *arguments)
            assert (self.sampled(drifted), drifted.result["explanation"], drifted.news) == (0, first, [])
        drifted.pages["/card"] = Response("down", 404)
        drifted.look("check", "--cards-only")
        assert drifted.result["explanation"] == first

    @pytest.mark.slow
    def test_it_goes_when_the_model_catches_up(self, drifted):
        drifted.look()
        drifted.right["code"] = 88
        drifted.look()
        assert (drifted.result["explanation"], self.sampled(drifted)) == (None, 0)

    @pytest.mark.slow
    def test_a_failure_costs_no_alert_and_is_not_paid_for_again(self, drifted):
        respond = drifted.vendor.respond
        drifted.vendor.respond = lambda request: (
            Response("no", 401) if request.method == "POST" and request.json["temperature"] else respond(request)
        )
        code, found = drifted.look()
        assert (code, found["headline_divergence"], drifted.news[0]["headline_divergence"]) == (3, "new", "opened")
        assert "driftwatch explain acme" in drifted.last.err
        assert (drifted.look()[0], self.sampled(drifted)) == (1, 0)

    @pytest.mark.slow
    def test_a_card_cannot_make_a_check_spend_without_bound(self, drifted):
        drifted.pages["/card"] = card("87.0", "Measured zero-shot with best-of-500 sampling.")
        drifted.look()
        assert (self.sampled(drifted), "50,000 requests" in drifted.last.err) == (0, True)

    @pytest.mark.slow
    def test_it_waits_for_a_cap_that_it_fits(self, drifted):
        drifted.settings["endpoints"]["acme"]["price"] = {"input": 0, "output": 1}
        drifted.settings["max_cost"] = {"check": 0.0015}
        drifted.look()
        assert (self.sampled(drifted), drifted.news[0]["headline_divergence"]) == (0, "opened")
        drifted.settings["max_cost"] = {"check": 0.0018}
        drifted.look()
        assert (self.sampled(drifted), drifted.result["explanation"]["unexplained"]) == (300, 1)
