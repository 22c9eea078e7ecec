"""What a protocol sends, and what a template cannot do."""

import pytest

from driftwatch.base.errors import InputError
from tests.support.scoring import as_jsonl, plan_of

ROWS = [{"id": name, "input": f"{name}?", "expected": name.upper(), "Customer Tier": "gold"} for name in "abc"]


def turns(plan, position=0):
    return [(message.role, message.content) for message in plan.prompt(plan.items[position]).messages]


def test_the_default_sends_the_input_and_nothing_else(tmp_path):
    plan = plan_of(tmp_path, [{"input": " {{ 7 * 7 }} ${HOME}\n", "expected": "1"}])
    prompt = plan.prompt(plan.items[0])
    assert turns(plan) == [("user", " {{ 7 * 7 }} ${HOME}\n")]
    assert (prompt.system, prompt.decode, prompt.tools, prompt.logprobs) == (None, {}, (), False)


def test_templates_see_columns_and_expand_no_variable(tmp_path):
    plan = plan_of(
        tmp_path, ROWS, prompt={"system": "${HOME} {{ customer_tier | upper }}", "template": "{{ id }}: {{ input }}"}
    )
    assert (plan.prompt(plan.items[0]).system, turns(plan)) == ("${HOME} GOLD", [("user", "a: a?")])


def test_examples_from_the_test_set_are_shown_in_order_and_not_scored(tmp_path):
    plan = plan_of(tmp_path, ROWS, prompt={"shots": 2, "examples": {"ids": ["c", "a"]}})
    assert [item.id for item in plan.items] == ["b"]
    assert turns(plan) == [("user", "c?"), ("assistant", "C"), ("user", "a?"), ("assistant", "A"), ("user", "b?")]


def test_an_example_is_not_scored_when_the_test_set_is_named_as_its_source(tmp_path):
    plan = plan_of(tmp_path, ROWS, prompt={"shots": 1, "examples": {"source": "p.jsonl"}})
    assert [item.id for item in plan.items] == ["b", "c"]


def test_the_completion_form_is_one_text(tmp_path):
    (tmp_path / "train.jsonl").write_text(as_jsonl([{"input": "x?", "expected": "X", "why": "Because."}]))
    examples = {"source": "train.jsonl", "answer": "{{ why }} {{ expected }}"}
    prompt = {
        "form": "completion",
        "system": "Quiz",
        "template": "Q: {{ input }}\nA:",
        "shots": 1,
        "examples": examples,
    }
    plan = plan_of(tmp_path, ROWS, prompt=prompt)
    assert plan.prompt(plan.items[0]).completion == "Quiz\n\nQ: x?\nA: Because. X\n\nQ: a?\nA:"


def test_a_conversation_has_its_history_and_its_follow_ups(tmp_path):
    said = [("system", "Be brief"), ("user", "Hi"), ("assistant", "Hello"), ("user", "Refund?"), ("user", "Sure?")]
    rows = [{"input": [{"role": role, "content": text} for role, text in said]}, {"input": ["One", "Two"]}]
    plan = plan_of(tmp_path, [row | {"expected": "yes"} for row in rows])
    assert (plan.prompt(plan.items[0]).system, turns(plan)) == ("Be brief", said[1:4])
    assert [plan.follow_ups(item) for item in plan.items] == [("Sure?",), ("Two",)]


def test_tools_schema_and_decoding_reach_the_request(tmp_path):
    plan = plan_of(
        tmp_path,
        ROWS,
        prompt={"tools": [{"name": "refund"}], "output_schema": {"type": "object"}},
        decode={"temperature": "provider default", "seed": 0, "stop": "\n\n"},
        attempts={"samples": 2, "aggregation": "best_of", "selector": "logprob"},
    )
    prompt = plan.prompt(plan.items[0])
    assert (prompt.tools[0].name, prompt.output_schema, prompt.logprobs) == ("refund", {"type": "object"}, True)
    assert prompt.decode == {"seed": 0, "stop": ["\n\n"]}


