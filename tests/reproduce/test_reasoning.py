"""Reasoning and control tokens are no part of the answer."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftwatch.reproduce.reasoning import split_reasoning
from tests.support.scoring import status_of

FINAL = "<|start|>assistant<|channel|>final<|message|>"
FORMS = [
    "<think>{why}</think>\n\n{answer}",
    "\n<THINK>\n{why}\n</THINK>\n{answer}",
    "<think>\n\n</think>\n\n<think>{why}</think>{answer}",
    "<think>{why}</think>\n<think>Again.</think>\n{answer}",
    "<think><think>{why}</think></think>{answer}",
    "<think>{why}</think>{answer}</think>",
    '<think>I end with "</think>". {why}</think>{answer}',
    "{answer}\n<think>{why}</think>",
    "{why}</think>{answer}",
    "{why} </think> {answer}",
    "{why}\n</think>\nMore.\n</think>\n{answer}",
    '{why} I say "this"</think>{answer}',
    "{why} I say `this`</think>{answer}",
    "{why} It's the buyers' 'label'</think>{answer}",
    '{why} A 5" pipe</think>{answer}',
    "{why}\n```python\nx = 1\n</think>\n{answer}",
    "<thinking>{why}</thinking>{answer}",
    '<reasoning effort="low">{why}</reasoning>{answer}',
    "{why}\n</thought>\n\n{answer}[|endofturn|]",
    "<seed:think>{why}<seed:cot_budget_reflect>9 left</seed:cot_budget_reflect></seed:think>{answer}<seed:eos>",
    "{why}</mm:think>{answer}",
    "<longcat_think>{why}</longcat_think>{answer}",
    "[THINK]{why}[/THINK]{answer}</s>",
    "{why}[/THINK]{answer}",
    "{why}◁/think▷{answer}<|im_end|>",
    "<|channel>thought\n{why}<channel|>{answer}<turn|>",
    "{why}<channel|>{answer}",
    "<unused94>thought\n{why}<unused95>{answer}<end_of_turn>",
    "<|begin_of_thought|>{why}<|end_of_thought|>\n\n<|begin_of_solution|>\n{answer}\n<|end_of_solution|>",
    "<|START_THINKING|>{why}<|END_THINKING|><|START_RESPONSE|>{answer}<|END_RESPONSE|><|END_OF_TURN_TOKEN|>",
    "<|inner_prefix|>{why}<|inner_suffix|>{answer}",
    "<|think|>{why}<|end|><|begin|>assistant<|content|>{answer}<|end|>",
    "Here are my reasoning steps:\n{why}\n[BEGIN FINAL RESPONSE]\n{answer}\n[END FINAL RESPONSE]\n<|end|>",
    "Here is my thought process:\n{why}\n\nHere is my response:\n{answer}",
    "<|im_start|>assistant\n<think>{why}</think>{answer}<|im_end|>\n<|im_start|>user\nAnd {why}",
    "<|start_header_id|>assistant<|end_header_id|>\n\n{answer}<|eot_id|>",
    "<think>{why}</think><|begin_of_box|>{answer}<|end_of_box|>",
    "{why}</think>{answer}<｜end▁of▁sentence｜>",
    "<s> {answer} </s>",
    "{answer}<|endoftext|>Human: {why}",
    "<|channel|>analysis<|message|>{why}<|end|>" + FINAL + "{answer}<|return|>",
    "<|start|>assistant<|channel|>analysis<|message|>{why}<|end|>" + FINAL + "{answer}<|end|>",
    "<|channel|>analysis<|message|>{why}<|end|><|start|>assistant<|channel|>commentary<|message|>Hm<|end|>"
    + FINAL
    + "{answer}",
    "<|channel|>analysis<|message|>{why}<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>{answer}",
    "<|channel|>analysis<|message|>{why}<|end|>{answer}",
    "{why}<|end|>" + FINAL + "{answer}",
    FINAL + "{answer}",
    "analysis{why}assistantfinal{answer}",
    "analysis\n{why} assistantfinal {answer}",
    "assistantanalysis{why}assistantcommentaryOne moment.assistantfinal{answer}",
    "{why}assistantfinal{answer}",
    "assistantfinal{answer}",
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("answer", ["returns", '{"queue": "returns"}', "It is 7, I think."])
def test_only_the_answer_is_left(form, answer):
    split = split_reasoning(form.format(why="Perhaps sales, or 12.", answer=answer))
    assert (split.answer.strip(), split.unclosed) == (answer, False)


@pytest.mark.parametrize(
    "text",
    [
        "<think>Perhaps sales",
        "<think></think><think>Perhaps sales",
        "<|channel>thought\nPerhaps sales",
        "<|start|>assistant<|channel|>analysis<|message|>Perhaps sales<|end|>",
        "analysisWe need sales, or",
        "[THINK]Perhaps sales",
    ],
)
def test_reasoning_that_never_ends_leaves_no_answer(text):
    split = split_reasoning(text)
    assert (split.answer, "sales" in split.reasoning, split.unclosed) == ("", True, True)


@pytest.mark.parametrize(
    "text",
    [
        '{"note": "closes with </think>", "other": "a\\"b</think>c <|im_end|>"}',
        '```json\n{\n "tag": "x</think>y"\n}\n```',
        "```xml\n<think>\nfirst\n</think>\n```",
        "def answer(text):\n    return text.split('</think>')[-1]",
        'PATTERN = r"<think>.*?</think>"',
        'def f():\n    """Cuts at\n    </think>\n    """',
        "The tag `</think>` ends it, and so does </think> in prose, or [/THINK].",
        "Wrap it in <think> and </think>",
        "ChatML ends a turn with <|im_end|> and goes on.",
        "<ticket>\n<reasoning>Paid twice</reasoning>\n</ticket>",
        "It was <s>$20</s> $15.",
        "analysis",
        "analysis of variance",
        "analysisResult = run()",
        "finally",
        "finalPrice",
        "parser = a <|> b",
        "\n    return 1",
    ],
)
def test_an_answer_may_mention_the_tags(text):
    assert split_reasoning(text) == (text, None, False)


PIECES = [
    "<think>",
    "</think>",
    "<|end|>",
    FINAL,
    "analysis",
    "assistantfinal",
    "<s>",
    "</s>",
    "<channel|>",
    "<|",
    "|>",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*PIECES, "So it", "x", " ", "\n", '"', "`", "```", "."]), max_size=10).map("".join))
def test_splitting_an_answer_again_changes_nothing(text):
    answer = split_reasoning(text).answer
    assert split_reasoning(answer) == (answer, None, False)


@pytest.mark.parametrize("piece", [*PIECES, "<think></think>", ' "', '\\"', "```\n", " '", "<|a|>", " "])
def test_a_degenerate_reply_is_split_at_once(piece):
    assert "Perhaps" not in split_reasoning(f"<think>Perhaps</think>x{piece * 30_000}</think>y").answer


@pytest.mark.parametrize(
    ("scorer", "question", "expected"),
    [
        ("exact", "Which queue?", "returns"),
        ({"type": "exact", "extract": r"<answer>\s*(\w+)"}, "Which queue?", "returns"),
        ("regex", "Reply in <answer> tags.", "^<"),
    ],
)
def test_tags_around_an_answer_are_dropped_unless_they_were_asked_for(tmp_path, scorer, question, expected):
    reply = "<think>\nSales?\n</think>\n<answer>\nreturns\n</answer>"
    assert status_of(tmp_path, scorer, reply, {"input": question, "expected": expected}) == "passed"
