"""A job that fails or stops is noticed, and a quiet one says nothing."""

from datetime import timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families

from driftwatch.base.clock import utc_now
from driftwatch.base.files import sha256
from driftwatch.operations.heartbeat import url_of
from driftwatch.spec.workspace import read_alert_settings
from driftwatch.store.locks import Shard
from tests.support.buyer import card
from tests.support.web import Response

START, SUCCESS, FAIL = "/ping/start", "/ping", "/ping/fail"


@pytest.fixture
def monitor(watcher, receiver):
    server = receiver()
    watcher.settings["heartbeat"] = f"{server.url}/ping"

    def heard():
        paths = [request.path for request in server.requests]
        server.requests.clear()
        return paths

    server.heard = heard
    return server


@pytest.fixture
def status(watcher, monkeypatch):
    def on_day(days, *arguments):
        monkeypatch.setattr("driftwatch.cli.status.utc_now", lambda: utc_now() + timedelta(days=days))
        return watcher("status", *arguments)

    return on_day


def add_a_clause_of_the_other_shard(buyer):
    """Returns the shards of the old and the new clause."""
    buyer.write("clauses/beta.yaml", buyer.clause | {"id": "beta", "endpoint": None, "contract": {"vendor": "Beta"}})
    buyer("pin")
    split = next(n for n in range(2, 20) if len({shard_of(name, n) for name in ("acme", "Beta")}) == 2)
    return Shard(shard_of("acme", split), split), Shard(shard_of("Beta", split), split)


def shard_of(name, split):
    return int(sha256(name.encode()), 16) % split


def test_an_open_finding_is_no_failure_but_an_outage_or_a_lost_alert_is(watcher, monitor):
    assert (watcher("check").code, monitor.heard()) == (0, [START, SUCCESS])
    watcher.pages["/card"], watcher.hook_status = card("87.0"), 500
    assert (watcher("check").code, monitor.heard()) == (3, [START, FAIL])
    watcher.hook_status = 200
    assert (watcher("check").code, monitor.heard()) == (1, [START, SUCCESS])
    watcher.pages["/card"] = Response("gone", 404)
    assert (watcher("check").code, monitor.heard()) == (3, [START, FAIL])


@pytest.mark.parametrize(("fault", "code"), [(ZeroDivisionError, 4), (KeyboardInterrupt, 130)])
def test_a_crash_is_a_failure(watcher, monitor, monkeypatch, fault, code):
    def crash(*given):
        raise fault

    monkeypatch.setattr("driftwatch.workflows.check.fetch_cards", crash)
    assert (watcher("check").code, monitor.heard()) == (code, [START, FAIL])


@pytest.mark.parametrize(
    ("text", "signals"),
    [
        ("endpoints: 5\nheartbeat: URL\n", [START, FAIL]),
        ("alerts: 5\nHeartbeat: {url: '${PING}'}\n", [START, FAIL]),
        ("alerts: {ops: [\nheartbeat: URL\n", []),
    ],
)
def test_invalid_settings_signal_a_failure_and_broken_yaml_signals_nothing(
    watcher, monitor, cli, text, signals, monkeypatch
):
    monkeypatch.setenv("PING", watcher.settings["heartbeat"])
    (watcher.root / "driftwatch.yaml").write_text(text.replace("URL", watcher.settings["heartbeat"]))
    result = cli("check")
    assert (result.code, monitor.heard(), "driftwatch.yaml" in result.err) == (2, signals, True)


def test_a_heartbeat_that_is_down_or_wrong_stops_no_check(news, monitor):
    monitor.status = 404
    assert (news.look()[0], len(news.news), "'success' signal was not sent" in news.last.err) == (1, 1, True)
    news.settings["heartbeat"], news.pages["/card"] = "hc-ping", card("88.0")
    assert (news.look()[0], len(news.news), "heartbeat: is not a URL" in news.last.err) == (2, 1, True)


def test_other_monitors_get_their_own_urls(tmp_path):
    def urls(entry):
        (tmp_path / "driftwatch.yaml").write_text(f"heartbeat: {entry}")
        return [url_of(read_alert_settings(tmp_path).heartbeat, signal) for signal in ("start", "success", "fail")]

    base = "https://monitor.example/p"
    assert urls(f"{base}/?k=1") == [f"{base}/start?k=1", f"{base}/?k=1", f"{base}/fail?k=1"]
    assert urls(f"{{url: '{base}', start: false, fail: '{base}?down'}}") == [None, base, f"{base}?down"]


