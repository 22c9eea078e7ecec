"""`history`, and its backfill from a Hub, GitHub and a Wayback Machine on loopback and from a real git repository."""

import os
import subprocess
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

import pytest

from driftwatch.cards.sources import card_client
from driftwatch.measure.snapshots import backfill
from tests.support.sites import Hub, card, paths, site
from tests.support.watching import outcome, write_clause
from tests.support.web import Response

BEST = "HumanEval is the best of 3 samples."


@pytest.fixture(autouse=True)
def only_mocks(serve, monkeypatch):
    nothing = serve(site({})).url
    for name in ("HF_ENDPOINT", "DRIFTWATCH_WAYBACK_URL", "DRIFTWATCH_GITHUB_API", "DRIFTWATCH_GITHUB_RAW"):
        monkeypatch.setenv(name, nothing)
    for name in ("HF_TOKEN", "GITHUB_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(card_client, "PAUSES", (0, 0))


def story(result):
    versions = result.json_as("history")["versions"]
    return [
        (each["first_seen"][:10], each["value"], [change["what"] for change in each["changes"]]) for each in versions
    ]


@pytest.fixture
def hub(serve, monkeypatch, tmp_path):
    hub = Hub()
    hub.commit("2024-01-01T09:00:00.000Z", {"config.json": "{}"})
    hub.commit("2024-02-01T09:00:00.000Z", {"README.md": card()})
    hub.commit("2024-03-01T09:00:00.000Z", {"README.md": card(more="<footer>Updated in March</footer>")})
    hub.commit("2024-04-01T09:00:00.000Z", {"README.md": card("87.0")})
    hub.commit("2024-05-01T09:00:00.000Z", {"README.md": card("87.0", BEST)})
    hub.server = serve(hub)
    monkeypatch.setenv("HF_ENDPOINT", hub.server.url)
    write_clause(tmp_path, ["hf:acme/coder"])
    return hub


HUB_STORY = [("2024-02-01", 84, []), ("2024-04-01", 87, ["value"]), ("2024-05-01", 87, ["methodology"])]


@pytest.mark.slow
def test_backfill_from_the_hub_is_repeatable_and_leaves_the_checks_alone(hub, cli):
    assert (story(cli("history", "acme", "--json")), hub.server.requests) == ([], [])
    assert cli("pin").code == 0
    first = cli("history", "acme", "--backfill", "--json")
    assert (first.code, story(first), first.json["versions"][1]["revision"]) == (0, HUB_STORY, "4" * 40)
    again = cli("history", "acme", "--backfill", "--json")
    assert (story(again), again.json["backfill"][0]["imported"]) == (HUB_STORY, 0)
    assert outcome(cli("check", "--json")) == (0, [])
    assert "{+" in cli("history", "acme").out


def test_since_keeps_the_version_of_that_day(hub, cli):
    assert story(cli("history", "acme", "--backfill", "--since", "15 April 2024", "--json"))[0] == (
        "2024-04-01",
        87,
        [],
    )


def test_a_long_history_is_imported_over_several_calls(hub, cli, monkeypatch):
    monkeypatch.setattr(backfill, "MAX_VERSIONS", 3)
    assert "Run it again for 2 more" in cli("history", "acme", "--backfill").err
    assert story(cli("history", "acme", "--backfill", "--json")) == HUB_STORY


def test_a_linked_document_s_own_commits_date_a_change_of_method(hub, cli):
    hub.commits.clear()
    linking = card(note="Measured by us.", more='<p>See the <a href="evals.md">evaluation methodology</a>.</p>')
    hub.commit("2024-01-01T09:00:00Z", {"README.md": linking, "evals.md": "HumanEval uses greedy decoding."})
    hub.commit("2024-02-01T09:00:00Z", {"evals.md": BEST})
    assert story(cli("history", "acme", "--backfill", "--json")) == [
        ("2024-01-01", 84, []),
        ("2024-02-01", 84, ["methodology"]),
    ]


def commit(folder, date, name, text, *, moved_from=None):
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    steps = [("init", "-q"), *([("mv", moved_from, name)] if moved_from else [])]
    for step in [*steps, None, ("add", name), ("commit", "-qm", "Edit")]:
        if step is None:
            (folder / name).write_text(text)
        else:
            env = os.environ | {"GIT_COMMITTER_DATE": f"{date}T12:00:00+02:00"}
            subprocess.run(["git", *who, *step], cwd=folder, env=env, check=True)


def test_backfill_from_git_follows_renames_withdrawals_and_returns(cli, tmp_path):
    write_clause(tmp_path, ["cards/acme é.html"])
    (tmp_path / "cards").mkdir()
    commit(tmp_path, "2024-01-01", "old.html", card())
    commit(tmp_path, "2024-02-01", "cards/acme é.html", card(), moved_from="old.html")
    commit(tmp_path, "2024-03-01", "cards/acme é.html", card().replace("HumanEval", "MBPP").replace("84.0", "66.0"))
    commit(tmp_path, "2024-04-01", "cards/acme é.html", card("81.5"))
    expected = [("2024-01-01", 84, []), ("2024-03-01", None, []), ("2024-04-01", 81.5, ["value"])]
    assert story(cli("history", "acme", "--backfill", "--json")) == expected
    assert "withdrawn" in cli("history", "acme").out


def test_a_clone_can_hold_the_history_of_a_page(cli, serve, tmp_path):
    write_clause(tmp_path, [serve(site({"/card": card("87.0")})).url + "/card"])
    (tmp_path / "clone").mkdir()
    commit(tmp_path / "clone", "2024-01-01", "card.html", card())
    assert [value for _, value, _ in story(cli("history", "acme", "--git", "clone/card.html", "--json"))] == [84, 87]


def test_a_file_outside_git_has_only_its_own_history(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    write_clause(tmp_path, ["card.html"])
    (tmp_path / "card.html").write_text(card())
    result = cli("history", "acme", "--backfill", "--json")
    assert (result.code, len(story(result)), "no git repository" in result.err) == (0, 1, True)


def test_backfill_from_github(cli, serve, tmp_path, monkeypatch):
    listed = [{"sha": sha, "commit": {"committer": {"date": f"2024-0{sha[0]}-01T00:00:00Z"}}} for sha in ("2b", "1a")]
    pages = {"/o/r/main/CARD.md": card("87.0"), "/o/r/2b/CARD.md": card("87.0"), "/o/r/1a/CARD.md": card()}
    server = serve(site(pages | {"/repos/o/r/commits": listed}))
    monkeypatch.setenv("DRIFTWATCH_GITHUB_API", server.url)
    monkeypatch.setenv("DRIFTWATCH_GITHUB_RAW", server.url)
    write_clause(tmp_path, ["https://github.com/o/r/blob/main/CARD.md"])
    assert story(cli("history", "acme", "--backfill", "--json")) == [
        ("2024-01-01", 84, []),
        ("2024-02-01", 87, ["value"]),
    ]
    assert "/repos/o/r/commits?sha=main&path=CARD.md&per_page=100" in paths(server)


def wayback(url, captures):
    """Lists one capture a page. A capture that is a Response is sent as it is."""

    def index(request):
        query = parse_qs(urlsplit(request.path).query)
        assert query["url"] == [url]
        place, stamps = int(query.get("resumeKey", ["a,0"])[0].removeprefix("a,")), sorted(captures)
        more = [[], [f"a%2C{place + 1}"]] if stamps[place + 1 :] else []
        return Response([["urlkey", "timestamp", "original"], ["key", stamps[place], url], *more])

    def capture(stamp):
        dated = {"Memento-Datetime": f"{datetime.fromisoformat(stamp[:8]):%a, %d %b %Y} 00:00:00 GMT"}
        return lambda request: page if isinstance(page := captures[stamp], Response) else Response(page, 200, dated)

    return site({"/cdx/search/cdx": index} | {f"/web/{stamp}id_/{url}": capture(stamp) for stamp in captures})


def test_backfill_from_the_wayback_machine(cli, serve, tmp_path, monkeypatch):
    url = serve(site({"/card": card("87.0")})).url + "/card"
    captures = {
        "20240101000000": card(),
        "20240201000000": "<html><head><title>Just a moment...</title></head><body>Checking your browser</body></html>",
        "20240301000000": Response(card("99.0")),  # No Memento-Datetime: the archive's own page.
        "20240401000000": Response("", 302, {"Location": f"/web/20240420000000id_/{url}"}),
        "20240420000000": card("87.0"),
    }
    archive = serve(wayback(url, captures))
    monkeypatch.setenv("DRIFTWATCH_WAYBACK_URL", archive.url)
    write_clause(tmp_path, [url])
    first = cli("history", "acme", "--backfill", "--json")
    assert (first.code, story(first)) == (3, [("2024-01-01", 84, []), ("2024-04-20", 87, ["value"])])
    captures["20240301000000"] = card("85.0")
    second = cli("history", "acme", "--backfill", "--json")
    assert (second.code, [value for _, value, _ in story(second)], second.json["backfill"][0]["imported"]) == (
        0,
        [84, 85, 87],
        1,
    )


def test_a_url_with_credentials_is_not_told_to_the_archive(cli, serve, tmp_path, monkeypatch):
    archive = serve(site({}))
    monkeypatch.setenv("DRIFTWATCH_WAYBACK_URL", archive.url)
    write_clause(tmp_path, [serve(site({"/card": card()})).url + "/card?token=abc"])
    assert "not a public page" in cli("history", "acme", "--backfill").err
    assert not archive.requests


def test_sources_that_disagree_are_shown_until_they_agree(cli, serve, tmp_path):
    pages = {"/blog": card(), "/docs": card()}
    url = serve(site(pages)).url
    write_clause(tmp_path, [f"{url}/blog", f"{url}/docs"])
    cli("pin")
    pages["/docs"] = card("87.0")
    cli("check")
    history = cli("history", "acme", "--json").json_as("history")
    assert (history["sources_disagree"], history["disagreements"][0]["values"]) == (
        True,
        {f"{url}/blog": 84, f"{url}/docs": 87},
    )
    assert "and still do" in cli("history", "acme").out
    pages["/blog"] = card("87.0")
    cli("check")
    history = cli("history", "acme", "--json").json
    assert (history["sources_disagree"], len(history["disagreements"])) == (False, 1)


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["acne"], "Did you mean 'acme'"),
        (["acme", "--since", "2024-01-01"], "--backfill"),
        (["acme", "--since", "x"], "date"),
    ],
)
def test_a_wrong_call_says_what_to_do(cli, tmp_path, arguments, told):
    write_clause(tmp_path, ["card.html"])
    result = cli("history", *arguments)
    assert (result.code, told in result.err) == (2, True)
