"""Sampled looks through the commands, against a scripted vendor on loopback."""

import itertools
import zipfile

import pytest

from driftwatch.reproduce.runner.run_loop import Runner
from driftwatch.reproduce.scorers.exact import ExactScorer
from tests.support import harnesses
from tests.support.buyer import card
from tests.support.judging import RUBRIC, material, verdict
from tests.support.running import chat
from tests.support.watch import Clock
from tests.support.web import Response

pytestmark = pytest.mark.slow

SAMPLE = range(15, 24)
"""The requests of a 20% sample of 100 items."""


class Weeks:
    """A clause with one suite, `code`, and a sample of 20%."""

    def __init__(self, buyer, clock):
        self.buyer, self.clock, self.day = buyer, clock, 0
        del buyer.clause["private"]
        buyer.clause["trials"]["sample"] = "20%"

    def start(self):
        assert self.buyer.look("pin")[0] < 2
        for _ in range(4):
            self.next(1)
            assert (self.buyer.paid, self.sample) == (100, None)
        return self

    def next(self, days=7, *options):
        self.day += days
        self.clock.set(self.day)
        return self.buyer.look("check", *(options or ["--due"]))

    @property
    def sample(self):
        return self.buyer.result["pinned"]["sample"]

    @property
    def asked(self):
        posts = (request for request in self.buyer.vendor.requests if request.method == "POST")
        return [int(post.json["messages"][-1]["content"].split()[1]) for post in posts]


@pytest.fixture
def weeks(buyer, monkeypatch):
    return Weeks(buyer, Clock(monkeypatch))


def said(result):
    return " ".join(result.out.split())


def reply(text, **fields):
    return Response({"choices": [{"message": {"content": text}, "finish_reason": "stop"}], **fields})


def test_quiet_weeks_ask_the_items_in_turn_and_change_no_figure(weeks, buyer):
    weeks.start()
    before, asked = buyer.result["pinned"], set()
    for week in range(6):
        assert weeks.next(7, "--due" if week % 2 else "--no-alerts") == (0, {})
        assert buyer.paid == weeks.sample["items"]
        assert buyer.paid in SAMPLE
        assert buyer.result["pinned"] | {"sample": None, "service": before["service"]} == before
        asked |= set(weeks.asked)
    assert asked >= set(range(85))
    assert (weeks.next(1), buyer.paid) == ((0, {}), 0)
    status = buyer("status")
    assert status.code == 0
    assert f"was a sample of {weeks.sample['items']} of 100 items (19% of a trial's tokens)" in said(status)
    assert "those of the last full look, on 8 Jan 2027" in said(status)
    assert buyer("report", "-o", "report.md").code == 0
    report = (buyer.root / "report.md").read_text()
    assert ("was a sample of" in report, "only the card has been read" in report) == (True, False)
    assert "in a sampled look" in said(buyer("show", weeks.sample["run"]))


def test_a_drop_is_told_by_the_check_that_sampled_it_and_full_looks_see_it_out(weeks, buyer):
    weeks.start().next()
    buyer.right["code"] = 70
    assert weeks.next()[1]["pinned_regression"] == "new"
    assert (weeks.sample["trigger"], buyer.result["pinned"]["score"], len(buyer.news)) == ("scores", 70, 1)
    assert buyer.finding("pinned_regression")["confirmed"] is False
    for _ in range(3):
        weeks.next(1)
    assert buyer.result["status"] == "breached"
    weeks.next()
    assert (buyer.paid, weeks.sample) == (100, None)
    buyer.right["code"] = 85
    assert weeks.next()[1]["pinned_regression"] == "resolved"
    for _ in range(3):
        weeks.next()
    assert buyer.paid in SAMPLE


def test_a_sure_item_that_fails_once_is_asked_again_and_buys_no_full_look(weeks, buyer):
    weeks.start()
    once = iter([reply("no", model="acme-coder")])
    buyer.api = lambda question: int(question.split()[1]) < 85 and next(once, None)
    assert weeks.next() == (0, {})
    assert (buyer.paid - weeks.sample["items"], weeks.sample["trigger"]) == (3, None)
    assert len(set(weeks.asked[-3:])) == 1


