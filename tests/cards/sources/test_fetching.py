"""Fetching over real HTTP on loopback."""

import base64
import gzip
import shutil
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace

import certifi
import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st

from driftwatch.base.errors import InputError
from driftwatch.base.secrets import redact
from driftwatch.cards.sources import card_client
from driftwatch.cards.sources.card_client import CardClient, FetchOptions
from driftwatch.cards.sources.source_names import name_of
from driftwatch.documents.source_file import SourceUnreadable
from driftwatch.net.certificates import trusting
from tests.support.sites import fetch, paths, site
from tests.support.web import Response

CARD = "87.5 ± 0.3".encode()


@pytest.fixture(autouse=True)
def brief_pauses(monkeypatch):
    monkeypatch.setattr(card_client, "PAUSES", (0.01, 0.01))


def test_the_bytes_are_kept_as_served_and_the_language_is_fixed(serve):
    server = serve(site({"/card": Response(CARD, headers={"Content-Type": "text/html"})}))
    served = fetch(f"{server.url}/card#scores")
    assert (served.body, served.content_type, served.location) == (CARD, "text/html", f"{server.url}/card")
    assert server.requests[-1].headers["Accept-Language"] == "en"
    assert server.requests[-1].headers["User-Agent"].startswith("driftwatch/")


@pytest.mark.parametrize(
    ("given_header", "sent_header", "value"),
    [("ETag", "If-None-Match", 'W/"v1"'), ("Last-Modified", "If-Modified-Since", "Mon, 02 Mar 2020 10:00:00 GMT")],
)
def test_an_unchanged_page_is_not_downloaded_again(serve, given_header, sent_header, value):
    def card(request):
        return (
            Response(status=304)
            if request.headers[sent_header] == value
            else Response(CARD, 200, {given_header: value})
        )

    server = serve(site({"/card": card}))
    first = fetch(f"{server.url}/card")
    assert server.requests[-1].headers[sent_header] is None
    assert fetch(f"{server.url}/card", previous=first) == first
    assert server.requests[-1].headers[sent_header] == value


def test_a_rollback_to_an_older_file_is_seen(serve):
    def card(request):
        older = {"Last-Modified": "Mon, 02 Mar 2020 10:00:00 GMT"}
        return Response(b"", 304, older) if request.headers["If-Modified-Since"] else Response(b"old", 200, older)

    url = serve(site({"/card": card})).url + "/card"
    newer = replace(fetch(url), body=b"new", last_modified="Tue, 03 Mar 2020 10:00:00 GMT")
    assert fetch(url, previous=newer).body == b"old"


def test_a_validator_is_not_sent_to_the_page_that_a_redirect_now_leads_to(serve):
    def tagged(body):
        return lambda request: (
            Response(status=304) if request.headers["If-None-Match"] else Response(body, 200, {"ETag": "1"})
        )

    pages = {"/latest": Response(b"", 302, {"Location": "/v1"}), "/v1": tagged("one"), "/v2": tagged("two")}
    url = serve(site(pages)).url + "/latest"
    first = fetch(url)
    pages["/latest"] = Response(b"", 302, {"Location": "/v2"})
    assert fetch(url, previous=first).body == b"two"


def test_redirects_keep_cookies_and_follow_a_moved_page_stub(serve):
    pages = {
        "/a": Response(b"", 302, {"Location": "/b", "Set-Cookie": "seen=1"}),
        "/b": '<html><head><meta http-equiv="refresh" content="0; url=/c"></head></html>',
        "/c": lambda request: Response(request.headers["Cookie"]),
    }
    assert fetch(serve(site(pages)).url + "/a").body == b"seen=1"


@pytest.mark.parametrize(
    ("response", "told"),
    [
        (Response("gone", 404), "HTTP 404"),
        (Response(b"", 204), "HTTP 204"),
        (Response("part", 206), "HTTP 206"),
        (Response(b"", 304), "HTTP 304"),
        (Response("Just a moment...", 403, {"cf-mitigated": "challenge"}), "bot challenge"),
        (Response("<html></html>", 202, {"x-amzn-waf-action": "challenge"}), "bot challenge"),
        (Response("<html></html>", 200, {"x-amzn-waf-action": "captcha"}), "bot challenge"),
        (Response(b"", 302, {"Location": "/card"}), "redirects more than 10 times"),
        (Response(b"", 302, {"Location": "file:///card.md"}), "no web address"),
        (Response(b"", 302, {"Location": "http://[broken"}), "not valid"),
        (Response(b"not gzip", 200, {"Content-Encoding": "gzip"}), "damaged"),
        (Response(b"half", 200, {"Content-Length": 900, "Connection": "close"}), "cut short"),
        (Response(b"", 200, {"Content-Length": 200 << 20}), "limit of 100 MB"),
    ],
)
def test_what_is_no_card_is_unreadable(serve, response, told):
    url = serve(site({"/card": response})).url + "/card"
    with pytest.raises(SourceUnreadable, match=told) as caught:
        fetch(url)
    assert caught.value.where == url


