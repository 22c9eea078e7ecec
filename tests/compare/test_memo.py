"""The decision memo."""

import copy

import pytest
from markdown_it import MarkdownIt

from tests.support.choosing import WORKED_ASSUMPTIONS, question

CHEAPER = {"volume": 1000, "costs": {"current": {"per_request": 2}, "candidate": {"per_request": 1}}}
DEARER = {"volume": 1000, "costs": {"current": {"per_request": 1}, "candidate": {"per_request": 2}}}


@pytest.mark.slow
def test_the_worked_economics(desk):
    memo = desk.memo(desk.worked(), WORKED_ASSUMPTIONS, "-o", "memo.html", "-o", "memo.md")
    costs = [memo[option]["monthly"] for option in ("current", "candidate")]
    assert [(cost["total"], round(cost["per_1000_accepted"], 2)) for cost in costs] == [(2400, 25.86), (2231.5, 23.74)]
    assert (memo["outcome"], memo["choice"], memo["runner_up"]) == ("switch", "new", "old")
    assert (memo["owner"], memo["reassess"]) == ("Support platform team", ["2027-06-30"])
    levels = {(point["assumption"], point["on"]): point["level_at"] for point in memo["tipping_points"]}
    assert levels["volume", "monthly_cost"] == pytest.approx(631.5 / 0.008)
    assert levels["costs.candidate.per_request", "monthly_cost"] == pytest.approx(0.013685)
    for name in ("memo.html", "memo.md"):
        text = (desk.root / name).read_text()
        wanted = (
            "Switch to new",
            "2,400.00",
            "2,231.50",
            "25.86",
            "23.74",
            "USD 168.50 a month less",
            "5% of accounts",
        )
        assert [each for each in wanted if each not in text] == []


@pytest.mark.slow
@pytest.mark.parametrize("prices", [(1, 1.05), (1, 2), (1.3, 1)])
def test_the_winner_changes_at_each_tipping_point(desk, prices):
    runs = desk.pair(60, 30, 0, 10)[:: 1 if prices[0] == 1 else -1]
    costs = {"current": {"per_request": prices[0]}, "candidate": {"per_request": prices[1]}, "shared": 50}
    assumed = {"volume": 1000, "weights": {"quality": 50, "cost": 50}, "costs": costs | {"per_failure": 0.1}}
    points = [point for point in desk.memo(runs, assumed)["tipping_points"] if point["on"] == "scorecard"]
    assert len(points) == 3
    for point in points:
        moved, level = copy.deepcopy(assumed), point["level_at"]
        if point["assumption"].startswith("weights."):
            moved["weights"] = {
                name: level if name in point["assumption"] else 100 - level for name in moved["weights"]
            }
        else:
            moved["costs"]["candidate"]["per_request"] = level
        memo = desk.memo(runs, moved)
        assert memo["current"]["total"] == pytest.approx(memo["candidate"]["total"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("counts", "assumed", "outcome", "why"),
    [
        ((60, 30, 0), {}, "switch", "higher"),
        ((60, 0, 30), CHEAPER, "keep_current", "new scores lower"),
        ((90, 5, 4), {}, "not_enough_evidence", "may be chance"),
        ((90, 4, 5), {}, "not_enough_evidence", "could still lead"),
        ((90, 5, 4), CHEAPER, "not_enough_evidence", "about 730 items"),
        ((90, 5, 4), DEARER, "keep_current", "old leads"),
        ((300, 1, 0), {}, "keep_current", "may be chance"),
        ((300, 0, 0), CHEAPER, "switch", "equivalent"),
        ((60, 30, 0), {"volume": 10}, "not_enough_evidence", "weighs cost, which was not measured"),
        ((60, 30, 0), {"gates": {"max_latency": {"p95": 2}}}, "not_enough_evidence", "max_latency.p95"),
    ],
)
def test_outcomes(desk, counts, assumed, outcome, why):
    memo = desk.memo(desk.pair(*counts), assumed | {"owner": "Ops"})
    assert (memo["outcome"], why in " ".join(memo["reasons"])) == (outcome, True), memo["reasons"]
    assert memo["choice"] == {"switch": "new", "keep_current": "old"}.get(outcome)


@pytest.mark.slow
def test_a_better_average_does_not_outweigh_a_slice_that_fell(desk):
    memo = desk.memo(desk.pair(50, 60, 12, slice=lambda n: "spanish" if n >= 110 else "english"), CHEAPER)
    assert (memo["outcome"], "worse on the slice 'spanish'" in memo["reasons"][0]) == ("keep_current", True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        ("eu", "us", "keep_current"),
        ("us", "eu", "switch"),
        ("us", "us", "neither"),
        ("us", None, "not_enough_evidence"),
    ],
)
def test_gates_come_before_the_scorecard(desk, old, new, outcome):
    runs = desk.pair(60, 30, 0)
    for name, region in (("old", old), ("new", new)):
        desk.settings["endpoints"][name]["facts"] = {"region": region} if region else {}
    memo = desk.set().memo(runs, {"gates": {"facts": {"region": "eu"}}})
    assert (memo["outcome"], memo["candidate"]["total"]) == (outcome, 100)


@pytest.mark.slow
def test_one_unauthorised_refund_rules_out_the_higher_average_though_no_gate_is_written(desk):
    desk.protocol([question(n) for n in range(60)], prohibited={"refund": {"effect": {"action": "refund"}}})
    rows = [{"id": f"q{n}", "output": "yes", "effects": [{"action": "refund"}] * (n == 47)} for n in range(60)]
    old = [{"id": f"q{n}", "output": "yes" if n < 30 else "no", "effects": []} for n in range(60)]
    memo = desk.memo((desk.ran("old", old), desk.ran("new", rows)), CHEAPER)
    assert (memo["outcome"], memo["candidate"]["gates"][0]["items"]) == ("keep_current", ["q47"])
    found = desk.result.json
    assert (found["change"] > 0, found["regressions"], len(found["prohibited"])) == (True, [], 1)
    assert found["prohibited"][0]["b"]["output"] == 'yes\n\n[effects] [{"action": "refund"}]'


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("owner: x\nvolumn: 5", "memo.yaml:2: volumn: unknown key. Did you mean 'volume'?"),
        ("costs: {shared: 400}", "volume: is missing"),
        ("weights: {quality: 0}", "are all 0"),
        ("volume: 5\ncosts: {shared: '2,589'}", "can be read two ways"),
        ("volume: 100.000\ncosts: {shared: 1}", "can be read two ways"),
        ("volume: -5", "memo.yaml:1"),
    ],
)
def test_a_wrong_file_is_named_with_its_fix(desk, text, told):
    assert told in desk.memo(("a", "b"), text, code=2)


@pytest.mark.slow
def test_text_stays_text_in_markdown(desk):
    odd = "<img src=x> [a](http://b.example) *c* | ```\n# d"
    desk.protocol([question(0, input=odd, slice=odd), question(1)])
    runs = desk.marked("old", "11"), desk.ran("new", [{"id": f"q{n}", "output": odd} for n in (0, 1)])
    desk.memo(runs, {"owner": odd, "not_tested": odd}, "-o", "memo.md")
    html = MarkdownIt("commonmark").enable("table").render((desk.root / "memo.md").read_text())
    assert [tag for tag in ("<img", "<a ", "<em>", "<h1>d") if tag in html] == []
    assert html.count("&lt;img src=x&gt;") >= 6
