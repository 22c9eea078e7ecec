"""Samples and their aggregation, conversations, tools and structured output."""

import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftwatch.reproduce.aggregation import aggregate
from driftwatch.reproduce.records import Key, Outcome
from driftwatch.spec.protocol import Attempts
from tests.support.running import chat, doubling, error, in_turn

ITEM = [{"id": "a", "input": "?", "expected": "yes"}]
BY_JUDGE = {"samples": 3, "aggregation": "best_of", "selector": "judge", "judge": "j"}


def rows(*outputs):
    return [{"id": "a"} | (output if isinstance(output, dict) else {"output": output}) for output in outputs]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("aggregation", "outputs", "score"),
    [
        ("mean", ["yes", "no", "no", "no"], 25),
        ("mean", ["yes", None], None),
        ("pass@k", ["no", "no", "yes"], 100),
        ("pass@2", ["yes", "no", "no", "no"], 50),
        ("pass@k", ["yes", None], 100),
        ("pass@k", ["no", None], None),
        ("pass^k", ["yes", "yes", "no"], 0),
        ("pass^2", ["yes", "yes", "yes", "no"], 50),
        ("pass^k", ["no", None], 0),
        ("majority", ["no", "yes", "yes", "maybe"], 100),
        ("majority", ["no", "yes"], 0),
        ("majority", ["yes", "yes", None], 100),
        ("majority", ["yes", "no", None], None),
    ],
)
def test_aggregation(desk, aggregation, outputs, score):
    desk.replay(rows(*outputs)).protocol(ITEM, attempts={"samples": len(outputs), "aggregation": aggregation})
    run = desk.run(code=3 if score is None else 0)
    assert run["score_range"] == ([0, 100] if score is None else [score, score])
    assert len(desk.show()["items"][0]["attempts"]) == len(outputs)


@given(
    st.sampled_from(["mean", "pass@k", "pass@2", "pass^k", "pass^2", "majority"]),
    st.lists(st.sampled_from(["yes", "no", "maybe", None]), min_size=2, max_size=6),
)
def test_a_score_with_missing_samples_holds_whichever_way_they_went(aggregation, answers):
    def score(given_answers):
        outcomes = [
            Outcome(Key(0, "a", n), "system_error" if answer is None else "passed" if answer == "yes" else "failed")
            for n, answer in enumerate(given_answers)
        ]
        for outcome, answer in zip(outcomes, given_answers, strict=True):
            outcome.answer, outcome.score = answer, float(answer == "yes")
        return aggregate(Attempts(samples=len(answers), aggregation=aggregation), outcomes, None)[1]

    fillings = itertools.product(*([answer] if answer else ["yes", "no", "maybe"] for answer in answers))
    assert score(answers) is None or {score(filling) for filling in fillings} == {score(answers)}


def test_pass_at_5_from_two_recorded_samples_is_refused(desk):
    desk.replay(rows("no", "no")).protocol(ITEM, attempts={"samples": 5, "aggregation": "pass@k"})
    assert "has 2 rows for an item" in desk.run(code=2)


@pytest.mark.slow
def test_best_of_by_log_probability_does_not_see_the_answer(desk, serve):
    def sample(text, *logprobs):
        response = chat(text)
        response.body["choices"][0]["logprobs"] = {"content": [{"logprob": value} for value in logprobs]}
        return response

    server = serve(in_turn(sample("yes", -0.5), sample("no", -0.3, -0.3, -0.3), sample("yes", -2), chat("yes")))
    desk.endpoint(server, concurrency=1)
    run = desk.protocol(ITEM, attempts={"samples": 3, "aggregation": "best_of", "selector": "logprob"}).run()
    assert (run["score"], run["pass_at_k"]["3"], server.requests[0].json["logprobs"]) == (0, 100, True)
    assert desk.show()["items"][0]["selections"][0]["sample"] == 1
    assert desk.run(code=3)["counts"]["unknown"] == 1


