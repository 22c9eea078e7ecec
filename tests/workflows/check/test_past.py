"""No edit of the lock, restore, clone or wrong clock moves a baseline, ends a breach or makes a deadline later."""

import shutil

import pytest

from tests.support.buyer import card

pytestmark = pytest.mark.slow

DUE = ["2027-02-25"]


def test_a_deleted_lock_is_not_pinned_over_and_can_be_rebuilt(breached):
    watch, lock = breached, breached.root / "driftwatch.lock"
    before = lock.read_bytes()
    lock.unlink()
    assert "store rebuild-lock" in watch("check", day=14).err
    refused = watch("pin")
    assert (refused.code, "--reason" in refused.err, watch.buyer.paid, lock.exists()) == (2, True, 0, False)
    assert watch("store", "rebuild-lock", "--json").json_as("store-rebuild-lock")["clauses"] == ["acme"]
    assert lock.read_bytes() == before
    assert (watch.look("check", day=21)["threshold_breached"], watch.due) == ("open", DUE)


def test_a_new_baseline_with_a_reason_closes_a_fall_and_is_no_recovery(breached):
    watch = breached
    watch.buyer.settings["alerts"]["ops"]["audience"] = "buyer"
    watch.save()
    (watch.root / "driftwatch.lock").unlink()
    watch("pin", "--reason", "Agreed with the vendor", day=8)
    assert watch.look("check", day=14)["threshold_breached"] == "open"
    fall = watch.told("pinned_regression")
    assert (fall["closed"], "Agreed with the vendor" in fall["summary"], watch.due) == (True, True, DUE)
    assert '"superseded": [\n' in (watch.root / "driftwatch.lock").read_text()


def lower_the_baseline(pin):
    for number, (_, scores) in enumerate(pin["suites"]["code"]["items"].values()):
        scores[:] = [float(number < 10)] * len(scores)


