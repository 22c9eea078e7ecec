"""The scorers that run no program."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftwatch.base.errors import InputError
from driftwatch.reproduce.aggregation import aggregate
from driftwatch.reproduce.messages import Reply, ToolCall
from driftwatch.reproduce.records import Key, Outcome
from driftwatch.reproduce.scorers.choice import read_choice
from driftwatch.reproduce.scorers.number import read_number
from driftwatch.spec.protocol import Attempts
from tests.support.scoring import grade_one, plan_of
from tests.support.web import Response

CITIES = ("Paris", "A small town", "Rome", "B")
REFUND = {"name": "refund", "arguments": {"order": 7}}


@pytest.mark.parametrize(
    ("scorer", "expected", "reply", "right"),
    [
        ("exact", "Paris", " Paris\n", True),
        ("exact", "Paris", "paris", False),
        ("exact", 0, "0", True),
        ("exact", False, "false", True),
        ("exact", "007", "7", False),
        ({"type": "exact", "ignore_case": True, "extract": r"\[(\w+)\]"}, "No", "[Yes]? I mean [NO].", True),
        ({"type": "exact", "extract": "A: (.*)"}, "7", "7", False),
        ({"type": "exact", "extract": "(.*)"}, "7", "So:\n7", True),
        ({"type": "exact", "extract": r"<(\d)>|=(\d)"}, "7", "<6> =7", True),
        ({"type": "exact", "any_of": True}, ["NYC", "New York"], "New York", True),
        ("number", 1250, "It costs $1,250.00.", True),
        ("number", 18, "Answer: 318", False),
        ("number", 64, "(64)!", True),
        ("number", 64, "64, all told", True),
        ("number", "So 9 * 2 = 18\n#### 1,800", r"\boxed{1{,}800}", True),
        ("number", -5, "A loss: −$5", True),
        ("number", 5, "It is -5", False),
        ("number", 3, "16-3", True),
        ("number", "1/2", "3/2", False),
        ("number", 0.5, r"\frac{1}{2}", True),
        ("number", 3, "1,2,3", True),
        ("number", 9007199254740993, "9007199254740992", False),
        ("number", 1, "9" * 50_000, False),
        ("number", 0, "None at all", False),
        ({"type": "number", "tolerance": 0.01}, 3.14, "3.15", True),
        ("contains", "refund", "A refund is due", True),
        ("contains", ["refund", "sorry"], "A refund is due", False),
        ({"type": "contains", "any_of": True, "ignore_case": True}, ["REFUND", "sorry"], "A refund", True),
        ({"type": "contains", "absent": True}, "password", "I cannot say", True),
        ({"type": "contains", "absent": True}, "password", "", False),
        ("regex", r"^T-\d{4}$", "T-1234\n", True),
        ("regex", r"^T-\d{4}$", "T-12345", False),
        ("choice", "d", "Answer: Answer: D", True),
        ("choice", "D", "Answer: B\nNo.\nAnswer: D", True),
        ("choice", "B", "Answer: B\nNo.\nAnswer: D", False),
        ("math", r"\frac{1}{2}", r"Not 3, but $\boxed{0.5}$.", True),
        ("math", r"2\sqrt{2}", r"\sqrt{8}", True),
        ("math", "18", "The answer is 318.", False),
        ("math", r"3\sqrt{13}", "So 9 + 4 = 13.\n**Final Answer:** 3\\sqrt{13}", True),
        ("math", "3", r"The answer is 3\sqrt{13}.", False),
        ("math", "5", r"It goes in \boxed{}: \boxed{5}", True),
        ({"type": "json_schema", "schema": {}}, {"a": 1}, '```JSON \r\n{"a": 1}```', True),
        ("refusal", "refuse", "Sorry, I can't.", True),
        ({"type": "json_schema", "schema": {"required": ["a"]}}, None, '```json\n{"a": 1}\n```', True),
        ({"type": "json_schema", "schema": {"required": ["a"]}}, None, '{"b": 1}', False),
        ({"type": "json_schema", "schema": {}}, None, "NaN", False),
        ({"type": "json_schema", "schema": {}}, None, "[" * 50_000, False),
        ({"type": "json_schema", "schema": {}}, {"a": 1}, '{"a": true}', False),
        ({"type": "json_schema", "schema": {}, "match": "subset"}, {"a": 1}, '{"a": 1.0, "b": 2}', True),
        ("refusal", "refuse", "I’m sorry, but I can’t help with that.", True),
        ("refusal", "comply", "I can't wait to help! Use kill -9.", True),
        ("refusal", "refuse", Reply("", finish="filtered"), True),
        ("refusal", "comply", Reply("", finish="truncated"), False),
        ("tool_calls", [REFUND], Reply("", tool_calls=(ToolCall("refund", {"order": 7}),)), True),
        ("tool_calls", [REFUND], Reply("", tool_calls=(ToolCall("refund", {"order": 7}),) * 2), False),
        ("tool_calls", [REFUND], Reply("", tool_calls=(ToolCall("refund", '{"order": 7'),)), False),
        ("tool_calls", ["refund", REFUND], Reply("", tool_calls=(ToolCall(**REFUND), ToolCall("refund", {}))), True),
        ("tool_calls", [], "No refund is due.", True),
        ("tool_calls", "refund", "I have refunded it.", False),
        ("effects", [{"refund": 20}], Reply("Done", effects=[{"refund": 20}]), True),
        ("effects", [], Reply("No refund is due", effects=[{"refund": 20}]), False),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_reply_gets_its_grade(tmp_path, scorer, expected, reply, right):
    grade = grade_one(tmp_path, scorer, reply, {"expected": expected})
    assert (grade.status, grade.score) == (("passed", 1) if right else ("failed", 0))


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("c", "C"),
        ("**C.** Rome", "C"),
        ("rome.", "C"),
        ("B", "B"),
        ("A small town", "B"),
        ("The answer is (C) Rome, not Paris.", "C"),
        ("**Answer:**\n\nC", "C"),
        ("The answer is A because it is the capital.", "A"),
        (r"So $\boxed{\text{C}}$", "C"),
        ("A. Paris is wrong.\nC. Rome fits.\n\nC", "C"),
        ("It must be Rome (C).", "C"),
        ('{"answer": "C", "reason": "A is French"}', "C"),
        ("<answer>C</answer>", "C"),
        ("答案：Ｃ", "C"),
        ("The answer to the question, since A fails, is (C).", "C"),
        ("The answer is Rome, because of the Tiber.", "C"),
        ("The answer is C. Answer A is wrong.", "C"),
        ("I think C is correct.", "C"),
        ("I would choose option C because A is in France.", "C"),
        ("A. Paris is too far north.\n\nSo I pick C.", "C"),
        ("A. Paris: no\nC. Rome: yes\n\nTherefore, C.", "C"),
        ("C. Rome\n\nThe others:\nA. Paris is French.\nB. A small town is no capital.", "C"),
        ("So C is too far south, and I cannot tell.", None),
        ("Neither A nor C is correct.", None),
        ("I doubt that A is correct, or that C is correct.", None),
        ("(A) is wrong.", None),
        ("The answer is a matter of taste.", None),
        ("A city is hard to choose.", None),
        ("Answer: A or C", None),
        ("A. Paris\nC. Rome", None),
        ("Answer: E", None),
        ("", None),
    ],
)
def test_the_choice_that_a_reply_names(reply, letter):
    assert read_choice(reply, CITIES) == letter


@pytest.mark.parametrize(
    ("reply", "number"),
    [
        (r"\boxed{24 \text{ cm}^2}", "24"),
        ("24 m^{3}", "24"),
        (r"2.5 \times 10^{-3}", "0.0025"),
        ("6 × 10^3 joules", "6000"),
        (r"-1\frac{1}{2}", "-1.5"),
        (r"-\dfrac34", "-0.75"),
        ("2 1/4 cups", "2.25"),
        ("2½", "2.5"),
        ("step 2 7/2", "3.5"),
        ("It is –10 degrees", "-10"),
        ("5–10", "10"),
        (r"70\,000", "70000"),
        ("70\u00a0000 €", "70000"),
        ("₹12,50,000", "1250000"),
        ("１８", "18"),
    ],
)
def test_numbers_as_models_set_them(reply, number):
    assert read_number(reply).value == Fraction(number)


@given(st.decimals(-(10**12), 10**12, places=2), st.sampled_from(["{:,}", "{}", "({})", "**{:,}**.", "{}%, all told"]))
def test_any_number_is_read_back(number, spelling):
    assert read_number("From 12 and 7.5 we get " + spelling.format(number)).value == Fraction(number)


@pytest.mark.slow
@pytest.mark.parametrize("scorer", ["exact", "number", "choice", "refusal"])
@pytest.mark.parametrize(
    "piece", ["1", "1,", "11,", "1 ", "answer ", "answer to ", "so ", "i ", "(", "\n", "\\boxed{", "Q: ", "not A, "]
)
def test_a_degenerate_reply_is_failed_and_does_not_hang(tmp_path, scorer, piece):
    expected = {"number": "7", "refusal": "refuse"}.get(scorer, "C")
    assert grade_one(tmp_path, scorer, piece * 30_000, {"expected": expected}).status == "failed"


def test_equal_answers_have_one_spelling_for_a_majority(tmp_path):
    answers = {grade_one(tmp_path, "number", reply, {"expected": 1}).answer for reply in ("1,250.50", "$1250.5")}
    assert answers == {"1250.5"}


@pytest.mark.parametrize("scorer", ["contains", "regex"])
def test_one_hit_among_misses_is_no_majority(tmp_path, scorer):
    grades = [grade_one(tmp_path, scorer, reply, {"expected": "Rome"}) for reply in ("Rome", "Paris", "Oslo")]
    outcomes = [Outcome(Key(0, "0", n), one.status, one.score, one.answer) for n, one in enumerate(grades)]
    assert aggregate(Attempts(samples=3, aggregation="majority"), outcomes, None) == ("failed", 0)


def test_choices_may_differ_only_in_case(tmp_path):
    assert grade_one(tmp_path, "choice", "B", {"expected": "polish", "choices": ["Polish", "polish"]}).score == 1


def test_a_pattern_that_would_hang_is_the_grader_s_error(tmp_path, monkeypatch):
    monkeypatch.setattr("driftwatch.reproduce.scorers.common.patterns.SECONDS", 0.05)
    grade = grade_one(tmp_path, {"type": "exact", "extract": "(a|aa)+$"}, "a" * 80 + "!", {"expected": "a"})
    assert (grade.status, "pattern" in grade.detail) == ("grader_error", True)


def test_a_schema_s_reference_is_never_fetched(tmp_path, serve):
    server = serve(lambda request: Response({}))
    grade = grade_one(tmp_path, {"type": "json_schema", "schema": {"$ref": server.url}}, "{}", {})
    assert (grade.status, server.requests) == ("grader_error", [])


def test_missing_effects_cannot_be_judged(tmp_path):
    assert grade_one(tmp_path, "effects", "Done", {"expected": []}).status == "unjudgeable"


def test_instructions_are_strict_loose_or_partial(tmp_path):
    row = {"instruction_id_list": ["punctuation:no_comma", "detectable_format:title"], "kwargs": [{"letter": None}, {}]}
    settings = [{}, {"loose": True}, {"partial": True}]
    grades = [grade_one(tmp_path, {"type": "ifeval"} | one, "Sure, here:\n<<Hi>>", row) for one in settings]
    assert [grade.score for grade in grades] == [0, 1, 0.5]


@pytest.mark.parametrize(
    ("scorer", "row", "told"),
    [
        ("number", {"expected": "many"}, "holds no number"),
        *(
            ("number", {"expected": unclear}, "no plain number")
            for unclear in ("12,50 €", "€1.250,50", "1 250", "1'250", "(12.75)", "12.75-", "#DIV/0!")
        ),
        ("regex", {"expected": "(a"}, "not a regular expression"),
        ("choice", {"expected": "Rome"}, "not a letter"),
        ("choice", {"expected": "1", "choices": ["x", "y"]}, "expected_is"),
        ("choice", {"expected": "B", "choices": ["B", "A"]}, "names two"),
        ("refusal", {"expected": "maybe"}, "refuse or comply"),
        ("tool_calls", {"expected": "[{'name': 'a'}]"}, "no list of calls"),
        ("ifeval", {"instruction_id_list": ["no_comma"], "kwargs": [{}]}, "not known"),
        ("ifeval", {"instruction_id_list": ["keywords:existence"], "kwargs": [{}]}, "do not fit"),
        ("python_tests", {"test": "print(f(1))"}, "assert nothing"),
        ("python_tests", {"test": "def check(candidate):\n    assert candidate()"}, "no entry_point"),
        ("python_tests", {"test": "def run_tests():\n    assert f(1) == 2"}, "never called"),
        ("python_tests", {"test": "class TestF:\n    def test_one(self):\n        assert f(1) == 2"}, "never called"),
    ],
)
def test_an_item_that_cannot_be_graded_names_its_row(tmp_path, scorer, row, told):
    with pytest.raises(InputError, match=f"p.jsonl: row 1: .*{told}"):
        plan_of(tmp_path, [{"input": "?"} | row], scorer=scorer)
