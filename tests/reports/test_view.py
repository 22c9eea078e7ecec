"""What the report says, whatever the format."""

import json
from datetime import date, timedelta

import pytest

from driftwatch.reports.clause.clause_record import ReportPeriod
from driftwatch.reports.formats import render_report
from tests.support.reports import DRIFT, NOW, TERMS, MadeUp, awkward, drifted, headline, quiet, suite, text_in


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    return {page.result.id: page for page in awkward(tmp_path_factory.mktemp("awkward")).report().clauses}


@pytest.fixture
def made(tmp_path):
    return MadeUp(tmp_path)


def section(sections, title):
    return next(one for one in sections if one.title == title)


def texts(block):
    return [[cell.text for cell in row] for row in block.rows]


def test_vendors_come_worst_first_with_their_clauses_together(pages):
    assert list(pages) == ["crowded", "drifted", "stale", "two-years", "outage", "error-rate", "card-only", "unchecked"]


RENEW = "Decide on the renewal by 1 Mar 2027, in 45 days."


@pytest.mark.parametrize(
    ("clause", "leads"),
    [
        ("two-years", ["Yes. It is met.", "Nothing of substance since the pin.", RENEW]),
        ("stale", ["It was on 6 Dec 2026. Since then", "Nothing of substance", "Have it checked again."]),
        ("outage", ["We could not tell.", "No change was found, but not everything could be checked.", RENEW]),
        ("card-only", ["Not measured.", "The vendor changed its number.", RENEW]),
        ("unchecked", ["Not checked yet.", RENEW]),
        ("crowded", ["No. It is breached.", "The vendor's number improved", "Send notice by 21 Jan 2027, in 6 days."]),
    ],
)
def test_the_three_answers(pages, clause, leads):
    assert [answer.lead[: len(lead)] for answer, lead in zip(pages[clause].answers, leads, strict=True)] == leads


def test_a_breach_names_the_part_that_broke_and_the_part_that_held(pages):
    assert pages["drifted"].answers[0].text == (
        "On your own tasks (the private suite) the model scores 88.0, down 2.0 points; "
        "the clause allows a drop of at most 1.0. The benchmark itself, rerun at 85.5, meets its 84.0."
    )
    assert "escalations-3 failed 1 hard gate (prohibited)" in pages["crowded"].answers[0].text
    assert pages["card-only"].answers[0].text.endswith("That number is now worse than the 84.0 at the pin.")


def test_an_outage_shows_no_score(pages):
    card, pinned, _ = texts(pages["outage"].summary[0].blocks[0])
    assert (card[3:5], pinned[3:]) == (["could not be read", ""], ["could not be measured", "", "undecided"])


def test_an_error_rate_has_its_own_chart_and_a_fall_is_not_held_against_it(pages):
    page = pages["error-rate"]
    card, pinned, _ = page.summary[0].blocks[0].rows
    assert (card[4].text, card[5].note, pinned[1].note) == ("-1.1", "", "error rate at most 5.0")
    assert [[line.role for line in panel.lines] for panel in page.panels] == [["headline"], ["pinned"], ["private"]]


def test_what_the_first_page_cannot_hold_is_in_the_evidence(pages):
    page = pages["crowded"]
    figures, more = page.summary[0].blocks
    assert (len(figures.rows), more.text) == (5, "In the evidence: 9 more private suites, 3 breached and 6 met.")
    assert (len(page.promise), len(section(page.evidence, "The clause").blocks[0].text) > 600) == (402, True)
    assert len(section(page.evidence, "All the figures").blocks[0].rows) == 14
    assert section(page.evidence, "All that we could not establish").blocks[0].items == page.caveats
    assert section(page.evidence, "The card as it was served").blocks[1].text == page.result.headline.notes[0]
    assert [row[0] for row in texts(section(page.evidence, "Slices").blocks[0])] == ["refunds", "billing"]
    assert [row[1] for row in texts(section(page.evidence, "Hard gates").blocks[0])] == ["failed", "unknown"]


def test_a_long_note_is_cut_around_its_edit(made):
    words = [f"word{number}" for number in range(400)]
    before, after = (" ".join([*words[:200], middle, *words[200:]]) for middle in ("greedy", "sampled"))
    (page,) = made.clause("a", quiet(), quiet(headline=headline(note=after, before=before))).report().clauses
    old, new, _ = section(page.summary, "How the card says its number was made").blocks
    assert ("word199 greedy word200" in old.text, "word199 sampled word200" in new.text) == (True, True)
    assert len(new.text) < 270


def test_marks_and_caveats_say_what_limits_a_page(pages, made):
    assert [mark.text for mark in pages["stale"].marks] == ["Stale: 40 days old", "Confidential"]
    assert [mark.text for mark in pages["crowded"].marks] == ["Subset of the test set"]
    assert "may not be shown" in pages["stale"].sharing
    told = " ".join(pages["crowded"].caveats)
    for part in ("200 of 5,000", "provider's default", "temperature and top-p", "judge could not", "best of three"):
        assert part in told
    (page,) = made.clause("a", quiet(), vendor="Acme (simulated)").report().clauses
    assert [mark.text for mark in page.marks] == ["Simulated data"]


def test_reading_the_card_daily_does_not_keep_an_old_score_fresh(made):
    old = suite("tickets")
    old["latest"] |= {"at": NOW - timedelta(days=30), "run": "old"}
    (page,) = made.clause("a", quiet(private=[old]), quiet(private=[old], cards_only=True)).report().clauses
    assert (page.stale, page.caveats[0].startswith("tickets was last measured on 16 Dec 2026")) == (True, True)
    assert len(page.panels[1].lines[0].points) == 1


