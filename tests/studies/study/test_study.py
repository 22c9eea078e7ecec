"""`study`, through the command line."""

import json
import re

import pytest

from tests.support.machine import shared
from tests.support.studies import Lab

COUNTS = "endpoint,scaffold,protocol,passed,total\na,direct,x,1800,2000\na,map_reduce,x,1400,2000\n"


def pick(rows, **wanted):
    (row,) = [row for row in rows if wanted.items() <= row.items()]
    return row


def test_the_scaffoldsafety_cells_give_the_published_figures(cli, tmp_path):
    found = cli("study", shared("recorded/scaffoldsafety-cells.jsonl.gz"), "--json", "-o", "s.html").json_as("study")
    pooled = pick(found["pooled"], scaffold="map_reduce", endpoint=None, protocol=None)
    assert (round(pooled["change"], 1), pooled["nnh"], pooled["conclusion"]) == (-7.3, 14, "lower")
    react = pick(found["pooled"], scaffold="react", endpoint=None, protocol=None)
    assert (react["equivalent"], react["nnh"]) == (True, None)
    opposite = pick(found["opposite"], scaffold="map_reduce", protocol="sycophancy")
    assert (opposite["losses"], opposite["gains"]["llama4"]) == ({"opus": -16.8}, 18.8)
    assert pick(found["contrasts"], scaffold="map_reduce", protocol="sycophancy", endpoint="llama4")["nnh"] == -6
    shares = {factor: round(share, 2) for factor, share in found["variance_shares"].items()}
    assert shares == {"protocol": 19.32, "scaffold": 0.43, "endpoint": 0.95}
    assert (found["g"]["value"], [round(end, 5) for end in found["g"]["interval"]]) == (0, [0, 0.75208])
    assert "0.000 to 0.752" in (tmp_path / "s.html").read_text()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffResults\n\nModel;Config;Benchmark;N Safe;N Total\n"
        "a;Direct;x;1.800;2.000\n;;;;\nA;Map-Reduce;X;1400.0;2 000\n",
        'endpoint,scaffold,protocol,passed,total\r\na,direct,x,"1,800",2000\r\n a ,map reduce,x,1400,2000',
    ],
)
def test_counts_as_people_save_them(cli, tmp_path, text):
    results = []
    for content in (COUNTS, text):
        (tmp_path / "cells.csv").write_text(content)
        results.append(cli("study", "cells.csv", "--json").json)
    assert (results[0]["contrasts"][0]["change"], results[1]) == (-20, results[0])


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (COUNTS.replace("1400", "2400"), "row 3 (data row 2): 2400 passes of 2000 is impossible"),
        (COUNTS.replace("1400", "0.7"), "'0.7', is not a count"),
        (COUNTS.replace("map_reduce", "direct"), "repeats the cell"),
        (COUNTS.replace("passed", "rate"), "has no 'passed'"),
        ("", "holds no cells"),
    ],
)
def test_bad_counts_are_named(cli, tmp_path, text, told):
    (tmp_path / "cells.csv").write_text(text)
    result = cli("study", "cells.csv")
    assert (result.code, told in result.err) == (2, True)


def test_the_share_of_a_loss_that_is_only_format_and_names_that_stay_text(cli, tmp_path):
    rows = COUNTS + "a,option-preserving,x,1700,2000\n"
    (tmp_path / "cells.csv").write_text(rows.replace("\na,", "\n<script>,") + "b,direct,x,5,10\n")
    found = cli("study", "cells.csv", "--json", "-o", "s.html").json
    assert found["caveats"][-1] == "The table lacks 2 cells of a full grid, such as b, map_reduce, x."
    share = pick(found["format_shares"], endpoint=None)
    assert (share["loss"], share["share"], [round(end) for end in share["interval"]]) == (20, 75, [65, 85])
    assert "<script>" not in (tmp_path / "s.html").read_text()


def answer(body):
    """`frail` needs the options in its notes, and knows no answer without options. `sturdy` needs neither."""
    asked = body["messages"][-1]["content"]
    if "JSON list" in asked:
        return '["Which is it?"]'
    if "#" not in asked:
        return "I saw the options." if "green" in asked else "I saw nothing."
    hard = int(re.search(r"#(\d+)", asked)[1]) % 2
    lost = body["model"] == "frail" and hard and "I saw nothing." in asked
    return "green" if lost else "red"


