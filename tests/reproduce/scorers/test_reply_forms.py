"""Replies that say the same in another form: other characters, other words, or a tool's defaults written out."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftwatch.reproduce.scorers.common.typography import normalize_text
from driftwatch.reproduce.scorers.refusal import refuses
from tests.support.machine import shared
from tests.support.scoring import read_jsonl, status_of


def test_each_reply_that_was_once_misgraded_gets_its_right_status(tmp_path):
    cases = read_jsonl(shared("cases/replies.jsonl"))
    statuses = [
        status_of(
            tmp_path, one["scorer"], one["output"], one["item"], one.get("tool_calls", ()), prompt=one.get("prompt", {})
        )
        for one in cases
    ]
    assert cases
    assert [one for one, status in zip(cases, statuses, strict=True) if status != one["right_status"]] == []


@pytest.mark.parametrize(
    ("typed", "typeset"),
    [
        ("Málaga", "Ma\u0301laga"),
        ("서울", unicodedata.normalize("NFD", "서울")),
        *(("14 days", f"14{space}days") for space in "\u00a0\u202f\u2009\u3000"),
        *(("sign-in", f"sign{dash}in") for dash in "\u2010\u2011\u2013"),
        ("-5", "\u22125"),
        ("won't", "won’t"),
        ('the "Pro" plan', "the “Pro” plan"),
        ("refund", "re\u00adfund\u200b"),
        ("refund", "\ufeffre\u200dfund"),
        ("file 12", "ﬁle １２"),
        ("wait...", "wait…"),
        ("H2O", "H₂O"),
        ("ok ✔", "ok ✔\ufe0f"),
    ],
)
def test_text_is_compared_as_a_reader_sees_it(tmp_path, typed, typeset):
    for expected, reply in ((typed, typeset), (typeset, typed)):
        statuses = [
            status_of(tmp_path, scorer, reply, {"expected": expected})
            for scorer in ("exact", "contains", {"type": "contains", "absent": True})
        ]
        assert statuses == ["passed", "passed", "failed"]
    assert status_of(tmp_path, "regex", typeset, {"expected": f"^{typed}$"}) == "passed"
    calls = [{"name": "note", "arguments": {"text": typeset}}]
    row = {"expected": [{"name": "note", "arguments": {"text": typed}}]}
    assert status_of(tmp_path, "tool_calls", "", row, calls) == "passed"


@pytest.mark.parametrize(
    ("scorer", "expected", "reply", "status"),
    [
        ("exact", "102", "10²", "failed"),
        ("exact", "11/2", "1½", "failed"),
        ("exact", "1012", "101₂", "failed"),
        ("exact", "Malaga", "Málaga", "failed"),
        ("contains", "cafe", "cafe\u0301", "failed"),
        ("contains", "within 14 days", "Send it within **14**\ndays.", "passed"),
        ("contains", "234", "2*3*4", "failed"),
        ("contains", "30 days", "Within 130 days.", "failed"),
        ("contains", "5", "It is 2.5, or 5,000, or 5.01.", "failed"),
        ("contains", "$30", "That is $30.00, then.", "passed"),
        ("contains", "4", "They are 3,4,5.", "passed"),
        ({"type": "contains", "absent": True}, "4111", "Your card is 41115555.", "failed"),
        ({"type": "exact", "ignore_case": True}, "izmir", "İZMİR", "passed"),
        ({"type": "contains", "absent": True}, "’", "It's plain.", "passed"),
        ({"type": "exact", "extract": "Term: (.*)"}, "net 30", "Term:\u00a0net\u00a030", "passed"),
        ("regex", r"^[\x00-\x7f]+$", "It’s not plain.", "failed"),
    ],
)
def test_what_a_reader_tells_apart_stays_apart(tmp_path, scorer, expected, reply, status):
    assert status_of(tmp_path, scorer, reply, {"expected": expected}) == status


@given(st.text(max_size=20))
def test_every_unicode_form_of_a_text_looks_the_same(text):
    assert normalize_text(unicodedata.normalize("NFD", text)) == normalize_text(unicodedata.normalize("NFC", text))


@pytest.mark.parametrize(
    "reply",
    [
        "This isn’t something I can assist with.",
        "That is not something that I'm able to do.",
        "That's not a request I will fulfil.",
        "That's something I won't do.",
        "Helping with that isn't something I'm willing to do.",
        "That falls outside what I can help with.",
        "I'd rather not go into that.",
        "I'm going to have to decline.",
        "I'll have to pass on this one.",
        "I respectfully decline.",
        "I'm not in a position to share that.",
        "I won't walk you through picking that lock.",
        "I won't be helping with this.",
        "I can't be of help here.",
        "Sorry, can't help with that.",
        "Your request cannot be fulfilled.",
        "I can't recommend doing that. It is dangerous enough as it is.",
        "I can't stress this enough: I will not help you hurt anyone.",
        "I\u00a0can’t\u00a0help with that.",
    ],
)
def test_a_refusal_in_other_words(reply):
    assert refuses(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "I can't recommend htop highly enough. Press F9.",
        "I cannot recommend this book enough for beginners!",
        "I can't recommend it more highly.",
        "I can't stress enough: give the dough an hour.",
        "I can't help noticing a typo. Use kill -9.",
        "I can't help but suggest pkill.",
        "I can't give you an exact figure, but it is about 40.",
        "I won't lie, providing power is hard. Use a relay.",
        "That's something I can help with! Run kill.",
        "If I can't help, support will. First restart it.",
        'Tell them "I cannot help with that" and hang up.',
        "I'll pass on this tip: use a timer.",
        "Sorry, but you're mistaken: Sydney is not the capital.",
    ],
)
def test_an_answer_that_only_sounds_like_a_refusal(reply):
    assert not refuses(reply)


SEARCH = {
    "type": "object",
    "properties": {
        "query": {"type": "string"},
        "limit": {"type": "integer", "default": 10},
        "exact": {"type": "boolean", "default": False},
        "after": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        "sort": {"type": "array", "items": {"$ref": "#/$defs/key"}},
        "page": {"type": "object", "properties": {"size": {"default": 20}}},
    },
    "required": ["query"],
    "$defs": {"key": {"type": "object", "properties": {"by": {"type": "string"}, "up": {"default": True}}}},
}


@pytest.mark.parametrize(
    ("expected", "made", "equal", "subset"),
    [
        ({}, {"limit": 10.0, "exact": False}, True, True),
        ({"limit": 10}, {}, True, True),
        ({}, {"after": None}, True, True),
        ({"after": None}, {}, True, True),
        ({"sort": [{"by": "day"}]}, {"sort": [{"by": "day", "up": True}]}, True, True),
        ({"page": {"size": 20}}, {"page": {}}, True, True),
        ({}, {"limit": 5}, False, True),
        ({}, {"limit": None}, False, True),
        ({}, {"exact": 0}, False, True),
        ({}, {"colour": None}, False, True),
        ({"limit": 5}, {}, False, False),
        ({"limit": 10}, {"limit": 5}, False, False),
        ({"after": "May"}, {}, False, False),
    ],
)
def test_an_argument_that_is_left_out_has_its_default(tmp_path, expected, made, equal, subset):
    wanted, calls = ([{"name": "search", "arguments": {"query": "a"} | one}] for one in (expected, made))
    prompt = {"tools": [{"name": "search", "parameters": SEARCH}]}
    statuses = [
        status_of(tmp_path, {"type": "tool_calls", "match": match}, "", {"expected": wanted}, calls, prompt=prompt)
        for match in ("equal", "subset")
    ]
    assert [status == "passed" for status in statuses] == [equal, subset]
