"""A fix of a scorer or of an expected answer regrades the stored replies, and never looks like a drift."""

import gzip
import json
import shutil
from datetime import timedelta

import pytest

from driftwatch.base.clock import utc_now
from driftwatch.reports.view import build_report
from driftwatch.reproduce.endpoints.endings import reparse_execution
from driftwatch.reproduce.messages import Reply
from driftwatch.reproduce.records import Execution, Key
from driftwatch.reproduce.scorers import pass_or_fail
from driftwatch.reproduce.scorers.exact import ExactScorer
from driftwatch.spec.workspace import Workspace
from driftwatch.workflows.check import check
from scripts import misjudged
from tests.support.formats import Speech, spoken
from tests.support.stores import problems
from tests.support.web import Response


def fix_the_scorer(monkeypatch):
    """The fixed scorer fails the first ten items of each suite, which the old one passed."""
    grade = ExactScorer.grade_text
    monkeypatch.setattr(ExactScorer, "version", ExactScorer.version + 1)
    monkeypatch.setattr(
        ExactScorer,
        "grade_text",
        lambda self, item, text: pass_or_fail(False) if len(item.input.split()[1]) == 1 else grade(self, item, text),
    )


def lock(buyer):
    return (buyer.root / "driftwatch.lock").read_text()


def correct(buyer, suite, *items, **cells):
    path = buyer.root / f"suites/{suite}.jsonl"
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    path.write_text("\n".join(json.dumps(row | cells if n in items else row) for n, row in enumerate(rows)))


@pytest.fixture
def watched(buyer):
    del buyer.clause["headline"]
    buyer.clause["pinned"]["at_least"] = 70
    assert [buyer.look("pin"), buyer.look()] == [(0, {})] * 2
    return buyer


@pytest.mark.slow
@pytest.mark.parametrize("first", [["check"], ["check", "--cards-only"], ["doctor"], ["pin"], ["pin", "--upgrade"]])
def test_after_a_fix_of_the_scorer_checks_go_on_in_silence(watched, monkeypatch, first):
    before = lock(watched)
    fix_the_scorer(monkeypatch)
    assert (watched(*first).code, watched.news) == (0, [])
    assert (watched.look(), watched.news, watched.paid) == ((0, {}), [], 200)
    suite = watched.result["pinned"]
    assert (suite["baseline"], suite["score"], suite["trials"]) == (75, 75, 2 + (first == ["check"]))
    assert (lock(watched) == before, problems(watched)) == ("--upgrade" not in first, "")
    assert watched("check", "--dry-run").code == 0

    (line,) = build_report(Workspace.open(watched.root), [], utc_now()).clauses[0].panels[0].lines
    assert [point.value for point in line.points] == [75] * (suite["trials"] + 1)
    assert (watched("pack", "acme", "-o", "p.zip").code, watched("verify", "p.zip", "--json").json["confirmed"]) == (
        0,
        True,
    )

    watched.right["code"] = 60
    assert set(watched.look()[1]) == {"threshold_breached", "pinned_regression"}


@pytest.mark.slow
def test_a_second_fix_and_a_new_id_for_the_protocol_keep_the_history_too(watched, monkeypatch):
    fix_the_scorer(monkeypatch)
    watched.look()
    watched.look("pin", "--upgrade")
    monkeypatch.setattr(ExactScorer, "version", ExactScorer.version + 1)
    (watched.root / "protocols/code.yaml").unlink()
    watched.write_protocol("code", id="code-2")
    watched.clause["pinned"]["protocol"] = "code-2"
    assert (watched.look(), watched.result["pinned"]["trials"]) == ((0, {}), 3)


@pytest.mark.slow
def test_a_growing_suite_is_regraded_on_the_items_that_each_check_had(buyer, monkeypatch):
    buyer.write_protocol("tickets", test_set={"grows": True})
    buyer.clause["pinned"]["at_least"] = 70
    del buyer.clause["headline"]
    buyer.look("pin")
    buyer.write_suite("tickets", 110)
    buyer.look()
    fix_the_scorer(monkeypatch)
    assert (buyer.look(), buyer.result["private"][0]["added"]) == ((0, {}), 10)

    correct(buyer, "tickets", 105, expected="no")
    assert (buyer("check", "--dry-run").code, buyer("check").code) == (2, 2)
    assert (buyer("pin", "--reason", "Corrected").code, buyer.paid) == (0, 0)
    assert buyer.look() == (0, {"watch_stopped": "resolved"})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("then", "now", "code"),
    [
        ({"expected": "2125"}, {"expected": "2.125"}, 0),
        ({"expected": "yes"}, {"slice": "refunds"}, 0),
        ({"expected": "2125"}, {"expected": "2126"}, 2),
        ({"slice": "billing"}, {"slice": "refunds"}, 2),
    ],
)
def test_a_cell_that_a_later_release_reads_better_is_no_edit(buyer, monkeypatch, then, now, code):
    correct(buyer, "tickets", 99, **then)
    buyer.look("pin")
    monkeypatch.setattr(ExactScorer, "version", ExactScorer.version + 1)
    correct(buyer, "tickets", 99, **now)
    assert (buyer("check", "--dry-run").code, buyer("check").code) == (code, code)
    assert buyer.news == [{"watch_stopped": "opened"}] * bool(code)


