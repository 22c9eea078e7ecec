"""`driftwatch report` on evidence that real checks made."""

import base64
import io
import json
import sqlite3
from contextlib import closing

import pypdf
import pytest
from lxml import html

from tests.support.pdf import bare_pdf, grid, text
from tests.support.reports import FORMATS, text_in
from tests.support.web import Response


def written(buyer, suffix, *options):
    assert buyer("report", "-o", f"x{suffix}", *options).code == 0
    return (buyer.root / f"x{suffix}").read_bytes()


def evidence(buyer, title):
    (clause,) = json.loads(written(buyer, ".json"))["clauses"]
    return next(section["blocks"] for section in clause["evidence"] if section["title"] == title)


@pytest.mark.slow
def test_regressed_items_come_with_their_inputs_and_both_replies_but_stay_in_house(pinned):
    pinned.settings["alerts"]["buyers"]["attach_pdf"] = True
    pinned.drift()
    pinned.look()
    (attachment,) = (part for part in pinned.mailbox.messages[0].walk() if part.get_content_subtype() == "pdf")
    assert "tickets 88" not in text_in(attachment.get_content(), ".pdf")
    pinned.confirm(days=4)
    rows = evidence(pinned, "Items that got worse")[1]["rows"]
    assert [[cell["text"] for cell in row] for row in rows] == [
        [f"tickets-{number}", f"tickets {number}", "yes", "yes", "no"] for number in (88, 89)
    ]
    for suffix in FORMATS:
        theirs = text_in(written(pinned, suffix, "--for-vendor"), suffix)
        assert ("tickets-88" in theirs, "tickets 88" in theirs, "It is breached" in theirs) == (False, False, True)


@pytest.mark.slow
def test_a_pdf_card_is_shown_with_its_cell_marked_before_and_after(buyer):
    def publish(score):
        rows = [["Benchmark", "Acme Coder", "Other"], ["HumanEval", score, "71.3"], ["MMLU", "70.1", "65.2"]]
        body = bare_pdf([text(72, 100, "Introduction")], grid(rows))
        buyer.pages["/card"] = Response(body, headers={"Content-Type": "application/pdf"})

    publish("84.0")
    buyer.look("pin")
    publish("87.0")
    buyer.look()
    images = html.fromstring(written(buyer, ".html")).xpath("//img")
    assert [(one.get("alt")[:6], one.get("alt")[-17:]) for one in images] == [
        ("Page 2", f"with {score} marked.") for score in ("84.0", "87.0")
    ]
    assert len({base64.b64decode(one.get("src").split(",")[1]) for one in images}) == 2
    assert sum(len(page.images) for page in pypdf.PdfReader(io.BytesIO(written(buyer, ".pdf"))).pages) == 2


@pytest.mark.slow
def test_the_method_says_which_settings_are_left_to_the_provider(buyer):
    buyer.write_protocol("code", decode={"temperature": "provider_default", "max_tokens": 64})
    buyer.look("pin")
    (facts,) = evidence(buyer, "Method of the pinned rerun")
    method = {label["text"]: value["text"] for label, value in facts["rows"]}
    assert (method["decode"], method["provider's default"]) == ("max_tokens: 64", "temperature")
    assert method["digest"] == buyer.result["pinned"]["digest"]


@pytest.mark.slow
def test_lost_replies_are_said_to_be_lost_and_stop_no_report(pinned):
    pinned.drift()
    pinned.look()
    with closing(sqlite3.connect(pinned.root / ".driftwatch/store.db")) as store, store:
        store.execute("UPDATE blob SET data = x'00' WHERE hash IN (SELECT tasks FROM run)")
    assert "The replies cannot be shown" in evidence(pinned, "Items that got worse")[1]["text"]


@pytest.mark.slow
def test_a_broken_clause_has_a_page_and_fails_alone(pinned):
    pinned.write("clauses/a-broken-one.yaml", "id: [")
    pinned.write("clauses/odd.yaml", {"id": 'An <odd> "id"'})
    for suffix in FORMATS:
        result = pinned("report", "-o", f"x{suffix}")
        page = text_in((pinned.root / f"x{suffix}").read_bytes(), suffix)
        assert (result.code, "file cannot be read" in page, "It is met" in page) == (2, True, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "x.docx"], "Use .html, .pdf"),
        (["--from", "2026-05-02", "--to", "2026-05-01"], "is after --to"),
        (["--from", "2999-01-01"], "is after today"),
        (["--to", "soon"], "--to"),
        (["acne"], "Did you mean 'acme'?"),
    ],
)
def test_a_wrong_call_is_refused_and_writes_nothing(buyer, arguments, message):
    result = buyer("report", *arguments)
    assert (result.code, message in result.err) == (2, True)
    assert not [*buyer.root.glob("x.*"), *buyer.root.glob("report.*")]