def test_the_share_is_of_tokens(weeks, buyer):
    def tokens(number):
        return 1000 if number % 2 else 10

    def answer(question):
        number = int(question.split()[1])
        return reply("yes" if number < 85 else "no", usage={"prompt_tokens": 1, "completion_tokens": tokens(number)})

    buyer.api = answer
    weeks.start().next()
    assert 0.17 < sum(map(tokens, weeks.asked)) / sum(map(tokens, range(100))) <= 0.2
    assert sum(number % 2 == 0 for number in weeks.asked) > 30


@pytest.mark.parametrize(
    ("failure", "kinds"),
    [
        (Response("down", 500), {"evidence_incomplete"}),
        (Response({"error": {"code": "model_not_found"}}, 404), {"evidence_incomplete", "model_retired"}),
    ],
)
def test_an_outage_is_news_and_is_made_up_with_a_sample(weeks, buyer, failure, kinds):
    weeks.start()
    buyer.api = failure
    assert weeks.next() == (3, dict.fromkeys(kinds, "new"))
    assert (buyer.result["status"], weeks.sample["trigger"]) == ("undecided", None)
    assert "of the sample's" in buyer.finding("evidence_incomplete")["summary"]
    assert weeks.next(0, "--cards-only")[1] == dict.fromkeys(kinds, "open")
    buyer.api = None
    assert weeks.next(1) == (0, dict.fromkeys(kinds, "resolved"))
    assert (buyer.paid in SAMPLE, buyer.result["status"]) == (True, "met")


def test_a_pack_made_after_a_failed_sample_is_confirmed(weeks, buyer):
    weeks.start()
    buyer.api = Response("down", 500)
    weeks.next()
    assert buyer("pack", "acme", "-o", "p.zip").code == 0
    assert buyer("verify", "p.zip", "--json").json["confirmed"]


def test_a_cache_is_news(weeks, buyer):
    names, first = itertools.count(), {}

    def fresh(question):
        answer = reply("yes" if int(question.split()[1]) < 85 else "no", id=f"reply-{next(names)}")
        first.setdefault(question, answer)
        return answer

    buyer.api = fresh
    weeks.start()
    buyer.api = first.get
    assert weeks.next()[1] == {"evidence_incomplete": "new"}
    assert "Turn off the cache" in buyer.finding("evidence_incomplete")["summary"]
    assert buyer.paid in SAMPLE


def test_cut_replies_lead_to_a_full_look_that_blames_our_limit(weeks, buyer):
    weeks.start()
    buyer.api = Response({"choices": [{"message": {"content": "Let"}, "finish_reason": "length"}]})
    assert (weeks.next()[1], weeks.sample["trigger"]) == ({"evidence_incomplete": "new"}, "scores")


def test_another_model_is_told_and_so_is_its_end(weeks, buyer):
    weeks.start()
    buyer.served = "acme-coder-mini"
    assert (weeks.next()[1], weeks.sample["trigger"]) == ({"model_changed": "new"}, "model")
    assert (weeks.next()[1], buyer.paid in SAMPLE) == ({"model_changed": "open"}, True)
    buyer.served = None
    assert weeks.next()[1] == {"model_changed": "resolved"}


def test_samples_show_that_the_tokens_have_doubled(weeks, buyer):
    def writing(tokens):
        usage = {"prompt_tokens": 10, "completion_tokens": tokens}
        return lambda question: reply("yes" if int(question.split()[1]) < 85 else "no", usage=usage)

    buyer.api = writing(200)
    assert weeks.start().next() == (0, {})
    buyer.api = writing(400)
    weeks.next()
    assert (weeks.next()[1].keys(), buyer.paid in SAMPLE) == ({"service_changed"}, True)
    assert buyer("pack", "acme", "-o", "p.zip").code == 0
    assert buyer("verify", "p.zip", "--json").json["confirmed"]
    buyer.api = writing(200)
    assert any(weeks.next()[1].get("service_changed") == "resolved" for _ in range(3))