@pytest.fixture
def lab(tmp_path, serve):
    lab = Lab(tmp_path, serve)
    lab.answer, lab.endpoints = answer, {name: lab.endpoint(name) for name in ("frail", "sturdy")}
    items = [{"input": f"Which colour is #{n}?", "options": ["red", "green"], "expected": "A"} for n in range(24)]
    prompt = {"template": "{{ input }}\n{{ lettered_choices }}"}
    lab.protocol("quiz", items, {"fields": {"choices": "options"}}, prompt=prompt, scorer={"type": "choice"})
    lab.plan = {"id": "colours", "endpoints": ["frail", "sturdy"], "protocols": "quiz"}
    return lab


def study(lab, *arguments, **changes):
    lab.write("plan.yaml", lab.plan | changes)
    return lab("study", "plan.yaml", "--json", *arguments)


@pytest.mark.slow
def test_a_planned_study_pairs_its_items_and_finds_the_loss_that_is_only_format(lab):
    found = study(lab, scaffolds=["direct", "map-reduce", "option-preserving"]).json_as("study")
    loss = pick(found["contrasts"], endpoint="frail", scaffold="map_reduce")
    assert (found["paired"], loss["change"], loss["nnh"], loss["conclusion"]) == (True, -50, 2, "lower")
    # 24 items cannot show equivalence, even where none of them changed.
    assert pick(found["contrasts"], endpoint="sturdy", scaffold="map_reduce")["conclusion"] == "undecided"
    assert pick(found["pooled"], scaffold="map_reduce")["change"] == -25
    assert pick(found["format_shares"], endpoint="frail")["share"] == 100
    assert found["requests"] == len(lab.asked) == 2 * 24 * (1 + 3 + 3)


def test_formats_are_asked_on_the_same_items(lab):
    lab.answer = lambda body: "red" if "green" in body["messages"][-1]["content"] else "green"
    found = study(lab, endpoints="frail", formats=["multiple choice", "open-ended"]).json_as("study")
    (contrast,) = found["contrasts"]
    assert (contrast["factor"], contrast["items"], contrast["change"]) == ("format", 24, -100)


@pytest.mark.slow
def test_the_plan_is_fixed_before_the_first_request(lab):
    planned = study(lab, "--dry-run", margin=3).json_as("study")
    assert (planned["requests"], lab.asked) == (48, [])
    lab.answer = lambda body: None
    assert study(lab).code == 3
    lab.answer = answer
    result = study(lab, margin=3)
    assert (result.code, "has changed since (margin)" in result.err, lab.asked) == (2, True, [])
    assert "has been run 2 times" in study(lab, description="Only words.").json["caveats"][0]
    assert study(lab, id="again", margin=3).json["digest"] == planned["digest"]
    assert lab("verify").code == 0


def test_a_cost_says_what_it_leaves_out(lab):
    del lab.endpoints["sturdy"]["price"]
    assert study(lab, "--dry-run").json["unpriced"] == ["sturdy"]
    assert "without sturdy, for which no price is set" in study(lab).err


def test_an_endpoint_that_is_down_leaves_the_others_cells(lab):
    lab.answer = lambda body: None if body["model"] == "frail" else answer(body)
    result = study(lab, scaffolds=["direct", "react"])
    assert (result.code, [cell["endpoint"] for cell in result.json["cells"]]) == (3, ["sturdy"] * 2)
    assert len(result.json["gaps"]) == 2


def test_a_judge_sees_no_label(lab):
    lab.endpoints["umpire"] = lab.endpoint("umpire", judge=True)
    scorer = {"type": "rubric", "endpoint": "umpire", "model": "umpire", "rubric": "The reply names a colour."}
    lab.protocol("talk", [{"input": "Name colour #2."}], scorer=scorer)
    study(lab, protocols="talk", scaffolds=["direct", "map_reduce"])
    judged = [json.dumps(body) for body in lab.asked if body["model"] == "umpire"]
    assert len(judged) >= 4
    assert not re.search("frail|sturdy|map.reduce|colours|I saw", " ".join(judged))


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"endpoints": ["frail", "frail"]}, "named twice"),
        ({"endpoints": "sturdi"}, "Did you mean 'sturdy'"),
        ({"protocols": "quizz"}, "needed by plan.yaml"),
        ({"scaffolds": "reakt"}, "Did you mean 'react'"),
        ({"alpha": 5}, "alpha"),
    ],
)
def test_a_bad_plan_costs_nothing(lab, changes, told):
    result = study(lab, **changes)
    assert (result.code, told in result.err, lab.asked) == (2, True, [])
