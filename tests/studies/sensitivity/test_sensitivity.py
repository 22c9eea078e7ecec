"""`sensitivity`, through the command line."""

import gzip
import json
import random
import re
from collections import Counter

import pytest

from tests.support.machine import shared
from tests.support.studies import Lab

COLOURS = ("red", "green", "blue", "black")


@pytest.fixture
def lab(tmp_path, serve):
    return Lab(tmp_path, serve)


def sums(lab, size=20, **keys):
    lab.protocol("sums", [{"input": f"#{n}", "expected": n} for n in range(size)], scorer={"type": "number"}, **keys)


def number(body):
    return int(re.findall(r"#(\d+)", body["messages"][-1]["content"])[-1])


def measured(lab, *arguments, code=0):
    result = lab("sensitivity", *arguments, "--trials", "2", "--attempts", "2", "--json")
    assert result.code == code, result.err
    return result.json_as("sensitivity")


@pytest.mark.slow
def test_a_model_that_heeds_only_the_meaning_is_robust(lab):
    lab.answer = lambda body: str(number(body) if number(body) < 15 else -1)
    examples = {"shots": 4, "examples": {"ids": ["0", "1", "2", "3"]}}
    sums(lab, prompt={"system": "Solve it.", "template": "Question: {{ input }}\n\nAnswer:", **examples})
    found = measured(lab, "sums")
    assert (found["verdict"], found["spread"], found["noise"]) == ("robust", 0, 0)
    kinds = Counter(one["kind"] for one in found["variants"])
    assert kinds == {"wording": 2, "spacing": 2, "examples": 2, "system": 2, "shots": 2, "reasoning": 1}
    assert len({json.dumps(body) for body in lab.asked if number(body) == 9}) == 12
    assert found["reach"]["never_passed"] == ["15", "16", "17", "18", "19"]
    assert found["reach"]["summary"].startswith("5 of 16 items never passed, in 24 attempts under 12 prompts.")


@pytest.mark.slow
def test_a_capability_that_needs_the_right_prompt_is_brittle_and_reached(lab):
    lab.answer = lambda body: str(number(body) if number(body) < 10 or "step by step" in json.dumps(body) else -1)
    sums(lab)
    found = measured(lab, "sums", "-o", "page.html")
    assert found["summary"].startswith("Brittle: the score moves by +50.0 points with a request to think step by step.")
    assert (found["reach"]["by_attempts"], found["reach"]["by_prompts"][-1]) == (10, 20)
    assert (lab.root / "page.html").read_text().count("<svg") == 3
    assert "Internal. Not for the vendor" in (lab.root / "page.html").read_text()


@pytest.mark.slow
def test_noise_is_not_taken_for_brittleness(lab):
    rng = random.Random(0)
    lab.answer = lambda body: str(number(body) if rng.random() < 0.5 else -1)
    sums(lab)
    found = measured(lab, "sums")
    assert (found["verdict"], found["spread"] > 2, 7 < found["noise"] < 15) == ("undecided", True, True)


@pytest.mark.slow
@pytest.mark.parametrize(("always_first", "verdict"), [(False, "robust"), (True, "brittle")])
def test_the_answer_moves_with_its_option(lab, always_first, verdict):
    def answer(body):
        return "A" if always_first else re.search(r"([A-D])\W+red", body["messages"][-1]["content"])[1]

    items = [{"input": f"#{n}", "options": COLOURS, "expected": "A"} for n in range(12)]
    items.append({"input": "#12", "options": ["red", "None of the above"], "expected": "A"})
    lab.answer = answer
    prompt = {"template": "{{ input }}\n{{ lettered_choices }}"}
    lab.protocol("quiz", items, {"fields": {"choices": "options"}}, prompt=prompt, scorer={"type": "choice"})
    found = measured(lab, "quiz", "--seed", "3")
    assert [one["verdict"] for one in found["variants"] if one["kind"] == "options"] == [verdict] * 2
    assert not any(re.search(r"A\W+None", body["messages"][-1]["content"]) for body in lab.asked)


def test_the_seed_fixes_the_variants_and_a_dry_run_sends_nothing(lab):
    sums(lab)
    plans = [lab("sensitivity", "sums", "--seed", seed, "--dry-run", "--json").json_as("sensitivity") for seed in "112"]
    assert plans[0] == plans[1] != plans[2]
    assert (plans[0]["requests"], lab.asked) == (20 * (10 + 3 * len(plans[0]["variants"])), [])


@pytest.mark.slow
def test_a_variant_of_the_users_own(lab):
    lab.answer = lambda body: f"{number(body)}, or 99"
    sums(lab)
    lab.write("protocols/first.yaml", {"id": "first", "extends": "sums", "scorer": {"extract": r"^\d+"}})
    lab.write("protocols/few.yaml", {"id": "few", "extends": "sums", "test_set": {"limit": 3}})
    found = measured(lab, "sums", "--variant", "first")
    assert (found["variants"][-1]["effect"], found["requests"]) == (100, 2 * 20 * len(found["variants"]))
    for name, told in (("few", "has other items"), ("sums", "is the same")):
        assert told in lab("sensitivity", "sums", "--variant", name).err


def test_a_variant_that_could_not_be_measured_leaves_it_undecided(lab):
    lab.answer = lambda body: None if body["messages"][0]["role"] == "system" else str(number(body))
    sums(lab, size=4)
    found = measured(lab, "sums", code=3)
    assert (found["verdict"], len(found["gaps"])) == ("undecided", 1)


def test_a_contract_that_allows_no_test_holds(lab):
    sums(lab)
    contract = {"vendor": "Acme", "may_test": False}
    lab.write("clauses/a.yaml", {"id": "a", "contract": contract, "endpoint": "one", "pinned": {"protocol": "sums"}})
    assert (lab("sensitivity", "sums").code, lab.asked) == (2, [])


def test_a_recording_gives_the_published_curves_and_no_verdict(lab):
    lines = gzip.decompress(shared("recorded/tau-bench-airline-gpt-4o.jsonl.gz").read_bytes()).splitlines()
    rows = [{"id": row["id"], "output": str(row["reward"])} for row in map(json.loads, lines)]
    lab.write("tau.json", rows)
    lab.endpoints = {"tau": {"api": "replay", "file": "tau.json"}}
    items = [{"id": name, "input": "-", "expected": 1} for name in dict.fromkeys(row["id"] for row in rows)]
    lab.protocol("airline", items, scorer={"type": "number"})
    found = lab("sensitivity", "airline", "--json").json_as("sensitivity")
    assert [round(one["pass_hat_k"], 1) for one in found["curve"]] == [42.0, 27.3, 22.0, 20.0]
    assert [round(one["pass_at_k"], 1) for one in found["curve"]] == [42.0, 56.7, 66.0, 72.0]
    assert (found["verdict"], round(found["curve"][-1]["ratio"], 2)) == ("undecided", 1.71)


@pytest.mark.slow
def test_against_the_real_local_model(lab, llama):
    lab.endpoints = {"smol": {"api": "openai-chat", "base_url": f"{llama}/v1", "model": "smol"}}
    capitals = {"France": "Paris", "Italy": "Rome", "Japan": "Tokyo"}
    items = [{"input": f"What is the capital of {land}?", "expected": city} for land, city in capitals.items()]
    lab.protocol("capitals", items, decode={"temperature": 0, "max_tokens": 10}, scorer={"type": "contains"})
    found = measured(lab, "capitals")
    assert (len(found["variants"]), found["requests"], found["gaps"], found["score"] > 50) == (5, 36, [], True)