@pytest.mark.slow
def test_a_part_of_a_check_does_not_vouch_for_the_whole(watcher, monitor):
    ours, theirs = add_a_clause_of_the_other_shard(watcher)
    for part in (["--cards-only"], ["--dry-run"], ["nonesuch"], ["acme"], ["--shard", ours]):
        watcher("check", *part)
        assert monitor.heard() == []
    assert (watcher("check", "--shard", theirs).code, monitor.heard()) == (0, [SUCCESS])
    watcher.pages["/card"] = Response("gone", 404)
    assert (watcher("check", "--shard", theirs).code, monitor.heard()) == (3, [FAIL])
    watcher.pages["/card"] = card()
    assert (watcher("check", "--shard", ours).code, monitor.heard()) == (0, [])


def test_status_shows_the_age_and_fails_when_overdue(watcher, status):
    assert (status(0).out.splitlines()[0], status(7).code, status(9).code) == ("Last good check: none yet.", 0, 3)
    watcher.on_day(7)
    assert (status(14.5).code, status(14.5).out.startswith("Last good check: 7 days ago")) == (0, True)
    result = status(16, "--json")
    late = result.json_as("check") and result.json_as("status")
    assert (result.code, late["overdue"], late["last_good_check_age_seconds"] // 86400) == (3, ["acme"], 9)
    assert "no good check of acme for more than 8 days" in result.err
    watcher.settings["overdue_after_days"] = 31
    assert status(16).code == 0


@pytest.mark.slow
def test_no_partial_or_failed_check_masks_a_dead_job(watcher, status):
    ours, _ = add_a_clause_of_the_other_shard(watcher)
    watcher.on_day(0)
    watcher.on_day(9, cards_only=True)
    assert status(9, "--json").json["overdue"] == ["acme", "beta"]
    watcher.on_day(9, shard=ours)
    watcher.pages["/card"] = Response("gone", 404)
    watcher.on_day(9)
    assert status(9, "--json").json["overdue"] == ["beta"]


@pytest.mark.slow
def test_metrics(pinned):
    pinned.clause["contract"]["vendor"] = 'Acme "AI" \\ Ünited'
    pinned.drift()
    pinned.look()
    pinned.confirm(days=4)
    result = pinned("status", "--metrics", "out/driftwatch.prom")
    text = (pinned.root / "out/driftwatch.prom").read_text()
    assert (result.code, result.out, pinned("status", "--metrics", "-").out) == (1, "", text)
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    values = {(one.name.removeprefix("driftwatch_"), *one.labels.values()): one.value for one in samples}
    assert values["last_good_check_timestamp_seconds",] == pytest.approx(utc_now().timestamp(), abs=300)
    assert values["clause_status", "acme", "breached", 'Acme "AI" \\ Ünited'] == 1
    assert (values["open_findings", "acme", "critical"], values["overdue_clauses",]) == (3, 0)
    assert (values["score", "acme", "tickets"], values["card_value", "acme"]) == (88, 87)


@pytest.mark.slow
def test_without_a_terminal_a_check_prints_only_changes_and_errors(watcher):
    def printed(*arguments):
        result = watcher("check", *arguments)
        return result.code, bool(result.out), bool(result.err)

    assert (printed(), printed("--verbose"), printed("--json")) == ((0, False, False), *[(0, True, False)] * 2)
    watcher.pages["/card"] = card("87.0")
    assert (printed(), printed()) == ((1, True, False), (1, False, False))
    watcher.pages["/card"] = card()
    assert printed() == (0, True, False)
    watcher.write("clauses/broken.yaml", "id: [")
    assert printed() == (2, False, True)


def test_a_dry_run_counts_only_its_shard(pinned):
    requests = [pinned("check", "--dry-run", "--json", "--shard", f"{n}/2").json["requests"] for n in (0, 1)]
    assert sorted(requests) == [0, 200]


@pytest.mark.slow
def test_a_channel_that_lacks_its_variable_is_warned_of_before_its_first_alert(pinned, monkeypatch):
    pinned.settings["alerts"]["ops"]["url"] = "${OPS_HOOK}"
    monkeypatch.delenv("OPS_HOOK", raising=False)
    quiet = pinned("check")
    assert (quiet.code, quiet.out) == (0, "")
    assert "alerts.ops: no alert could be sent, as the environment variable OPS_HOOK is not set" in quiet.err
    pinned.drift()
    owed = pinned("check")
    assert (owed.code, owed.err.count("OPS_HOOK")) == (2, 1)
    monkeypatch.setenv("OPS_HOOK", pinned.hook.url)
    assert (pinned("check").err, len(pinned.news)) == ("", 1)
