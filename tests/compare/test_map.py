"""`map`: the zones, and which items tell runs apart."""

import pytest

from tests.support.choosing import question, six_zones
from tests.support.machine import shared
from tests.support.scoring import read_jsonl, recorded

GSM8K_MODELS = ("6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification")


def test_the_six_zones_and_no_file_without_asking(desk):
    found = desk.map(*six_zones(desk))
    assert list(found["zones"].values()) == [["q0"], ["q1"], ["q2", "q7"], ["q3"], ["q4"], ["q5"]]
    assert (found["undecided"], found["separating"]) == (["q6"], ["q2", "q3", "q7", "q1", "q4"])
    by_id = {item["id"]: item for item in found["items"]}
    assert (by_id["q3"]["passes"], round(by_id["q3"]["trainability"], 4)) == ([0, 4, 0], round(1 / 3 * 2 / 3, 4))
    shares = [(run["average"], run["at_least_once"], run["every_time"], run["alone"]) for run in found["runs"]]
    assert shares == [(46.875, 62.5, 25, 1), (40.625, 50, 37.5, 1), (31.25, 37.5, 25, 0)]
    assert (found["files"], list(desk.root.glob("*.html"))) == ([], [])


@pytest.mark.slow
def test_samples_are_attempts_whatever_their_aggregation(desk):
    desk.protocol([question(n) for n in range(2)], attempts={"samples": 3, "aggregation": "pass@k"})
    found = desk.map(desk.marked("a", ["001", "11?"]), desk.marked("b", ["111", "000"]))
    assert (found["zones"]["ceiling_intermittent"], found["undecided"]) == (["q0"], ["q1"])


def test_the_four_gsm8k_models_make_a_map(desk):
    rows = read_jsonl(shared("benchmarks/gsm8k/test.jsonl"))
    desk.protocol([{"input": row["question"], "expected": row["answer"]} for row in rows], scorer={"type": "number"})
    found = desk.map(*desk.published("gsm8k-openai", GSM8K_MODELS), "-o", "gsm8k.html")
    solvers = dict.fromkeys(map(str, range(1319)), 0)
    for row in recorded("gsm8k-openai"):
        solvers[str(row["id"])] += row["correct"]
    names = ["floor", "singleton_all", "mixed", "mixed", "ceiling_all"]
    assert found["zones"] == {
        zone: [item for item, n in solvers.items() if names[n] == zone] for zone in found["zones"]
    }
    assert "Intermittent" not in (desk.root / "gsm8k.html").read_text()


@pytest.mark.slow
def test_a_clause_is_drawn_week_by_week(pinned):
    pinned.look()
    pinned.drift()
    pinned.look()
    found = pinned("map", "--clause", "acme", "--json").json_as("map")
    assert (found["title"], [run["average"] for run in found["runs"]]) == ("acme: tickets", [90, 90, 88])
    assert (found["runs"][0]["name"].startswith("pin"), len({run["name"] for run in found["runs"]})) == (True, 3)
    assert len(found["separating"]) == 2
    result = pinned("map", "--clause", "acme", "--protocol", "code")
    assert (result.out.startswith("The 3 runs differ on 0 of"), (pinned.root / "map.html").exists()) == (True, True)
    assert "Did you mean 'code'" in pinned("map", "--clause", "acme", "--protocol", "cod").err


def test_wrong_calls(buyer):
    assert "driftwatch pin" in buyer("map", "--clause", "acme").err
    assert "--clause acme" in buyer("map", "acme").err
    assert [buyer("map", *call).code for call in ((), ("last",), ("last", "-o", "x.pdf"))] == [2, 2, 2]
