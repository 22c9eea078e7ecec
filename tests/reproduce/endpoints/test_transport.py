"""Connections: deadlines, sizes, redirects, proxies, certificates and keys."""

import gzip
import json
import socket
import ssl
import threading
import time
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from types import SimpleNamespace

import pytest
import trustme

from tests.support.running import all_that_is_stored, chat, doubling, error
from tests.support.web import Response, Server

REPLY = json.dumps(chat("0").body).encode()


@pytest.fixture
def raw_server():
    """A server that reads a request's head, and leaves the socket to `talk(handler, head)`."""
    servers = []

    def start(talk):
        class Handler(StreamRequestHandler):
            def handle(self):
                head = b"".join(iter(self.rfile.readline, b"\r\n")).decode()
                self.rfile.read(int(head.lower().partition("content-length:")[2].partition("\r")[0] or 0))
                with suppress(OSError):
                    talk(self, head)

        servers.append(server := ThreadingTCPServer(("127.0.0.1", 0), Handler))
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return SimpleNamespace(url=f"http://127.0.0.1:{server.server_address[1]}")

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def tls_server(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    class TlsServer(Server):
        def get_request(self):
            connection, address = super().get_request()
            return context.wrap_socket(connection, server_side=True), address

    server = TlsServer(doubling)
    server.url = server.url.replace("http:", "https:")
    yield server
    server.stop()


@pytest.mark.slow
def test_http_1_0_with_no_length(desk, raw_server):
    server = raw_server(lambda handler, head: handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + REPLY))
    run = desk.endpoint(server, retries=0).protocol(1).run("--trials", 20)
    assert (run["score"], run["served_models"], run["cost"]) == (100, {}, None)


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n" + REPLY])
def test_a_server_that_trickles_meets_the_deadline(desk, raw_server, start):
    def trickle(handler, head):
        handler.wfile.write(start)
        for _ in range(1200):
            time.sleep(0.05)
            handler.wfile.write(b" ")

    run = desk.endpoint(raw_server(trickle), timeout=0.3, retries=0).protocol(1).run(code=3)
    assert run["errors"] == {"timed out after 0.3 s": 1}
    assert desk.attempt()["executions"][0]["latency"] < 30


def test_a_reply_cut_short_is_retried(desk, raw_server):
    cuts = [10, 0]

    def talk(handler, head):
        handler.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n" % len(REPLY) + REPLY[cuts.pop(0) :])

    run = desk.endpoint(raw_server(talk)).protocol(1).run()
    assert (run["score"], run["requests"]) == (100, 2)


@pytest.mark.parametrize(("padding", "code"), [(300_000, 0), (40_000_000, 3)])
def test_a_compressed_reply_is_read_up_to_the_limit(desk, serve, padding, code):
    response = Response(gzip.compress(b" " * padding + REPLY, 1), headers={"Content-Encoding": "gzip"})
    run = desk.endpoint(serve(lambda request: response)).protocol(1).run(code=code)
    assert run["errors"] == ({"the reply is larger than the limit of 8 MB": 1} if code else {})


def test_a_redirect_is_not_followed(desk, serve):
    elsewhere = serve(doubling)
    server = serve(lambda request: Response(status=307, headers={"Location": elsewhere.url}))
    assert "redirects are not followed" in desk.endpoint(server).protocol(3).run(code=3)["failure"]["message"]
    assert not elsewhere.requests


def test_the_proxy_variables_are_followed(desk, serve, monkeypatch):
    server, proxy = serve(doubling), serve(doubling)
    monkeypatch.setenv("HTTP_PROXY", proxy.url.replace("//", "//ann:pw@"))
    desk.endpoint(server).protocol(1).run()
    assert (proxy.requests[0].path, server.requests) == (f"{server.url}/v1/chat/completions", [])
    assert proxy.requests[0].headers["Proxy-Authorization"] == "Basic YW5uOnB3"
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    desk.run()
    assert (len(proxy.requests), len(server.requests)) == (1, 1)