def test_scores_under_an_earlier_protocol_are_not_charted_as_a_trend(made):
    earlier = quiet(private=[suite("tickets", 50, 50, digest="0" * 64)])
    (page,) = made.clause("a", earlier, quiet(), quiet()).report().clauses
    assert [point.value for point in page.panels[1].lines[0].points] == [90, 90]


def test_a_period_shows_the_clause_as_it_stood_then(made):
    made.clause("a", *[quiet()] * 6, drifted(), found=DRIFT)
    report = made.report(period=ReportPeriod(first=date(2026, 12, 18), last=date(2027, 1, 8)))
    (page,) = report.clauses
    assert (page.answers[0].question, page.answers[0].lead) == ("Was the clause met on 8 Jan 2027?", "Yes. It is met.")
    assert (page.result.findings, page.marks) == ((), ())
    assert [point.at.day for point in page.panels[0].lines[0].points] == [18, 25, 1, 8]
    assert report.dateline == "Period from 18 Dec 2026 to 8 Jan 2027 · Written 15 Jan 2027"
    assert made.report(period=ReportPeriod(last=date(2030, 1, 1))).clauses[0].result.status == "breached"
    assert made.report(period=ReportPeriod(last=date(2020, 1, 1))).clauses[0].answers[0].lead == "Not checked yet."
    (between,) = made.report(period=ReportPeriod(first=date(2027, 1, 2), last=date(2027, 1, 3))).clauses
    assert between.caveats[0].startswith("No check was made from 2 Jan 2027 to 3 Jan 2027.")


def test_the_history_has_what_happened_newest_first(pages):
    events = texts(section(pages["drifted"].evidence, "What happened when").blocks[0])
    assert [when for when, _ in events] == ["15 Jan 2027", "4 Dec 2026"]
    assert events[0][1].startswith("The status became: breached. The card was edited, and gives 87.0. Found:")


def test_the_vendors_copy_names_no_private_item_slice_or_deadline(made):
    gate = {"gate": "slices.hush-slice", "state": "failed", "summary": "hush-1 failed.", "items": ["hush-1"]}
    gate["seen"] = "hush-rule"
    private = suite("tickets", 88.0, regressed=["hush-2"], gates=[gate], caveats=["hush"], subset="hush-3 only")
    private |= {"slices": [{"name": "hush-slice", **suite("s")}], "flipped": {"gained": [], "lost": ["hush-4"]}}
    found = [
        ("gate_failed", "tickets/slices.hush-slice", "hush-1 failed."),
        ("private_regression", "tickets", "Worse: hush-2."),
        ("behaviour_changed", "a-suite-that-failed-to-load", "Lost: hush-7."),
        ("evidence_incomplete", None, "HTTP 400 for hush-5."),
        *DRIFT[:1],
    ]
    last = drifted(private=[private], problems=[{"message": "hush-6 is too long", "exit": 3}])
    made.clause("a", quiet(), last, found=found, contract=TERMS)
    for suffix in (".html", ".json"):
        ours, theirs = (
            text_in(render_report(made.report(audience=one), suffix), suffix) for one in ("buyer", "vendor")
        )
        for kept_back in ("hush", "non-renewal", "What do I do"):
            assert (kept_back in ours, kept_back in theirs) == (True, False)
        assert "The change on the card does not show in it" in theirs
    assert (
        json.loads(render_report(made.report(audience="vendor"), ".json"))["clauses"][0]["private"][0]["score"] == 88.0
    )


def test_a_fall_in_one_slice_is_not_called_nothing(made):
    made.clause("c", quiet(), quiet(), found=[("private_regression", "tickets/refunds", "It fell.")])
    assert made.report().clauses[0].answers[1].lead == "The model got worse on one group of items."


def test_a_clause_without_a_floor_is_not_called_met(made):
    made.clause("c", {"pinned": suite("code")}, {"pinned": suite("code")})
    assert made.report().clauses[0].answers[0].lead == "The clause sets no floor, so no score can breach it."


def test_a_clause_that_is_met_again_says_that_it_was_breached(made):
    made.clause("c", quiet(), drifted(), quiet())
    met, changed, _ = made.report().clauses[0].answers
    assert (met.lead, met.note) == ("Yes. It is met.", "It was breached in 1 earlier check, last on 8 Jan 2027.")
    assert changed.lead == "The model as served got worse for a time."


@pytest.mark.parametrize(
    ("fields", "lead", "note"),
    [
        ({"movement": "undecided", "detectable": 3.0}, "No change was seen.", "no change seen"),
        ({"movement": "down", "confirmed": False}, "The model as served may have got worse.", "down, not confirmed"),
        ({"movement": "down", "confirmed": True}, "The model as served got worse.", "a confirmed drop"),
        ({"movement": "down"}, "The model as served got worse.", "a real drop"),
    ],
)
def test_the_first_page_says_what_other_days_have_shown(made, fields, lead, note):
    rerun = suite("code", 85.0, 85.5, at_least=80.0, days=4, baseline_days=5, **fields)
    (page,) = made.clause("c", quiet(), quiet(pinned=rerun)).report().clauses
    name, _, at_pin, _, change, _ = section(page.summary, "The figures").blocks[0].rows[1]
    assert (page.answers[1].lead, change.note.splitlines()[0]) == (lead, note)
    assert (name.note.endswith("5 trials on 4 days"), at_pin.note.endswith("and 4 days")) == (True, True)
    assert ("a fall of 3 points would have shown" in page.answers[1].text) == ("detectable" in fields)