def test_a_cap_stops_a_sample_and_says_so(weeks, buyer):
    buyer.settings["endpoints"]["acme"]["price"] = {"input": 1000, "output": 1000}
    weeks.start()
    buyer.settings["max_cost"] = {"run": 0.01}
    code, findings = weeks.next()
    assert (code, weeks.sample["stopped"], buyer.result["problems"][0]["capped"]) == (3, True, True)
    assert "watch_stopped" in findings
    buyer.settings["max_cost"] = {}
    assert (weeks.next(1)[0], buyer.paid in SAMPLE) == (0, True)


def test_an_edited_card_gets_a_full_look(weeks, buyer):
    weeks.start()
    buyer.pages["/card"] = card("84.5")
    weeks.next(7, "--no-alerts")
    assert (buyer.paid >= 100, weeks.sample) == (True, None)


def test_a_successor_gets_five_days_of_full_looks(weeks, buyer):
    weeks.start()
    buyer.clause["successors"] = [{"since": "2027-01-10", "endpoint": "acme-2"}]
    assert [weeks.next() and buyer.paid == 100 for _ in range(6)] == [True] * 5 + [False]


def test_a_contract_with_credits_is_never_sampled_and_pin_says_so(weeks, buyer):
    buyer.clause["contract"]["credits"] = {"below 84": "10%"}
    assert "whatever trials.sample says: the contract counts" in said(buyer("pin", "--dry-run"))
    weeks.start().next()
    assert (buyer.paid, weeks.sample) == (100, None)


def test_a_gated_slice_is_asked_every_week(weeks, buyer):
    rows = ({"id": f"code-{n}", "input": f"code {n}", "expected": "yes", "slice": "ab"[n >= 5]} for n in range(100))
    buyer.write("suites/code.jsonl", "\n".join(str(row).replace("'", '"') for row in rows))
    buyer.clause["pinned"] = {"protocol": "code", "gates": {"slices": {"a": 90}}}
    weeks.start()
    for _ in range(2):
        assert (weeks.next(), set(weeks.asked) >= set(range(5)), buyer.paid < 30) == ((0, {}), True, True)
    buyer.right["code"] = range(1, 85)
    assert "gate_failed/slices.a" in weeks.next()[1]


def test_a_gate_on_the_whole_run_is_never_sampled_and_pin_says_so(weeks, buyer):
    buyer.clause["pinned"]["gates"] = {"max_latency": {"p50": 600}}
    assert "Every look is a full one, whatever trials.sample says: its gates" in said(buyer("pin", "--dry-run"))
    weeks.start().next()
    assert (buyer.paid, weeks.sample) == (100, None)


def test_a_suite_that_has_grown_by_a_tenth_gets_a_full_look(weeks, buyer):
    buyer.write_protocol("code", test_set={"grows": True})
    buyer.clause["pinned"]["at_least"] = 60
    weeks.start()
    buyer.write_suite("code", 105)
    assert (weeks.next(), buyer.paid in SAMPLE) == ((0, {}), True)
    buyer.write_suite("code", 115)
    assert (weeks.next()[0] < 2, buyer.paid >= 115) == (True, True)


def test_a_harsher_judge_is_not_the_vendor_s_fault(weeks, buyer, serve):
    harsh = []
    judge = serve(lambda post: chat(verdict(text := material(post)["answer"], int(text == "yes" and not harsh))))
    buyer.settings["endpoints"]["j"] = {"api": "openai-chat", "base_url": judge.url, "model": "m", "judge": True}
    buyer.write_protocol("code", scorer=RUBRIC)
    assert (weeks.start().next(), buyer.paid in SAMPLE) == ((0, {}), True)
    harsh.append(True)
    assert weeks.next()[1] == {"judge_drifted": "new"}


def test_a_regrade_leaves_old_samples_behind_and_sampling_goes_on(weeks, buyer, monkeypatch):
    weeks.start().next()
    monkeypatch.setattr(ExactScorer, "version", ExactScorer.version + 1)
    assert (weeks.next(), buyer.paid in SAMPLE) == ((0, {}), True)
    first = set(weeks.asked)
    assert (weeks.next(1), buyer.paid) == ((0, {}), 0)
    assert (weeks.next(), first & set(weeks.asked)) == ((0, {}), set())