def test_a_certificate_must_be_trusted(desk, tls_server, monkeypatch):
    run = desk.endpoint(tls_server, concurrency=1).protocol(5).run(code=3)
    assert ("certificate" in run["failure"]["message"], run["requests"]) == (True, 1)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(desk.root / "ca.pem"))
    assert desk.run()["score"] == 100
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(desk.root / "absent.pem"))
    assert "REQUESTS_CA_BUNDLE" in desk.run(code=2)


def test_https_tunnels_through_the_proxy(desk, tls_server, raw_server, monkeypatch):
    heads = []

    def relay(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)

    def tunnel(handler, head):
        heads.append(head)
        with socket.create_connection(tls_server.server_address) as far:
            handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
            threading.Thread(target=relay, args=(far, handler.connection), daemon=True).start()
            relay(handler.connection, far)

    monkeypatch.setenv("HTTPS_PROXY", raw_server(tunnel).url)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(desk.root / "ca.pem"))
    assert desk.endpoint(tls_server, concurrency=1, api_key="sk-tunnelled").protocol(3).run()["score"] == 100
    assert [head.split()[0] for head in heads] == ["CONNECT"]
    assert "sk-tunnelled" not in heads[0]


@pytest.mark.parametrize("status", [200, 401, 500])
def test_keys_reach_no_store_or_output_even_when_echoed(desk, serve, monkeypatch, status):
    def echo(request):
        told = f"{request.headers['Authorization']} {request.headers['X-Team']} {request.json['user']} {request.path}"
        response = chat(told, model=told, id=told) if status == 200 else error(status, told)
        return Response(json.dumps(response.body).replace("/", r"\/"), status, {"x-request-id": told})

    for name in ("KEY", "TEAM", "USER_TAG", "SIGNED"):
        monkeypatch.setenv(name, f"{name}/hush-hush" if name == "KEY" else f"{name}-hush-hush")
    server = serve(echo)
    keys = {"api_key": "${KEY}", "headers": {"X-Team": "${TEAM}"}, "extra_body": {"user": "${USER_TAG}"}}
    desk.endpoint(server, base_url=server.url + "?token=${SIGNED}", retries=1, **keys).protocol(2)
    desk.run(code=0 if status == 200 else 3)
    assert server.requests[0].headers["Authorization"] == "Bearer KEY/hush-hush"
    assert "hush" not in desk.result.out + desk.result.err
    assert "[redacted]" in desk.cli("show", "last", "--raw").out
    assert b"hush" not in all_that_is_stored(desk.root)


def test_a_bad_key_value_is_named_but_not_shown(desk, serve, monkeypatch):
    desk.endpoint(server := serve(doubling), api_key="${ACME_KEY}").protocol(1)
    assert "endpoints.e.api_key: the environment variable ACME_KEY is not set" in desk.run(code=2)
    monkeypatch.setenv("ACME_KEY", "sk-one\nsk-two")
    assert "line break" in desk.run(code=2)
    assert ("sk-" in desk.result.err, server.requests) == (False, [])


@pytest.mark.slow
def test_an_ordinary_word_among_the_settings_does_not_change_a_grade(desk, serve, monkeypatch):
    monkeypatch.setenv("STAGE", "production")
    server = serve(lambda request: chat("anything in production"))
    desk.endpoint(server, api_key="anything", headers={"X-Stage": "${STAGE}"})
    assert desk.protocol([{"input": "?", "expected": "anything in production"}]).run()["score"] == 100


def test_a_commands_own_keys_are_masked(desk, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "sk-hush-1234")
    desk.endpoint(api="command", command=["sh", "-c", "echo $SHOP_API_KEY; echo $SHOP_API_KEY >&2; exit 1"], retries=0)
    assert desk.protocol(1).run(code=3)["errors"] == {"the command ended with code 1: [redacted]": 1}
    assert b"hush" not in all_that_is_stored(desk.root)
