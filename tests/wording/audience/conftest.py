import pytest

from tests.support.mail import Mailbox
from tests.support.planted import Planted
from tests.support.web import Server


def _pinned(root, serve, mailbox):
    buyer = Planted(root, serve, mailbox)
    assert buyer.look("pin", "--reason", "hushreason") == (0, {}), buyer.last.err
    return buyer


@pytest.fixture
def planted(tmp_path, serve, mailbox):
    return _pinned(tmp_path, serve, mailbox)


@pytest.fixture(scope="session")
def drifted(tmp_path_factory):
    """After a check that found a changed card, a fall and two failed gates. `alerts` is what the channels got."""
    servers, mailbox = [], Mailbox()

    def serve(respond, port=0):
        servers.append(Server(respond, port))
        return servers[-1]

    buyer = _pinned(tmp_path_factory.mktemp("planted"), serve, mailbox)
    buyer.settings["alerts"]["own"] = buyer.settings["alerts"]["email"] | {
        "audience": "buyer",
        "to": ["me@example.com"],
    }
    buyer.drift()
    assert buyer.look()[0] == 1
    buyer.alerts = buyer.sent()
    mails = {mail["To"]: mail for mail in buyer.alerts["email"]}
    buyer.alerts["email"], buyer.own_mail = [mails["procurement@example.com"]], mails["me@example.com"]
    assert buyer("ack", "acme/headline_changed", "--reason", "hushreason", "--by", "hushname").code == 0
    yield buyer
    for server in (*servers, mailbox):
        server.stop()