@pytest.mark.parametrize(
    ("content", "text", "reasoning", "finish", "answer"),
    [
        ('{"tag": "a </think> b"}', ' b"}', '{"tag": "a ', "stop", '{"tag": "a </think> b"}'),
        (
            "<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>{}",
            "",
            "Hm<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>{}",
            "truncated",
            "{}",
        ),
        ("<think>Hm</think>4", "4", "Hm", "stop", "4"),
    ],
)
def test_a_reply_that_was_split_wrongly_is_read_again_from_its_raw_body(content, text, reasoning, finish, answer):
    raw = json.dumps(
        {"created": 1_790_000_000, "choices": [{"message": {"content": content}, "finish_reason": "stop"}]}
    )
    reply = reparse_execution(
        Execution(Key(0, "a", 0), 0, "", 0, 0, "", raw, reply=Reply(text, reasoning, finish))
    ).reply
    assert (reply.text, reply.finish, reply.created) == (answer, "stop", 1_790_000_000)


@pytest.mark.slow
def test_a_pack_of_replies_among_control_tokens_is_confirmed(buyer):
    said = "<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final<|message|>yes<|return|>"
    buyer.api = Response({"choices": [{"message": {"content": said}, "finish_reason": "stop"}]})
    assert (buyer.look("pin")[0], buyer.result["pinned"]["score"], buyer("pack", "acme", "-o", "p.zip").code) == (
        0,
        100,
        0,
    )
    assert buyer("verify", "p.zip", "--json").json["confirmed"]


@pytest.mark.slow
def test_a_suite_that_was_pinned_without_adaptive_thinking_goes_on_without_it(buyer, serve):
    def thinking(*command):
        server.requests.clear()
        buyer.look(*command)
        return {json.dumps(request.json.get("thinking")) for request in server.requests}

    server = serve(lambda request: spoken("anthropic", Speech("yes", id=None), request))
    buyer.settings["endpoints"]["acme"] = {"api": "anthropic", "base_url": server.url, "model": "claude-opus-4-6"}
    buyer.write_protocol("code", decode={"reasoning_effort": "high"})
    del buyer.clause["private"]
    assert thinking("pin") == thinking("check") == {'{"type": "adaptive"}'}
    buyer.write("driftwatch.lock", lock(buyer).replace('"adaptive_thinking": true,', ""))
    shutil.rmtree(buyer.root / ".driftwatch")  # It would know that the lock was edited.
    assert (thinking("check"), thinking("pin", "--reason", "To think")) == ({"null"}, {'{"type": "adaptive"}'})


@pytest.mark.slow
def test_before_the_first_check_after_an_upgrade_nothing_accuses_on_the_old_grades(upgraded, cli):
    refused = [cli("notice", "cut", "--draft"), cli("pack", "misread", "-o", "p.zip")]
    assert [(result.code, "check --cards-only" in result.err) for result in refused] == [(2, True)] * 2
    cli("check", "--cards-only")
    assert (cli("pack", "misread", "-o", "p.zip").code, len(upgraded.requests)) == (0, len(upgraded.alerts))


@pytest.mark.slow
def test_where_the_replies_are_gone_it_says_what_to_do(watched, monkeypatch):
    shutil.rmtree(watched.root / ".driftwatch")
    fix_the_scorer(monkeypatch)
    assert watched.look("check", "--cards-only") == (1, {"history_missing": "new"})
    code, findings = watched.look()
    assert (code, set(findings), watched.paid) == (3, {"watch_stopped", "evidence_incomplete", "history_missing"}, 0)
    assert "`driftwatch pin acme --only code --reason TEXT`" in watched.finding("evidence_incomplete")["summary"]
    assert watched.look("pin", "--reason", "The store is lost")[0] == 0


@pytest.mark.slow
def test_a_dry_run_refuses_an_edit_as_the_job_does(watched):
    correct(watched, "tickets", 3, expected="no")
    calls = (["check", "--dry-run"], ["check"], ["pin", "--dry-run"], ["pin"], ["pin", "--dry-run", "--reason", "x"])
    assert [watched(*call).code for call in calls] == [2, 2, 2, 2, 0]
    assert "edited tickets-3" in watched("check", "--dry-run").err


@pytest.mark.slow
@pytest.mark.parametrize("only", [[], ["--only", "tickets"]])
def test_a_corrected_answer_regrades_and_a_fall_since_the_pin_still_shows(watched, only):
    watched.right |= {"tickets": range(5, 90), "code": 80}
    before = watched.look()[1]
    correct(watched, "tickets", 98, 99, expected="no")

    assert (watched.look("pin", "--reason", "Two answers were wrong", *only)[1].keys(), watched.paid) == (
        before.keys(),
        0,
    )
    suite = watched.result["private"][0]
    assert (suite["baseline"], suite["score"], suite["is_baseline"]) == (92, 87, False)
    assert json.loads(lock(watched))["clauses"]["acme"]["superseded"][0]["reason"] == "Two answers were wrong"
    assert (watched.look()[1], watched.news) == (dict.fromkeys(before, "open"), [])
    assert problems(watched) == ""