EDITS = {
    "lowered scores": lower_the_baseline,
    "another claim": lambda pin: next(iter(pin["headline"]["sources"].values()))["claim"].update(value=70.0),
    "a suite removed": lambda pin: pin["suites"].pop("tickets"),
    "another run": lambda pin: pin["suites"]["code"].update(run="elsewhere"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_check_notices_that_the_lock_was_edited(breached, edit):
    watch = breached
    watch.edit_lock(EDITS[edit])
    found = watch.look("check", day=14)
    assert (found["watch_stopped"], found["pinned_regression"], watch.result["status"]) == ("new", "open", "undecided")
    assert (watch.last.code, "disagree" in watch.last.err, watch.buyer.paid) == (2, True, 0)
    assert (watch("pin").code, watch("doctor").code, watch("store", "rebuild-lock").code) == (2, 2, 0)
    assert watch.look("check", day=21)["watch_stopped"] == "resolved"


def test_an_old_lock_cannot_undo_a_pin_but_one_that_is_ahead_is_accepted(breached, tmp_path_factory):
    watch, home = breached, breached.root
    old = (home / "driftwatch.lock").read_bytes()
    watch.move_to_a_clone(tmp_path_factory.mktemp("teammate") / "clone")
    watch("pin", "--only", "code", "--reason", "A new model was agreed", day=8)
    shutil.copy(watch.root / "driftwatch.lock", home)
    watch.root = home
    assert "watch_stopped" not in watch.look("check", day=14)
    assert watch.told("pinned_regression")["closed"]
    (home / "driftwatch.lock").write_bytes(old)
    assert watch.look("check", day=21)["watch_stopped"] == "new"


def test_an_edited_term_closes_a_breach_and_says_so(breached):
    breached.buyer.clause["pinned"]["at_least"] = 20
    breached.save()
    breached("check", day=14)
    told = breached.told("threshold_breached")
    assert (told["closed"], told["summary"]) == (True, "The clause was edited: code.at_least was 84.0, is 20.0.")
    breached.buyer.clause["pinned"]["at_least"] = 84
    breached.save()
    breached.look("check", day=21)
    assert breached.result["position"]["deadlines"][0]["due"] == DUE[0] == breached.due[-1]


def test_a_suite_under_a_new_id_keeps_its_deadline(watch):
    watch.save()
    watch("pin")
    watch.buyer.right["tickets"] = 8
    watch("check", day=7)
    text = (watch.root / "protocols/tickets.yaml").read_text()
    watch.buyer.write("protocols/desk.yaml", text.replace('"id": "tickets"', '"id": "desk"'))
    watch.buyer.clause["private"][0]["protocol"] = "desk"
    watch.save()
    found = watch.look("check", day=35)
    assert ("threshold_breached/desk" in found, "watch_stopped" in found, watch.due) == (True, False, DUE)


def restore_by_command(watch, backup):
    restored = watch("store", "restore", backup, "--force")
    assert "the backup lacks 4 later results" in restored.out
    assert "acme/threshold_breached" in restored.out
    assert list((watch.root / ".driftwatch").glob("replaced-*.backup.db"))


GOING_BACK = {
    "store restore": restore_by_command,
    "a copy over the store": lambda watch, backup: shutil.copy(backup, watch.root / ".driftwatch/store.db"),
    "the store is deleted": lambda watch, backup: (watch.root / ".driftwatch/store.db").unlink(),
}


@pytest.mark.parametrize("how", GOING_BACK)
def test_a_store_that_goes_back_keeps_the_findings_and_their_deadlines(confirmed, how):
    watch = confirmed
    watch.clock.set(30)
    GOING_BACK[how](watch, watch.backup)
    assert watch.look("status").keys() >= {"threshold_breached", "history_missing"}
    assert (watch.result["status"], watch.due) == ("breached", DUE)
    assert watch.look("check", "--cards-only", day=34)["threshold_breached"] != "resolved"
    assert (watch.news["history_missing"], "resolved" in watch.news.values()) == ("opened", False)
    assert (watch.look("check", day=35)["threshold_breached"], watch.due) == ("open", DUE)
    assert watch("verify").code == 0


def test_a_restore_keeps_the_months_that_were_missed(watch):
    watch.buyer.clause["contract"] |= {"fee": "1,000 USD a month", "credits": [{"below": 84, "credit": "10%"}]}
    watch.save()
    watch("pin")
    watch("store", "backup", "old.db")
    watch.buyer.right["code"] = 10
    watch.look("check", day=7)
    before = watch.result["position"]["misses"]
    watch("store", "restore", "old.db", "--force")
    watch.look("status")
    assert watch.result["position"]["misses"] == before != []


def test_an_old_backup_on_a_new_machine_dates_what_it_finds_from_its_last_check(breached, tmp_path_factory):
    watch = breached
    watch.move_to_a_clone(tmp_path_factory.mktemp("new") / "machine")
    watch("store", "restore", watch.backup, day=30)
    watch.look("check", day=35)
    assert watch.due == ["2027-02-18"]


def test_a_clone_says_where_the_evidence_is_and_dates_nothing_today(breached, tmp_path_factory):
    watch, latest = breached, tmp_path_factory.mktemp("backups") / "latest.db"
    watch("store", "backup", latest)
    watch.move_to_a_clone(tmp_path_factory.mktemp("teammate") / "clone")
    status = " ".join(watch("status", day=30).out.split())
    assert all(words in status for words in ("evidence is elsewhere", "store restore", "--no-alerts"))
    assert "driftwatch pin" not in status

    assert watch.look("check")["threshold_breached"] == "new"
    assert (watch.news, watch.paged) == ({"history_missing": "opened"}, {"history_missing": "trigger"})
    assert watch.due == ["2027-02-18"]
    watch.look("check", day=60)
    assert (watch.news["threshold_breached"], watch.due) == ("opened", [])
    assert "may have run out" in watch.result["position"]["next_action"]["text"]

    watch("store", "restore", latest, "--force")
    assert (watch.look("check", day=61)["history_missing"], watch.due) == ("resolved", DUE)


def test_a_person_in_a_clone_is_asked_before_anything_is_spent(breached, tmp_path_factory, monkeypatch):
    breached.move_to_a_clone(tmp_path_factory.mktemp("teammate") / "clone")
    monkeypatch.setattr("driftwatch.cli.check._is_interactive", lambda: True)
    monkeypatch.setattr("click.termui.visible_prompt_func", lambda prompt: "")
    refused = breached("check", day=30)
    assert (refused.code, "--no-alerts" in refused.err, breached.buyer.paid, breached.news) == (2, True, 0, {})


def test_a_breach_found_under_a_clock_a_year_ahead_takes_the_safe_day_for_good(watch):
    watch.save()
    watch("pin")
    watch("check", day=7)
    watch.buyer.right["code"] = 10
    watch("check", day=14 + 365)
    watch.look("check", day=21)
    assert ("18 Jan 2028" in watch.last.err, watch.due, watch.news["threshold_breached"]) == (True, DUE, "reminder")
    assert "18 Jan 2028" in watch("status").out
    assert watch("status", day=40).code == 3  # The check from the future does not count as a recent one.
    for day, news in ((49, "reminder"), (400, "changed")):  # The fourth day confirms it.
        watch.look("check", day=day)
        assert watch.news["threshold_breached"] == news
    assert watch.result["position"]["next_action"]["deadline"]["due"] == DUE[0]


def test_a_card_first_read_under_a_clock_ahead_still_diverges(watch):
    watch.save()
    watch("pin")
    watch.buyer.pages["/card"] = card("95.0")
    watch("check", "--cards-only", day=365)
    assert "headline_divergence" in watch.look("check", day=7)


def test_one_check_under_a_clock_that_is_behind_changes_no_date_for_good(breached):
    breached("check", day=14)
    breached("check", day=-3000)
    assert (breached.look("check", day=21)["threshold_breached"], breached.due) == ("open", DUE)


def test_a_notice_under_a_mistyped_id_fails_the_check(breached):
    breached.buyer.write("decisions.yaml", "notices: [{clause: acne, sent: 2027-01-12}]")
    assert (breached("check", day=14).code, "Did you mean 'acme'?" in breached.last.err) == (2, True)


def test_an_old_backup_does_not_end_what_a_clone_has_found(breached, tmp_path_factory):
    watch, quiet = breached, tmp_path_factory.mktemp("backups") / "quiet.db"
    watch.buyer.right["code"] = 17
    watch("check", day=14)
    watch("store", "backup", quiet)
    watch.buyer.right["code"] = 10
    watch.move_to_a_clone(tmp_path_factory.mktemp("teammate") / "clone")
    watch("check", day=28)
    watch("store", "restore", quiet, "--force")
    assert ("threshold_breached" in watch.look("status"), watch.due) == (True, ["2027-03-04"])