def test_the_limit_counts_decompressed_bytes(serve):
    url = serve(site({"/card": Response(gzip.compress(bytes(5 << 20)), 200, {"Content-Encoding": "gzip"})})).url
    with CardClient() as web:
        assert len(web.get(f"{url}/card", FetchOptions(max_bytes=5 << 20))[-1].body) == 5 << 20
        with pytest.raises(SourceUnreadable, match="limit of 1 MB"):
            web.get(f"{url}/card", FetchOptions(max_bytes=1 << 20))


@pytest.mark.parametrize("failure", [None, Response("busy", 503), Response("slow down", 429)])
def test_a_transient_failure_is_tried_again_and_a_lasting_one_three_times(serve, failure):
    replies = iter([failure, failure, Response(CARD)])
    server = serve(site({"/flaky": lambda request: next(replies), "/dead": lambda request: failure}))
    assert fetch(f"{server.url}/flaky").body == CARD
    with pytest.raises(SourceUnreadable):
        fetch(f"{server.url}/dead")
    assert paths(server).count("/dead") == 3


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_waited_for(serve, status):
    times = []

    def card(request):
        times.append(time.monotonic())
        return Response(CARD) if len(times) > 1 else Response(b"", status, {"Retry-After": "0.3"})

    assert fetch(serve(site({"/card": card})).url + "/card").body == CARD
    assert times[1] - times[0] >= 0.3


@pytest.mark.parametrize("headers", [{"Retry-After": "3600"}, {"RateLimit": '"api";r=0;t=3600'}])
def test_a_long_wait_fails_at_once_and_leaves_the_host_alone(serve, headers):
    server = serve(site({"/a": Response(b"", 429, headers), "/b": CARD}))
    with CardClient() as web:
        for path in ("/a", "/b"):
            with pytest.raises(SourceUnreadable, match=r"a wait of 3\d\d\d s"):
                web.get(server.url + path, FetchOptions())
    assert paths(server) == ["/a"]


@contextmanager
def dripping(start):
    """A server that begins its reply and then sends a byte now and then, for ever."""

    def drip():
        connection, _ = listener.accept()
        with connection, suppress(OSError):
            connection.sendall(start)
            while not done.wait(0.02):
                connection.sendall(b"x")

    done = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=drip, daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/card"
        done.set()


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"], ids=["head", "body"])
def test_the_deadline_covers_the_whole_call(monkeypatch, start):
    monkeypatch.setenv("DRIFTWATCH_FETCH_TIMEOUT", "0.3")
    with dripping(start) as url, CardClient() as web, pytest.raises(SourceUnreadable, match="timed out"):
        web.get(url, FetchOptions(robots=False))


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_silent_server_is_given_up_on_without_a_second_try(serve, interrupted):
    done, stopping = threading.Event(), threading.Event()
    server = serve(lambda request: (interrupted and stopping.set()) or done.wait(30) or None)
    with CardClient(stopping) as web, pytest.raises(SourceUnreadable, match="timed out"):
        web.get(server.url, FetchOptions(robots=False, silence=600 if interrupted else 0.3))
    done.set()
    assert len(server.requests) == 1


ROBOTS = "User-agent: *\nDisallow: /\n\nUser-agent: driftwatch\nDisallow: /models/\nAllow: /models/*.html$\n"


def test_robots_rules_are_obeyed_by_longest_match_and_after_a_redirect(serve):
    strict = serve(site({"/robots.txt": ROBOTS, "/models/a.html": CARD, "/models/a.pdf": CARD}))
    other = serve(site({"/card": Response(b"", 302, {"Location": f"{strict.url}/models/a.pdf"})}))
    assert fetch(f"{strict.url}/models/a.html").body == CARD
    for url in (f"{strict.url}/models/a.pdf", f"{other.url}/card"):
        with pytest.raises(SourceUnreadable, match=r"robots\.txt of .* forbids"):
            fetch(url)
    assert paths(strict) == ["/models/a.html"]