def test_shuffled_choices_carry_their_answer_along(tmp_path):
    rows = [{"input": "?", "right": "yes", "wrong": "no"}] * 200
    test_set = {"fields": {"expected": "right", "choices": ["right", "wrong"]}, "shuffle_choices": True}
    plan = plan_of(tmp_path, rows, test_set=test_set, prompt={"template": "{{ lettered_choices }}"}, scorer="choice")
    assert all(f"{item.expected}. yes" in turns(plan, position)[0][1] for position, item in enumerate(plan.items))
    assert 80 < sum(item.expected == "A" for item in plan.items) < 120


def test_ordinary_jinja_works(tmp_path):
    template = (
        "{% set line = '-' * 3 %}{{ line }}{% for tag in tags | sort %}{{ loop.index }}{{ tag.replace('a', 'A') }}"
        "{% endfor %}{{ ', '.join(tags) }}{{ ' urgent' if urgent }} {{ order | tojson }} "
        "{{ order.id + 1 }}{{ input[:1] }}"
    )
    row = {"input": "xy", "expected": "1", "tags": ["b", "a"], "urgent": False, "order": {"id": 7}}
    assert turns(plan_of(tmp_path, [row], prompt={"template": template})) == [("user", '---1A2bb, a {"id": 7} 8x')]


def test_a_long_input_is_within_the_budget(tmp_path):
    plan = plan_of(
        tmp_path, [{"input": "x" * 5_000_000, "expected": "1"}], prompt={"template": "Q: {{ input | trim }}"}
    )
    assert len(turns(plan)[0][1]) == 5_000_003


@pytest.mark.slow
@pytest.mark.parametrize(
    ("template", "told"),
    [
        ("{{ expected }}", "cannot see 'expected'"),
        ("{{ Answer }}", "cannot see 'Answer'"),
        ("{{ inptu }}", "no column 'inptu', which the template needs. Did you mean 'input'?"),
        ("{{ input", "is not a valid template"),
        ("{{ input | random }}", "no filter 'random'"),
        ("{{ input.__class__ }}", "unsafe"),
        ("{% include 'driftwatch.yaml' %}", "only the tags"),
        ("{% macro m() %}{{ m() }}{% endmacro %}", "only the tags"),
        ("{{ input * 10000000000 }}", "more work"),
        ("{{ 9 ** 999999999 }}{{ input }}", "cannot be used"),
        ("{{ '%999999999s' % input }}", "cannot be used"),
        ("{{ input.ljust(9999999999) }}", "cannot be called"),
        ("{{ '{:>9999999999}'.format(input) }}", "cannot be called"),
        ("{% set a = input * 99999 %}{{ a.replace('', a) }}", "more work"),
        ("{% set a = input * 99999 %}{{ a | join(a) }}", "more work"),
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}{{ input }}", "more work"),
        ("{% set a = input %}" + "{% set a = a ~ a %}" * 60, "more work"),
        ("{% set a = [input] %}" + "{% set a = [a, a] %}" * 60, "more work"),
        ("{% set a = 99 %}" + "{% set a = a * a %}" * 60 + "{{ input }}", "more work"),
        ("{{ " + "(" * 5000 + "input" + ")" * 5000 + " }}", "nested too deeply"),
        ("Answer {input}", "asks the same of every item"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_template_is_refused_before_any_request(tmp_path, template, told):
    with pytest.raises(InputError) as error:
        plan_of(
            tmp_path,
            [{"input": "a", "answer": "1"}],
            test_set={"fields": {"expected": "answer"}},
            prompt={"template": template},
        )
    assert told in str(error.value)


@pytest.mark.parametrize("column", ["test", "canonical_solution"])
def test_a_template_cannot_see_hidden_tests(tmp_path, column):
    row = {"input": "a", "test": "assert f()", "canonical_solution": "def f(): return 1"}
    with pytest.raises(InputError, match=f"prompt.system: cannot see '{column}'"):
        plan_of(tmp_path, [row], prompt={"system": f"{{{{ {column} }}}}"}, scorer={"type": "python_tests"})