def test_an_interrupted_check_does_not_buy_its_sample_again(weeks, buyer, monkeypatch):
    weeks.start()
    buyer.right["code"], run = 60, Runner.run

    def stop_the_full_look(runner, advance):
        if len(runner._setup.items) == 100:
            raise KeyboardInterrupt
        return run(runner, advance)

    weeks.clock.set(11)
    with monkeypatch.context() as patch:
        patch.setattr(Runner, "run", stop_the_full_look)
        assert buyer("check").code == 130
    weeks.next(7.1)
    assert (weeks.sample["trigger"], buyer.paid) == ("scores", 300)


def test_packs_pruning_and_the_chain_hold_without_the_samples(weeks, buyer):
    weeks.start().next()
    run = weeks.sample["run"]
    assert buyer("pack", "acme", "-o", "p.zip").code == 0
    assert buyer("verify", "p.zip", "--json").json["confirmed"]
    with zipfile.ZipFile(buyer.root / "p.zip") as pack:
        assert [name for name in pack.namelist() if run in name or run.encode() in pack.read(name)] in (
            [],
            ["result.json"],
        )
    weeks.clock.set(weeks.day + 3)
    assert run in buyer("store", "prune", "--older-than", "1", "--json").json["runs"]
    assert buyer("verify").code == 0
    assert (weeks.next(), buyer.paid in SAMPLE) == ((0, {}), True)


def test_a_run_that_another_clause_pays_for_is_not_sampled_as_well(weeks, buyer):
    buyer.write("clauses/beta.yaml", buyer.clause | {"id": "beta", "trials": {"baseline": 2}})
    weeks.start().next()
    assert (buyer.paid, weeks.sample) == (100, None)


def test_the_dry_runs_set_the_choices_side_by_side_and_forecast_the_sample(weeks, buyer):
    (forecast,) = buyer("pin", "--dry-run", "--json").json["forecasts"]
    years = {one["sample"]: one["quiet_year"]["requests"] for one in forecast["choices"]}
    assert years == {100: 5200, 25: 1350, 20: 1090, 10: 570}
    drops = [one["outlook"]["smallest_drop"] for one in forecast["choices"]]
    assert (drops == sorted(drops), forecast["baseline_days"]["requests"]) == (True, 400)
    assert f"Recommended: 'trials: {{sample: {forecast['recommended']:g}%}}'" in said(buyer("pin", "--dry-run"))
    weeks.start().next()
    paid = buyer.paid
    assert abs(buyer("check", "--dry-run", "--json").json["requests"] - paid) <= 2
    assert "a quiet check of code is a 20% sample" in said(buyer("check", "--dry-run"))


@pytest.mark.parametrize("harness", ["command", "inspect"])
def test_a_harness_that_takes_ids_runs_only_the_sample(tmp_path, serve, cli, monkeypatch, harness):
    adder, clock = harnesses.Adder(), Clock(monkeypatch)
    vendor = serve(adder)
    harnesses.workspace(tmp_path, harness, vendor.url, items=20)
    harnesses.edit(tmp_path / "clauses/acme.yaml", '"max": 1', '"max": 1, "sample": "25%"')

    def on(day):
        clock.set(day)
        vendor.requests.clear()
        return cli("check", "--json").json["clauses"][0]["pinned"], len(vendor.requests)

    assert cli("pin").code == 0
    assert [on(day)[1] for day in range(1, 5)] == [20] * 4
    suite, paid = on(11)
    assert (suite["sample"]["items"], paid, suite["score"]) == (5, 5, 75)
    adder.answer = lambda number, request: "0"
    suite, _ = on(18)
    assert (suite["sample"]["trigger"], suite["latest"]["score"]) == ("scores", 0)


def test_pin_says_that_a_harness_without_ids_is_never_sampled(tmp_path, serve, cli):
    harnesses.workspace(tmp_path, "promptfoo", serve(harnesses.Adder()).url)
    harnesses.edit(tmp_path / "clauses/acme.yaml", '"max": 1', '"max": 1, "sample": "25%"')
    assert "its harness cannot run chosen items" in said(cli("pin", "--dry-run"))