@pytest.mark.slow
def test_best_of_by_visible_tests(desk):
    item = {"id": "a", "input": 'def f(x):\n    """\n    >>> f(2)\n    4\n    """\n', "entry_point": "f"}
    desk.replay(rows("    return x", "    return x * x"))
    desk.protocol(
        [item | {"test": "def check(f):\n    assert f(3) == 9"}],
        attempts={"samples": 2, "aggregation": "best_of", "selector": "visible_tests"},
        scorer={"type": "python_tests"},
    )
    run = desk.run()
    assert (run["score"], run["pass_at_k"]["1"], bool(run["sandbox"])) == (100, 50, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("verdict", "status"),
    [
        (chat("1 is poor.\n**Best:** 2"), "passed"),
        (chat("3"), "failed"),
        (chat("Looks fine"), "grader_error"),
        (chat("Best: 4"), "grader_error"),
        (error(400), "grader_error"),
    ],
)
def test_best_of_by_a_judge(desk, serve, verdict, status):
    desk.endpoint(judge := serve(lambda request: verdict), "j", judge=True, price={"input": 1, "output": 1})
    desk.replay(rows("no", "yes", "maybe")).protocol(ITEM, attempts=BY_JUDGE)
    run = desk.run(code=3 if status == "grader_error" else 0)
    assert (desk.show()["items"][0]["status"], run["requests"], run["cost"] > 0) == (status, 4, verdict.status == 200)
    question = json.loads(judge.requests[0].json["messages"][-1]["content"])
    assert question == {
        "task": [{"role": "user", "content": "?"}],
        "candidates": [{"number": n, "reply": text} for n, text in enumerate(("no", "yes", "maybe"), 1)],
    }


def test_a_judges_outage_says_nothing_of_the_model(desk, serve):
    desk.endpoint(serve(lambda request: error(404, code="model_not_found")), "j", judge=True)
    run = desk.replay(rows("no", "yes", "maybe")).protocol(ITEM, attempts=BY_JUDGE).run(code=3)
    assert (run["failure"]["kind"], run["counts"]["failed"]) == ("grader", 0)


def test_only_a_judge_may_judge(desk, serve):
    desk.endpoint(server := serve(doubling)).endpoint(server, "j").protocol(2, attempts=BY_JUDGE)
    assert "'j' is not marked as a judge" in desk.run(code=2)
    assert not server.requests


def test_a_conversation_carries_the_replies_without_their_reasoning(desk, serve):
    server = serve(in_turn(chat("<think>hm</think>Hello"), error(500), chat("yes")))
    desk.endpoint(server).protocol([ITEM[0] | {"follow_ups": ["Sure?"]}], prompt={"system": "Be kind."})
    assert desk.run()["score"] == 100
    assert [message["content"] for message in server.requests[-1].json["messages"]] == [
        "Be kind.",
        "?",
        "Hello",
        "Sure?",
    ]
    assert [each["turn"] for each in desk.attempt()["executions"]] == [0, 1, 1]


def test_tool_calls_are_graded(desk, serve):
    call = {"function": {"name": "refund", "arguments": '{"order": 7}'}}
    desk.endpoint(server := serve(lambda request: chat(None, "tool_calls", message={"tool_calls": [call]})))
    items = [{"input": "?", "expected": [{"name": "refund", "arguments": {"order": n}}]} for n in (7, 8)]
    desk.protocol(items, prompt={"tools": [{"name": "refund"}]}, scorer={"type": "tool_calls"})
    assert (desk.run()["score"], server.requests[0].json["tools"][0]["function"]["name"]) == (50, "refund")
    assert desk.attempt()["tool_calls"] == [{"name": "refund", "arguments": {"order": 7}}]


def test_structured_output_is_asked_for(desk, serve):
    desk.endpoint(server := serve(doubling)).protocol(1, prompt={"output_schema": {"type": "integer"}}).run()
    assert server.requests[0].json["response_format"]["json_schema"]["schema"] == {"type": "integer"}
