import io
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftwatch.base.urls import masked_url
from driftwatch.packs.masks import SourceMasks
from driftwatch.reproduce.endpoints.masking import hidden_fields, is_a_credential
from tests.support.leaks import leaked


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://x.example/card?lang=en&page=2&dl=1", None),
        ("https://x.example/a.pdf#page=3", None),
        ("cards/what?.md", None),
        ("hf:acme/coder@main", None),
        ("https://x.example/c?key=a&code=b&rlkey=c", "https://x.example/c?key=REDACTED&code=REDACTED&rlkey=REDACTED"),
        ("https://me:p;w@x.example/c;sid=1?abc#def", "https://x.example/c;sid=REDACTED?REDACTED#REDACTED"),
        ("https://x.example?YWJjZA==", "https://x.example?REDACTED"),
        (f"https://x.example/?view={'a1' * 20}", "https://x.example/?view=REDACTED"),
        ("https://x.example/#page=3&token=abc", "https://x.example/#page=REDACTED"),
    ],
)
def test_only_known_parameters_keep_their_values(url, shown):
    assert masked_url(url) == (shown or url)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    name=st.from_regex(r"x[a-z_]{0,8}", fullmatch=True),
    value=st.from_regex(r"Q[A-Za-z0-9%._~+/=-]{5,30}", fullmatch=True),
    before=st.sampled_from(["?", "?lang=en&", "?a=1;", ";", "#", "?a=1#"]),
)
def test_a_value_under_an_unknown_name_is_in_no_url_or_card(name, value, before):
    url = f"https://x.example/card{before}{name}={value}"
    masks, pdf = SourceMasks([url]), f"%PDF-1.4 /URI({url})".encode()
    page = masks.card(f'<a href="{url.replace("&", "&amp;")}">'.encode())
    assert not any(
        value in text for text in (masked_url(url), masks.json(url), page.decode(), masks.card(pdf).decode())
    )
    assert (masked_url(masked_url(url)), len(masks.card(pdf))) == (masked_url(url), len(pdf))


def test_only_known_fields_of_a_request_keep_their_values():
    extra = {"top_k": 5, "store": False, "pin": 4711, "provider": {"order": ["a"], "account": "x"}, "tags": ["t"]}
    assert [path for path, _ in hidden_fields(extra)] == [("pin",), ("provider", "account"), ("tags",)]
    assert [is_a_credential("extra_body.token", one) for one in ("abc-123-def", "<|endoftext|>")] == [True, False]


def test_the_search_for_leaks_sees_through_zips_and_escapes():
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.jsonl", json.dumps({"request": json.dumps(["Zoë"])}) + "\n{}")
        archive.writestr("b.html", "R&amp;D jane%40x long\nline a\\_b")
    planted = ["Zoë", "R&D", "jane@x", "long line", "a_b"]
    assert leaked(data.getvalue(), [*planted, "absent"]) == planted
