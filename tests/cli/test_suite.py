import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftwatch.reproduce.suites.duplicates import _clusters
from tests.support.cli import driftwatch

QUESTION = "My parcel from last week has not arrived yet and the tracking page shows nothing at all"
ITEMS = {
    "a": (QUESTION, "shipping"),
    "b": (f"  {QUESTION.upper()}!", "billing"),
    "c": ("I was charged twice for one order of garden chairs, please send the second payment back", "billing"),
    "d": ("I was charged twice for one order of kitchen chairs, please send the second payment back", "billing"),
    "e": ("What is 2+3?", "5"),
    "f": ("What is 2-3?", "-1"),
    "g": ("我的包裹上周就应该到了但是现在还没有收到", "shipping"),
    "h": ("我的包裹上周就应该到了但是现在还没有收到啊", "shipping"),
    "i": ("How do I change the password of my account?", "account"),
}


def write(path, items):
    rows = ({"id": name, "input": asked, "expected": answer} for name, (asked, answer) in items.items())
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_duplicates_are_found_among_items_and_against_the_examples(tmp_path):
    write(tmp_path / "items.jsonl", ITEMS)
    write(tmp_path / "shots.jsonl", {"x": ("How do I change the password of my account", "account"), "y": ("Hi", "-")})
    protocol = {"id": "p", "test_set": {"source": "items.jsonl"}, "scorer": {"type": "exact"}}
    protocol["prompt"] = {"shots": 2, "examples": {"source": "shots.jsonl"}}
    (tmp_path / "p.yaml").write_text(json.dumps(protocol))

    done = driftwatch(tmp_path, "suite", "check", "p.yaml", "--json")
    groups = [(g["kind"], g["items"], g["others"], g["answers_differ"]) for g in done.json_as("suite-check")["groups"]]
    assert done.code == 1
    assert groups == [
        ("duplicate", ["a", "b"], [], True),
        ("duplicate", ["i"], [{"in": "example", "id": "x"}], False),
        ("near_duplicate", ["c", "d"], [], False),
        ("near_duplicate", ["g", "h"], [], False),
    ]
    assert driftwatch(tmp_path, "suite", "check", "shots.jsonl").code == 0
    assert "duplicates: x and items.jsonl i" in (
        driftwatch(tmp_path, "suite", "check", "shots.jsonl", "--against", "items.jsonl").out
    )


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sets(st.sampled_from("abcdefgh"), min_size=1), max_size=12), st.sampled_from([0.3, 0.5, 0.7, 1]))
def test_the_index_misses_no_similar_pair(sets, least):
    def alike(one, other):
        return len(sets[one] & sets[other]) / len(sets[one] | sets[other]) >= least

    clusters = [members for members, _ in _clusters(sets, least)]
    joined = {member for members in clusters for member in members[1:]}
    leaders = [index for index in range(len(sets)) if index not in joined]
    assert all(alike(members[0], member) for members in clusters for member in members)
    assert not any(alike(one, other) for one in leaders for other in leaders if one < other)


@pytest.mark.parametrize("kind", ["combine", "retrieve", "conflict", "irrelevant"])
def test_the_long_test_keeps_its_answer_while_the_facts_move(tmp_path, kind):
    options = ["--lengths", "1k,4000", "--positions", "0,50%,100", "--cases", 2, "--kind", kind]
    assert driftwatch(tmp_path, "suite", "generate", *options, "--json").json_as("suite-generate")["items"] == 12
    rows = [json.loads(line) for line in (tmp_path / "suites/two-facts.jsonl").read_text().splitlines()]

    assert len({(row["id"][-1], row["input"].splitlines()[-1], row["expected"]) for row in rows}) == 2
    for row in rows:
        _, length, position, _ = row["id"].split("-")
        text, goods = row["input"], re.search(r"(\w+)\? Answer", row["input"])[1]
        rule, second = re.finditer(rf"(?m)^\d+\. (.*{goods}.*)$", text)
        days, other = (int(re.search(r"\d+", fact[1])[0]) for fact in (rule, second))
        assert int(row["expected"]) == {"combine": days - other, "irrelevant": days}.get(kind, other)
        assert len(text) / 4 == pytest.approx(int(length), rel=0.03)
        assert 100 * second.start() / len(text) == pytest.approx(int(position), abs=7)
    assert driftwatch(tmp_path, "protocols", "show", "two-facts").code == 0
    assert "is there already" in driftwatch(tmp_path, "suite", "generate").err
