"""The guard as a pure function, and on connections to this test's own servers, which are all on loopback."""

import ipaddress
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftwatch.cards.claim import Card
from driftwatch.cards.sources.card_client import CardClient, FetchOptions
from driftwatch.cards.sources.fetched_page import FetchedPage, OutOfBounds
from driftwatch.cards.sources.source_routes import Target, fetch_target, follow_links
from driftwatch.net import connections
from driftwatch.net.addresses import NetworkZone, within_reach, zone_of
from tests.support.sites import fetch, paths, site
from tests.support.web import Response

PUBLIC_ONLY = within_reach(NetworkZone.PUBLIC)
ADDRESSES = {
    NetworkZone.PUBLIC: "93.184.216.34 2606:2800:220:1::1 ::ffff:93.184.216.34 64:ff9b::5db8:d822",
    NetworkZone.LOOPBACK: "127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::",
    NetworkZone.PRIVATE: "10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 fd12::1 fec0::1 ::ffff:10.0.0.1",
    NetworkZone.RESERVED: "169.254.169.254 0.0.0.0 :: fe80::1%eth0 224.0.0.1 255.255.255.255 "
    "fd00:ec2::254 168.63.129.16",
}


@pytest.mark.parametrize(("zone", "addresses"), ADDRESSES.items())
def test_zones(zone, addresses):
    assert {address: zone_of(address) for address in addresses.split()} == dict.fromkeys(addresses.split(), zone)


@given(st.ip_addresses(v=4).filter(lambda address: int(address) > 1), st.sampled_from(["::ffff:", "64:ff9b::", "::"]))
def test_an_ipv4_address_keeps_its_zone_inside_ipv6(address, prefix):
    assert zone_of(str(ipaddress.ip_address(f"{prefix}{address}"))) == zone_of(str(address))


def test_a_page_reaches_the_public_and_its_own_kind():
    assert {zone: within_reach(zone) for zone in NetworkZone} == {
        NetworkZone.PUBLIC: {NetworkZone.PUBLIC},
        NetworkZone.PRIVATE: {NetworkZone.PUBLIC, NetworkZone.PRIVATE},
        NetworkZone.LOOPBACK: {NetworkZone.PUBLIC, NetworkZone.LOOPBACK},
        NetworkZone.RESERVED: {NetworkZone.PUBLIC},
        NetworkZone.FILE: {NetworkZone.FILE},
    }


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1"])
@pytest.mark.parametrize("origin", [NetworkZone.PUBLIC, NetworkZone.PRIVATE])
def test_a_link_to_loopback_opens_no_connection_however_it_is_spelt(serve, host, origin):
    server, accepted = serve(site({"/notes": "secret"})), []
    server.verify_request = lambda *connection: accepted.append(connection) or True
    link = Target(f"http://{host}:{server.server_port}/notes", origin, trusted=False)
    with CardClient() as web, pytest.raises(OutOfBounds, match="loopback"):
        fetch_target(web, link, None)
    assert not accepted


def test_a_public_page_cannot_reach_a_mirror_of_the_hub_on_loopback(serve, monkeypatch):
    mirror = serve(site({}))
    monkeypatch.setenv("HF_ENDPOINT", mirror.url)
    with CardClient() as web, pytest.raises(OutOfBounds):
        fetch_target(web, Target(f"{mirror.url}/acme/inner/resolve/main/a.md", NetworkZone.PUBLIC, trusted=False), None)
    assert not mirror.requests


def test_a_connection_kept_alive_is_not_lent_to_a_link(serve):
    server = serve(site({"/notes": "secret"}))
    with CardClient() as web:
        assert web.get(f"{server.url}/notes", FetchOptions())[-1].zone is NetworkZone.LOOPBACK
        with pytest.raises(OutOfBounds):
            web.get(f"{server.url}/notes", FetchOptions(PUBLIC_ONLY))
    assert len(server.requests) == 2  # robots.txt, and the first call


def test_a_public_page_cannot_redirect_to_loopback(serve, monkeypatch):
    inner = serve(site({"/notes": "secret"}))
    outer = serve(site({"/card": Response("", 302, {"Location": f"{inner.url}/notes"})}))
    assert fetch(f"{outer.url}/card").body == b"secret"
    inner.requests.clear()
    outer.requests.clear()
    # The outer server now passes for a public one, until it has answered.
    monkeypatch.setattr(
        connections, "zone_of", lambda address: zone_of(address) if paths(outer) else NetworkZone.PUBLIC
    )
    with pytest.raises(OutOfBounds, match="loopback"):
        fetch(f"{outer.url}/card")
    assert not inner.requests


def test_the_address_that_was_judged_is_the_one_connected_to(serve, monkeypatch):
    server, lookups, resolve = serve(site({"/card": "card"})), [], socket.getaddrinfo

    def resolve_once(host, *args, **kwargs):
        lookups.append(host)
        return resolve("127.0.0.1", *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_once)
    with CardClient() as web:
        answer = web.get(f"http://localhost:{server.server_port}/card", FetchOptions(robots=False))[-1]
    assert (answer.zone, lookups) == (NetworkZone.LOOPBACK, ["localhost"])


def test_the_guard_holds_behind_a_proxy(serve, monkeypatch):
    target, proxy = serve(site({})), serve(site({"/card": "by proxy"}))
    monkeypatch.setenv("http_proxy", proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert fetch(f"{target.url}/card").body == b"by proxy"
    proxy.requests.clear()
    with CardClient() as web, pytest.raises(OutOfBounds):
        web.get(f"{target.url}/card", FetchOptions(PUBLIC_ONLY))
    assert not proxy.requests


@pytest.mark.parametrize("zone", [NetworkZone.PUBLIC, NetworkZone.LOOPBACK])
def test_a_web_page_cannot_link_to_a_file(tmp_path, zone):
    (tmp_path / "notes.md").write_text("secret")
    links = (str(tmp_path / "notes.md"), (tmp_path / "notes.md").as_uri(), "notes.md", "hf:acme/private")
    page = FetchedPage("https://acme.example/", "https://acme.example/", b"", zone=zone)
    targets, warnings = follow_links(page, Card(links=links), tmp_path)
    assert (targets, len(warnings)) == ([], 4)


def test_a_file_links_only_to_ordinary_files_in_the_workspace(tmp_path):
    root = tmp_path / "work"
    (root / "cards").mkdir(parents=True)
    for name in ("outside.md", "work/.env", "work/cards/eval notes.md"):
        (tmp_path / name).write_text("text")
    (root / "cards/link.md").symlink_to(tmp_path / "outside.md")
    refused = (f"{tmp_path}/outside.md", f"{root}/.env", f"{root}/cards/link.md", "https://acme.example/notes")
    page = FetchedPage("cards/card.md", f"{root}/cards/card.md", b"", zone=NetworkZone.FILE)
    targets, warnings = follow_links(page, Card(links=(*refused, f"{root}/cards/eval notes.md")), root)
    assert ([target.source for target in targets], len(warnings)) == (["cards/eval notes.md"], 4)