@pytest.mark.slow
def test_a_fall_that_was_only_a_wrong_answer_of_ours_is_withdrawn(watched):
    watched.right["tickets"] = range(3, 90)
    watched.look()
    correct(watched, "tickets", 0, 1, 2, expected="no")
    watched.look("pin", "--reason", "The model was right")
    watched.look()
    told = watched.hook.requests[0].json["data"]
    assert {one["kind"]: one["withdrawn"] for one in told["findings"]} == dict.fromkeys(
        ("threshold_breached", "private_regression"), True
    )
    assert told["subject"].startswith("[driftwatch] withdrawn:")


@pytest.mark.slow
@pytest.mark.parametrize("cells", [{"input": "tickets 4"}, {"follow_ups": ["tickets 4"]}])
def test_an_edited_question_takes_a_new_baseline(watched, cells):
    correct(watched, "tickets", 3, **cells)
    watched.look("pin", "--reason", "Reworded", "--only", "tickets")
    assert (watched.paid >= 200, watched.result["private"][0]["is_baseline"]) == (True, True)


@pytest.fixture
def upgraded(tmp_path, serve):
    """The workspace that release 0.1.0 misjudged, with its vendor as that release last saw it."""
    server = serve(vendor := misjudged.Vendor())
    vendor.changed, vendor.requests = True, server.requests
    misjudged.write_workspace(tmp_path, server.url)
    shutil.copy(misjudged.FOLDER / "driftwatch.lock", tmp_path)
    (tmp_path / ".driftwatch").mkdir()
    (tmp_path / ".driftwatch/store.db").write_bytes(gzip.decompress((misjudged.FOLDER / "store.db.gz").read_bytes()))
    return vendor


@pytest.mark.slow
def test_the_first_check_after_an_upgrade_withdraws_what_no_longer_stands_and_nothing_else(upgraded, tmp_path, cli):
    def week(number):
        upgraded.alerts.clear()
        summary = check(Workspace.open(tmp_path), clock=lambda: misjudged.START + timedelta(weeks=number))
        return {clause.id: clause for clause in summary.clauses}

    clauses = week(3)
    assert {name: clause.status for name, clause in clauses.items()} == {
        **dict.fromkeys(("unnamed", "misread", "reread", "labelled", "judged"), "met"),
        "cut": "undecided",
        "suspended": "undecided",
        "real": "undecided",
    }
    assert clauses["real"].pinned.suspected == ("at_least",)  # It was called a breach before its fourth day.
    news = {
        one["id"]: "withdrawn" if one["withdrawn"] else one["news"]
        for told in upgraded.alerts
        for one in told["findings"]
    }
    about_scores = {name: told for name, told in news.items() if "/deadline_near/" not in name}
    assert {told for name, told in news.items() if "/deadline_near/" in name and not name.startswith("real/")} == {
        "withdrawn"
    }
    assert about_scores == {
        **{
            f"{name}/{kind}": "withdrawn"
            for name in ("cut", "suspended", "misread")
            for kind in ("threshold_breached", "pinned_regression")
        },
        "unnamed/threshold_breached/tickets": "withdrawn",
        "cut/evidence_incomplete": "opened",
        "suspended/evidence_incomplete": "opened",
    }
    assert {name for name, clause in clauses.items() if clause.problems} == {"suspended"}
    assert {name for name, clause in clauses.items() if clause.position.misses} == {"real"}
    assert {name for name, clause in clauses.items() if clause.position.deadlines} == {"real"}
    assert [(one.baseline, one.score) for one in (clauses[name].pinned for name in ("reread", "judged"))] == [
        (90, 90)
    ] * 2
    assert [look.score for look in clauses["labelled"].pinned.regraded] == [90, 90, 100, 90]

    # The judge keeps its pinned budget, and is asked only about this check's replies and its usual sample.
    judged = [request.json for request in upgraded.requests if request.json.get("model") == "judge"]
    assert (len(judged), {request["max_tokens"] for request in judged}) == (2 * misjudged.ITEMS, {1024})

    report = build_report(Workspace.open(tmp_path), ["misread"], misjudged.START + timedelta(weeks=3))
    assert (report.clauses[0].answers[0].lead, report.clauses[0].answers[0].note) == ("Yes. It is met.", "")
    assert cli("verify", "--json").json["problems"] == []
    assert week(4)["real"].status == "breached"
    told = {one["id"] for told in upgraded.alerts for one in told["findings"] if "/deadline_near/" not in one["id"]}
    assert told == {"real/threshold_breached", "real/pinned_regression", "unnamed/private_regression/tickets"}
