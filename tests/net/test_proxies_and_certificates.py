"""Every kind of outgoing connection, through a proxy and under a private certificate authority."""

import select
import socket
import socketserver
import ssl
import threading

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from driftwatch.base.files import sha256
from driftwatch.net.certificates import CA_VARIABLES
from tests.support.buyer import card
from tests.support.mail import Mailbox
from tests.support.web import Response

LOGIN = "Proxy-Authorization: Basic bWU6cEBzcw=="
KINDS = ("webhook", "slack", "teams", "pagerduty", "apprise", "heartbeat", "test set")


class Tunnels(socketserver.StreamRequestHandler):
    """Tunnels for me:p@ss, to loopback alone."""

    rbufsize = 0

    def handle(self):
        head = [line.decode().strip() for line in iter(self.rfile.readline, b"\r\n")]
        port = int(head[0].split()[1].rpartition(":")[2])
        if LOGIN.lower() not in map(str.lower, head):
            self.wfile.write(b"HTTP/1.1 407 No\r\n\r\n")
            return
        self.server.ports.add(port)
        with socket.create_connection(("127.0.0.1", port)) as far:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {far: self.connection, self.connection: far}
            while ready := select.select(list(other), [], [], 30)[0]:
                if not (data := ready[0].recv(65536)):
                    return
                other[ready[0]].sendall(data)


@pytest.fixture
def proxy():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnels) as server:
        server.daemon_threads, server.ports, server.handle_error = True, set(), lambda *given: None
        server.url = f"http://me:p%40ss@127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def private(buyer, serve, tmp_path, monkeypatch, no_proxies):
    """A buyer whose card, endpoint, test set, channels and heartbeat all have certificates of its own authority."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    for name in CA_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DRIFTWATCH_CACHE", str(tmp_path / ".cache"))
    buyer.write_suite("code", 5)
    items = (tmp_path / "suites/code.jsonl").read_bytes()

    def secure(respond):
        server = serve(respond)
        accept = server.get_request
        server.get_request = lambda: (lambda sock, peer: (context.wrap_socket(sock, server_side=True), peer))(*accept())
        server.url = server.url.replace("http", "https")
        return server

    servers = {kind: secure(buyer.vendor.respond) for kind in ("card", "endpoint")}
    servers |= {kind: secure(lambda request: Response(items)) for kind in KINDS}
    box = Mailbox(tls_context=context, require_starttls=True, authenticator=lambda *given: AuthResult(success=True))
    del buyer.clause["private"]
    buyer.clause["headline"]["sources"] = [f"{servers['card'].url}/card"]
    buyer.write_protocol("code", {"source": f"{servers['test set'].url}/code.jsonl", "sha256": sha256(items)})
    buyer.settings["endpoints"]["acme"]["base_url"] = f"{servers['endpoint'].url}/v1"
    buyer.settings["heartbeat"] = servers["heartbeat"].url
    channels = {kind: {"type": kind, "url": servers[kind].url} for kind in KINDS[:5]}
    channels["pagerduty"]["routing_key"] = "R" * 32
    channels["apprise"]["url"] = servers["apprise"].url.replace("https", "jsons")
    buyer.smtp = {"host": "127.0.0.1", "port": box.port, "user": "dw", "password": "correct horse"}
    buyer.settings["alerts"] = channels | {"email": buyer.settings["alerts"]["buyers"] | {"smtp": buyer.smtp}}
    buyer.servers, buyer.box = servers, box
    yield buyer
    box.stop()


def reached_in_a_week_with_news(buyer):
    pin = buyer("pin")
    assert pin.code in (0, 1), pin.err
    buyer.pages["/card"] = card("80.0")
    assert (buyer.look()[0], buyer.last.err) == (1, "")
    return all(server.requests for server in buyer.servers.values()) and len(buyer.box.messages) == 1


@pytest.mark.slow
@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_one_variable_serves_every_connection_and_all_go_through_the_proxy(private, proxy, monkeypatch, variable):
    monkeypatch.setenv(variable, str(private.root / "ca.pem"))
    monkeypatch.setenv("HTTPS_PROXY", proxy.url)
    private.smtp["proxy"] = proxy.url
    assert reached_in_a_week_with_news(private)
    assert proxy.ports == {private.box.port, *(server.server_port for server in private.servers.values())}


@pytest.mark.slow
def test_no_proxy(private, proxy, monkeypatch):
    variables = {"SSL_CERT_FILE": str(private.root / "ca.pem"), "https_proxy": proxy.url, "NO_PROXY": "127.0.0.1"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert (reached_in_a_week_with_news(private), proxy.ports) == (True, set())


@pytest.mark.slow
def test_nothing_is_sent_to_an_unknown_authority(private):
    assert [private(*command).code for command in (["doctor"], ["alerts", "test"])] == [3, 3]
    private("check")
    assert not any(server.requests for server in private.servers.values())
    assert private.box.messages == []


def test_a_wrong_proxy_or_bundle_is_named(private, proxy, monkeypatch):
    private.smtp["proxy"] = proxy.url.replace("p%40ss", "wrong-password")
    monkeypatch.setenv("HTTPS_PROXY", private.smtp["proxy"])
    result = private("alerts", "test", "email", "slack")
    assert (result.code, "wrong-password" in result.out + result.err) == (3, False)
    assert ("proxy refused the tunnel (HTTP 407)" in result.out, "through the proxy" in result.out) == (True, True)
    monkeypatch.setenv("SSL_CERT_FILE", str(private.root / "driftwatch.yaml"))
    result = private("alerts", "test", "slack")
    assert (result.code, "SSL_CERT_FILE" in result.out) == (2, True)
