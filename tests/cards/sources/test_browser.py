"""Pages that scripts build, in a real Chromium."""

import shutil
from importlib.util import find_spec

import pytest

from driftwatch.cards.sources import browser, card_client
from driftwatch.cards.sources.card_client import CardClient
from driftwatch.cards.sources.card_loading import load_card
from driftwatch.cards.sources.fetched_page import FetchedPage
from driftwatch.documents.source_file import SourceUnreadable
from driftwatch.net.addresses import NetworkZone
from tests.support.machine import need
from tests.support.sites import card, fetch, paths, site
from tests.support.watching import outcome, write_clause
from tests.support.web import Response

SHELL = '<!DOCTYPE html><html><body><div id="root"></div><script src="/app.js"></script></body></html>'
APP = "fetch('/data').then(reply => reply.text()).then(text => { document.getElementById('root').innerHTML = text })"


@pytest.fixture
def chromium():
    need(find_spec("playwright") and shutil.which("chromium"), "needs the `browser` extra and Chromium")


@pytest.fixture
def app(serve, monkeypatch):
    monkeypatch.setattr(card_client, "PAUSES", (0, 0))
    shell = Response(SHELL, 200, {"Content-Type": "text/html", "ETag": '"shell"'})
    pages = {"/card": lambda request: Response(status=304) if request.headers["If-None-Match"] else shell}
    pages |= {"/app.js": Response(APP, 200, {"Content-Type": "text/javascript"}), "/data": card()}
    server = serve(site(pages))
    server.pages = pages
    return server


@pytest.mark.slow
@pytest.mark.usefixtures("chromium")
def test_a_change_behind_an_unchanged_shell_is_seen_and_missing_data_withdraws_nothing(app, cli, tmp_path):
    write_clause(tmp_path, [f"{app.url}/card"])
    assert cli("pin").code == 0
    app.pages["/data"] = Response("<h1>Acme Coder</h1><p>A model that writes programs.</p>", 503)
    assert outcome(cli("check", "--json")) == (3, ["acme/source_unreadable"])
    app.pages["/data"] = card("87.0")
    assert outcome(cli("check", "--json")) == (1, ["acme/headline_changed"])


@pytest.mark.slow
@pytest.mark.usefixtures("chromium")
def test_a_public_page_s_scripts_cannot_reach_loopback(serve):
    inner, accepted = serve(site({"/secret": "secret"})), []
    inner.verify_request = lambda *connection: accepted.append(connection) or True
    url = f"{inner.url}/secret"
    body = f"""<html><body><link rel="preconnect" href="{url}"><img src="{url}"><iframe src="{url}"></iframe>
<script src="{url}"></script><script>
fetch("{url}").catch(() => document.body.append("refused"));
new WebSocket("{url.replace("http", "ws")}"); navigator.sendBeacon("{url}"); window.open("{url}");
new Worker(URL.createObjectURL(new Blob(['fetch("{url}")'])));
</script></body></html>"""
    page = FetchedPage(inner.url, f"{inner.url}/card", body.encode(), "text/html", zone=NetworkZone.PUBLIC)
    with CardClient() as web:
        assert b"refused</body>" in browser.render(web, page, page.source)[0].body
    assert not accepted


@pytest.mark.slow
@pytest.mark.usefixtures("chromium")
def test_a_script_that_never_ends_is_given_up_on(app, monkeypatch):
    monkeypatch.setattr(browser, "RENDER_SECONDS", 3.0)
    app.pages["/app.js"] = Response("setTimeout(() => { for (;;); }, 700)", 200, {"Content-Type": "text/javascript"})
    with CardClient() as web, pytest.raises(SourceUnreadable, match="Timeout"):
        browser.render(web, fetch(f"{app.url}/card"), f"{app.url}/card")


def test_without_the_extra_a_warning_says_what_was_not_read(app, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(browser, "find_spec", lambda name: None)
    read = load_card(f"{app.url}/card")
    assert (read.claims, read.complete, "`browser` extra" in " ".join(read.warnings)) == ((), False, True)
    assert paths(app) == ["/card"]
    write_clause(tmp_path, [f"{app.url}/card"])
    result = cli("pin")
    assert (result.code, "`browser` extra" in result.err + result.out) == (3, True)