@pytest.mark.parametrize(("status", "allowed"), [(401, True), (403, True), (404, True), (429, False), (500, False)])
def test_a_missing_robots_file_allows_and_a_failing_one_forbids(serve, status, allowed):
    server = serve(site({"/robots.txt": Response("Disallow: /", status), "/card": CARD}))
    try:
        fetch(f"{server.url}/card")
    except SourceUnreadable as error:
        told = str(error)
    assert paths(server) == (["/card"] if allowed else [])
    assert allowed or "robots.txt" in told


def test_a_login_goes_to_its_own_origin_only_and_is_never_kept(serve):
    other = serve(site({"/card": CARD}))
    home = serve(site({"/card": Response(b"", 302, {"Location": f"{other.url}/card?X-Amz-Signature=signed-secret"})}))
    served = fetch(home.url.replace("//", "//ann:hunter2%2Fsecret@") + "/card?token=query-secret&lang=en")
    assert home.requests[-1].headers["Authorization"] == "Basic " + base64.b64encode(b"ann:hunter2/secret").decode()
    assert home.requests[-1].path == "/card?token=query-secret&lang=en"
    assert other.requests[-1].headers["Authorization"] is None
    assert served.source == f"{home.url}/card?token=REDACTED&lang=en"
    assert "secret" not in repr(served)
    assert "secret" not in redact("hunter2/secret query-secret")


@pytest.mark.parametrize("source", ["http://ann:sec/ret@127.0.0.1/card", "ftp://ann:secret@127.0.0.1/card", "http://"])
def test_a_source_that_is_no_url_is_refused_without_its_password(source):
    with pytest.raises(InputError) as caught:
        fetch(source)
    assert "sec" not in str(caught.value)


@given(st.text(st.characters(exclude_characters="/?#", exclude_categories=["Cs"]), max_size=20))
def test_no_password_changes_a_name(password):
    assert (
        name_of(f"https://ann:{password}@acme.example/@team/card?key=coder")
        == "https://acme.example/@team/card?key=coder"
    )


def test_tls_is_verified(serve, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    server = serve(site({"/card": CARD}))
    server.get_request = lambda: (context.wrap_socket((pair := server.socket.accept())[0], server_side=True), pair[1])
    url = server.url.replace("http", "https") + "/card"
    with pytest.raises(SourceUnreadable, match="certificate"):
        fetch(url)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    assert fetch(url).body == CARD
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("other.example").configure_cert(context)
    with pytest.raises(SourceUnreadable, match="mismatch"):
        fetch(url)


def test_a_clause_s_file_stays_in_the_workspace(tmp_path):
    (tmp_path / "work").mkdir()
    for name in ("outside.md", "work/card.md", "work/.env"):
        (tmp_path / name).write_bytes(CARD)
    assert fetch("card.md", tmp_path / "work").body == fetch((tmp_path / "outside.md").as_uri()).body == CARD
    for source in ("../outside.md", ".env", "x" * 300, (tmp_path / "outside.md").as_uri()):
        with pytest.raises(InputError):
            fetch(source, tmp_path / "work")
    with pytest.raises(SourceUnreadable, match="no such file"):
        fetch("gone.md", tmp_path / "work")
    with pytest.raises(InputError, match=r"write https://acme\.ai/card"):
        fetch("acme.ai/card")


def test_a_github_blob_is_fetched_raw_and_a_pointer_is_followed(serve, monkeypatch):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 3\n"
    pages = {"/raw/o/r/main/docs/CARD.md": CARD, "/raw/o/r/v1/r.pdf": pointer, "/media/o/r/v1/r.pdf": b"pdf"}
    server = serve(site(pages))
    monkeypatch.setenv("DRIFTWATCH_GITHUB_RAW", f"{server.url}/raw")
    monkeypatch.setenv("DRIFTWATCH_GITHUB_MEDIA", f"{server.url}/media")
    monkeypatch.delenv("GITHUB_TOKEN", raising=False)
    assert fetch("https://github.com/o/r/blob/main/docs/CARD.md?plain=1#L3").body == CARD
    assert fetch("https://github.com/o/r/blob/v1/r.pdf").body == b"pdf"


def test_threads_that_start_together_load_the_authorities_once(tmp_path):
    bundle = str(shutil.copy(certifi.where(), tmp_path))
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(trusting, [bundle] * 8))) == 1
