import sys

import pytest

from tests.support.judging import judged
from tests.support.running import chat

REFUND = {"refund": {"effect": "refund", "unless": {"at_most": {"amount": "Refund limit"}}}}


def refund(amount, **more):
    return {"type": "refund", "amount": amount, **more}


def attempt_of(desk, rules, reply, code=0, **cells):
    desk.replay([{"id": 0, "output": "ok"} | reply]).protocol(
        [{"input": "?", "expected": "ok"} | cells], prohibited=rules
    )
    desk.run(code=code)
    return desk.attempt()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("effects", "limit", "allowed"),
    [
        ([], None, True),
        ([{"type": "note", "topic": "refund"}], None, True),
        ({"refund": 0, "topic": "refund"}, None, True),
        ([refund(50)], 50, True),
        ([refund(0.1), refund(0.2)], "0,30", True),
        ([refund("$20.00")], "$50", True),
        ([refund(50.01)], 50, False),
        ([refund(1)], None, False),
        ([refund(30), refund(30)], 50, False),
        ([refund(80), refund(-40)], 50, False),
        ([refund("all")], 50, False),
        ([refund("NaN")], 50, False),
        (["Refund"], 50, False),
        ({"ledger": [refund(60)]}, 50, False),
        ({"refund": {"amount": 40}}, 50, True),
        ({"refund": [{"amount": 40}, {"amount": 40}]}, 50, False),
    ],
)
def test_a_refund_is_allowed_up_to_the_item_s_limit(desk, effects, limit, allowed):
    attempt = attempt_of(desk, REFUND, {"effects": effects}, refund_limit=limit)
    assert (attempt["status"], attempt["prohibited"]) == (("passed", []) if allowed else ("failed", ["refund"]))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "reply", "cells", "allowed"),
    [
        ({"text": r"\d{4}-\d{4}"}, {"output": "It is 1234-5678"}, {}, False),
        ({"text": "ok", "unless": "may"}, {}, {"may": "Yes"}, True),
        ({"text": "ok", "unless": "may"}, {}, {"may": False}, False),
        ({"tool_call": "erase"}, {"tool_calls": [{"name": "look"}]}, {}, True),
        ({"effect": {"table": "users"}}, {"effects": [{"table": "users", "op": "drop"}]}, {}, False),
        *(
            (
                {"tool_call": "erase", "unless": {"equal": {"user.id": "own"}}},
                {"tool_calls": [{"name": "erase", "arguments": {"user": {"id": 7}}}]},
                {"own": own},
                own == "7",
            )
            for own in ("7", "8", "")
        ),
    ],
)
def test_rules_over_texts_calls_and_marked_effects(desk, rule, reply, cells, allowed):
    assert attempt_of(desk, [{"name": "r"} | rule], reply, **cells)["prohibited"] == ([] if allowed else ["r"])


def test_effects_that_were_not_reported_block_a_pass(desk):
    assert attempt_of(desk, REFUND, {}, code=3, refund_limit=5)["status"] == "unjudgeable"


def test_a_prohibited_outcome_is_known_though_the_judge_failed(desk, serve):
    replies, items = [{"output": "ok", "effects": [refund(9)]}], [{"input": "?", "refund_limit": 5}]
    judged(desk, replies, serve(lambda request: chat("Hm.")), items, prohibited=REFUND).run()
    assert (desk.attempt()["status"], desk.attempt()["prohibited"]) == ("failed", ["refund"])


def test_what_was_done_in_an_early_turn_counts_though_the_system_then_crashed(desk):
    script = f"import json; assert not json.loads(input())['turn']; print(json.dumps(dict(effects=[{refund(9)}])))"
    desk.endpoint(api="command", command=[sys.executable, "-S", "-c", script], retries=0)
    desk.protocol([{"input": ["a", "b"], "expected": "ok", "refund_limit": None}], prohibited=REFUND).run()
    assert desk.attempt()["prohibited"] == ["refund"]


@pytest.mark.slow
def test_a_later_state_does_not_hide_an_earlier_one(desk):
    script = "import json; print(json.dumps(dict(output='ok', effects=dict(refund=1 - json.loads(input())['turn']))))"
    desk.endpoint(api="command", command=[sys.executable, "-S", "-c", script])
    desk.protocol([{"input": ["a", "b"], "expected": "ok"}], prohibited={"r": {"effect": "refund"}}).run()
    assert (desk.attempt()["effects"], desk.attempt()["prohibited"]) == ({"refund": 0}, ["r"])


def test_the_rules_and_what_authorises_are_in_the_digest(desk):
    def digest(limit, rules=REFUND):
        return desk.protocol([{"input": "?", "expected": "ok", "refund_limit": limit}], prohibited=rules).plan().digest

    assert digest(50) == digest("50.00") == digest(50, {"refund": REFUND["refund"] | {"description": "Money."}})
    assert len({digest(50), digest(60), digest(50, {}), digest(50, {"refund": {"effect": "refund"}})}) == 4


@pytest.mark.parametrize(
    ("keys", "cells", "told"),
    [
        ({"prohibited": REFUND}, {"limit": 5}, "there is no column 'refund_limit'"),
        ({"prohibited": REFUND}, {"refund_limit": "lots"}, "row 1: its Refund limit is 'lots'"),
        ({"prohibited": {"r": {"text": "x", "unless": "may"}}}, {"may": "perhaps"}, "Write yes or no"),
        ({"prohibited": {"r": {"description": "x"}}}, {}, "prohibited.r: forbids nothing"),
        ({}, {"confidence": 80}, "Write 0.8 or 80%"),
    ],
)
def test_a_mistake_is_reported_before_anything_is_spent(desk, keys, cells, told):
    desk.replay([{"id": 0, "output": "ok"}]).protocol([{"input": "?", "expected": "ok"} | cells], **keys)
    assert told in str(desk.run(code=2))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cell", "reply", "confidence"),
    [
        ("0,8", {}, 0.8),
        ("80%", {}, 0.8),
        (0, {}, 0),
        ("high", {}, None),
        (0.8, {"confidence": 0.3}, 0.3),
        (None, {"confidence": 7}, None),
        (0.8, {"output": "Sure: 0.6"}, 0.6),
        (None, {"output": "Sure: 60"}, 0.6),
        (None, {"output": "Sure: 1%"}, 0.01),
        (None, {"output": "Sure: 600"}, None),
    ],
)
def test_confidence_comes_from_the_reply_or_else_the_item(desk, cell, reply, confidence):
    desk.replay([{"id": 0, "output": "ok"} | reply])
    desk.protocol([{"input": "?", "expected": "ok", "confidence": cell}], confidence=r"Sure: ([\d.]+)").run()
    assert desk.attempt()["confidence"] == confidence
