"""The channels are notified when a watch stops, whatever stopped it."""

import pytest

from driftwatch.spec.workspace import Workspace, read_alert_settings
from driftwatch.store.locks import locked
from tests.support.buyer import GREEDY, card
from tests.support.mail import text_of
from tests.support.web import Response


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def replace(path, old, new):
    path.write_text(path.read_text().replace(old, new, 1))


MISHAPS = {
    "a row is added": ("suites/tickets.jsonl", lambda path: append(path, '{"input": "x 1", "expected": "no"}\n')),
    "a suite is deleted": ("suites/code.jsonl", lambda path: path.unlink()),
    "a key is mistyped": ("clauses/acme.yaml", lambda path: replace(path, "at_least", "at_laest")),
    "the clause is no YAML": ("clauses/acme.yaml", lambda path: append(path, "\n{[")),
    "the clause is deleted": ("clauses/acme.yaml", lambda path: path.unlink()),
    "the clause is renamed": ("clauses/acme.yaml", lambda path: path.rename(path.with_suffix(".yaml.off"))),
    "a suite is not pinned": (
        "clauses/acme.yaml",
        lambda path: replace(path, '"private": [', '"private": [{"protocol": "new"},'),
    ),
    "the decisions are no YAML": ("decisions.yaml", lambda path: append(path, "\n{[")),
    "merge markers": ("driftwatch.lock", lambda path: replace(path, ' "clauses"', '<<<<<<< HEAD\n "clauses"')),
    "the lock is deleted": ("driftwatch.lock", lambda path: path.unlink()),
    "the store is cut short": (".driftwatch/store.db", lambda path: path.write_bytes(path.read_bytes()[:9000])),
    "a setting is mistyped": ("driftwatch.yaml", lambda path: replace(path, "endpoints", "endpionts")),
    "a key's variable is unset": (
        "driftwatch.yaml",
        lambda path: replace(path, '"retries"', '"api_key": "${NO}", "retries"'),
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("mishap", MISHAPS)
def test_every_channel_gets_a_stop_its_reminder_and_its_end(breached, serve, mishap):
    watch, monitor, (name, damage) = breached, serve(lambda request: Response("ok")), MISHAPS[mishap]
    watch.buyer.settings["heartbeat"] = monitor.url
    watch.save()
    watch.buyer.write("decisions.yaml", "notices: []")
    sound = (watch.root / name).read_bytes()
    damage(watch.root / name)

    assert watch("check", day=14).code in (2, 3)
    assert (watch.news["watch_stopped"], watch.paged) == ("opened", {"watch_stopped": "trigger"})
    assert "resolved" not in watch.news.values()
    assert "The watch has stopped" in text_of(*watch.buyer.mailbox.messages)
    assert monitor.requests[-1].path == "/fail"
    status = watch("status")
    assert (status.code in (1, 2, 3), "watch_stopped" in status.out) == (True, True)

    watch("check", day=21)
    assert "watch_stopped" not in watch.news
    watch("check", day=42)
    assert watch.news["watch_stopped"] == "reminder"

    (watch.root / name).write_bytes(sound)
    assert watch.look("check", day=49)["threshold_breached"] == "open"
    assert (watch.news["watch_stopped"], watch.paged["watch_stopped"]) == ("resolved", "resolve")
    assert watch.due == ["2027-02-25"]


@pytest.mark.slow
def test_a_deleted_clause_stays_in_sight_until_a_reason_closes_its_incidents(confirmed):
    watch = confirmed
    (watch.root / "clauses/acme.yaml").unlink()
    assert watch.look("status", day=11).keys() >= {"watch_stopped", "threshold_breached"}
    assert (watch.result["vendor"], watch.due) == ("Acme AI", ["2027-02-25"])
    watch("check", day=14)
    watch("report", "-o", "report.md")
    report = (watch.root / "report.md").read_text()
    assert all(
        words in report for words in ("The watch has stopped.", "Still open from before: The clause is breached")
    )
    assert watch("pin", "acme").code == 2

    assert watch("pin", "acme", "--reason", "The contract ended").code == 0
    assert watch("status").code == 0
    watch("check", day=21)
    assert watch.paged == dict.fromkeys(("threshold_breached", "pinned_regression", "watch_stopped"), "resolve")
    assert watch.told("threshold_breached")["closed"]
    assert (watch("check", day=28).code, watch.news) == (2, {})  # No clause is left.


@pytest.mark.slow
def test_a_suite_that_leaves_its_clause_resolves_nothing_without_a_reason(breached):
    watch = breached
    del watch.buyer.clause["pinned"]
    watch.save()
    assert watch.look("check", day=14)["threshold_breached"] == "open"
    assert (watch.last.code, watch.news["watch_stopped"], watch.due) == (2, "opened", ["2027-02-25"])
    watch("pin", "acme", "--only", "code", "--reason", "Struck from the contract")
    watch("check", day=21)
    assert (watch.last.code, watch.told("threshold_breached")["closed"]) == (0, True)


@pytest.mark.slow
def test_a_vendors_outage_is_no_stop_of_ours_but_is_reminded_of(breached):
    watch = breached
    watch.buyer.api = Response("down", 503)
    assert "watch_stopped" not in watch.look("check", day=14)
    watch("check", day=42)
    assert watch.news["evidence_incomplete"] == "reminder"


@pytest.mark.slow
def test_a_daily_reading_of_the_cards_notices_that_full_checks_have_ceased(breached):
    watch = breached
    assert "watch_stopped" not in watch.look("check", "--cards-only", day=14)
    assert watch.look("check", "--cards-only", day=16)["watch_stopped"] == "new"
    assert watch.look("check", "--cards-only", day=17)["watch_stopped"] == "open"
    assert watch.look("check", day=18)["watch_stopped"] == "resolved"


@pytest.mark.slow
def test_a_slip_or_a_busy_workspace_alarms_only_once_a_clause_is_overdue(breached):
    watch = breached
    assert (watch("check", "acme", "acne", day=8).code, watch.news) == (2, {})
    with locked(Workspace.open(watch.root)):
        assert (watch("check", day=14).code, watch.news) == (3, {})
        assert (watch("check", day=21).code, watch.news) == (3, {"watch_stopped": "opened"})


@pytest.mark.slow
def test_a_check_that_is_killed_every_week_alerts_before_it_dies_again(breached, monkeypatch):
    def die(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr("driftwatch.workflows.check.measure_suites", die)
    assert (breached("check", day=14).code, breached.news) == (130, {})
    assert (breached("check", day=21).code, breached.news) == (130, {"watch_stopped": "opened"})


@pytest.mark.slow
def test_a_channel_that_is_down_during_an_alarm_is_notified_at_the_next_check(breached):
    watch = breached
    (watch.root / ".driftwatch/store.db").write_bytes(b"x" * 5000)
    watch.buyer.hook_status = 404
    assert "could not be notified that the watch has stopped" in watch("check", day=14).err
    watch.buyer.hook_status = 200
    watch("check", day=21)
    assert (watch.news, watch.paged) == ({"watch_stopped": "opened"}, {})


def test_one_broken_channel_does_not_hide_the_others(tmp_path):
    (tmp_path / "driftwatch.yaml").write_text(
        "alerts:\n  chat: {type: slack, url: []}\n  ops:\n    type: webhook\n    url: https://a.example\n"
        "  mail: {type: emale}\nendpionts: {}\n"
    )
    assert list(read_alert_settings(tmp_path).alerts) == ["ops"]


@pytest.mark.slow
def test_a_first_channel_gets_the_open_findings_and_its_lack_is_warned_of(watch):
    channels = watch.buyer.settings.pop("alerts")
    watch.save()
    assert "nobody will be notified" in watch("pin").err
    watch.buyer.right["code"], watch.buyer.pages["/card"] = 10, card(note="Measured with best-of-three sampling.")
    assert "nobody will be notified" in watch("check", day=7).err
    watch.buyer.settings["alerts"] = channels
    watch.save()
    assert watch("check", day=8).err == ""
    assert watch.news.keys() >= {"threshold_breached", "methodology_changed"}
    assert (watch("check", day=9).code, watch.news) == (1, {})


@pytest.mark.slow
def test_no_alerts_judges_and_records_and_alerts_stay_pending(breached, serve):
    watch, monitor = breached, serve(lambda request: Response("ok"))
    watch.buyer.settings["heartbeat"] = monitor.url
    watch.save()
    watch.buyer.pages["/card"] = card("87.0")
    assert watch.look("check", "--no-alerts", day=14)["headline_changed"] == "new"
    assert (watch.news, watch.paged, monitor.requests, watch.last.json["alerts_owed"]) == ({}, {}, [], 2)
    watch("alerts", "retry")
    assert watch.news["headline_changed"] == "opened"
    (watch.root / ".driftwatch/store.db").write_bytes(b"x" * 5000)
    assert (watch("check", "--no-alerts", day=21).code, watch.news) == (3, {})


ROW = "<tr><td>HumanEval</td><td>84.0<sup>1</sup></td><td>71.3</td></tr>"
OTHER_VERSIONS = {
    "table": card().split("<table>")[0] + "<p>Acme Coder is our model for writing and reviewing code.</p>" * 9,
    "row": card().replace(ROW, ""),
    "footnote": card(note="Measured zero-shot with best-of-three sampling."),
    "language": card().replace("<html>", '<html lang="de">').replace(GREEDY, "Gemessen ohne Beispiele und gierig."),
    "empty page": "",
}


@pytest.mark.slow
@pytest.mark.parametrize("what", OTHER_VERSIONS)
def test_a_state_that_alternates_is_one_open_finding_until_it_settles(watch, what):
    for key in ("pinned", "private"):
        del watch.buyer.clause[key]
    usual = watch.buyer.pages["/card"] = card().replace("<html>", '<html lang="en">')
    watch.save()
    watch("pin")
    alerts, codes = [], []
    for week, page in enumerate([OTHER_VERSIONS[what], usual] * 4 + [usual] * 3, 1):
        watch.buyer.pages["/card"] = page
        codes.append(watch("check", day=7 * week).code)
        alerts.append(" ".join(watch.news.values()))
    assert alerts == ["opened", "resolved", "opened", *[""] * 7, "resolved"]
    assert (0 in codes[2:-1], codes[-1]) == (False, 0)


@pytest.mark.slow
def test_a_breach_that_comes_and_goes_is_not_alleged_in_a_week_without_it(breached):
    watch = breached
    for day, right in ((14, 17), (21, 10), (28, 17)):
        watch.buyer.right["code"] = right
        found = watch.look("check", day=day)
    assert (found["threshold_breached"], watch.news, watch.result["status"]) == ("open", {}, "met")
    assert "The required score" not in watch("notice", "acme", "--draft").out
    assert (watch("pack", "acme", "-o", "p.zip").code, watch("verify", "p.zip").code) == (0, 0)
