"""Logging in to mail servers, and the channels' secrets that a command prints."""

import base64
import hmac

import pytest
from aiosmtpd.smtp import AuthResult
from standardwebhooks import Webhook

from tests.support.mail import Mailbox
from tests.support.running import all_that_is_stored
from tests.support.tokens import Issuer
from tests.support.web import Response

NO_PASSWORDS = "550 5.7.30 Basic authentication is not supported for Client Submission"


class OAuthMailbox(Mailbox):
    """Takes the token `good`. It refuses another as Gmail does, with a challenge first."""

    good = None

    async def auth_XOAUTH2(self, server, arguments):  # noqa: N802
        given = base64.b64decode(arguments[1]) if arguments[1:] else await server.challenge_auth("")
        if given == f"user=jürgen@example.com\x01auth=Bearer {self.good}\x01\x01".encode():
            return AuthResult(success=True)
        await server.challenge_auth('{"status": "401"}')
        return AuthResult(success=False, handled=False, message=f"535 5.7.8 No: {base64.b64encode(given).decode()}")


class CramMailbox(Mailbox):
    async def auth_CRAM__MD5(self, server, arguments):  # noqa: N802
        right = "jürgen " + hmac.digest("fünf €uro".encode(), b"<1@here>", "md5").hex()
        return AuthResult(success=await server.challenge_auth("<1@here>") == right.encode(), handled=False)


@pytest.fixture
def mail_at(news):
    """`mail_at(kind, smtp, **options)` starts a server that wants a login, and points the channel at it."""
    boxes = []

    def start(kind, smtp, **options):
        boxes.append(box := kind(auth_required=True, auth_require_tls=False, **options))
        news.settings["alerts"]["buyers"]["smtp"] |= {"port": box.port, **smtp}
        return box

    yield start
    for box in boxes:
        box.stop()


pytestmark = pytest.mark.filterwarnings("ignore:Requiring AUTH while not requiring TLS")


@pytest.mark.parametrize("mechanism", ["PLAIN", "LOGIN", "CRAM-MD5"])
def test_a_login_beyond_ascii(news, mail_at, mechanism):
    def check(*given):
        return AuthResult(success=tuple(given[-1]) == ("jürgen".encode(), "fünf €uro".encode()), handled=False)

    others = {"PLAIN", "LOGIN", "CRAM-MD5"} - {mechanism}
    login = {"user": "jürgen", "password": "fünf €uro"}
    box = mail_at(CramMailbox, login, authenticator=check, auth_exclude_mechanism=others)
    assert (news.look()[0], len(box.messages)) == (1, 1)


@pytest.mark.parametrize("padding", [0, 600])
def test_xoauth2_with_a_token_that_has_expired(news, mail_at, padding):
    issuer = Issuer(news.root)
    box = mail_at(OAuthMailbox, {"user": "jürgen@example.com", "token": issuer.secret("x" * padding + "hush-NUMBER")})
    box.good = "x" * padding + "hush-2"
    assert (news.look()[0], len(box.messages), issuer.runs) == (1, 1, 2)


def test_a_token_that_is_refused_stays_secret(news, mail_at):
    mail_at(OAuthMailbox, {"user": "jürgen@example.com", "token": "hush-hush"})
    assert (news.look()[0], "535 5.7.8 No: [redacted]" in news.last.err) == (3, True)


@pytest.mark.slow
@pytest.mark.parametrize("stage", ["login", "recipient", "only XOAUTH2"])
def test_a_server_that_takes_no_password_names_the_fix(news, mail_at, stage):
    result = AuthResult(success=stage != "login", handled=False, message=NO_PASSWORDS if stage == "login" else None)
    options = {"auth_exclude_mechanism": ["PLAIN", "LOGIN"] * (stage == "only XOAUTH2")}
    box = mail_at(OAuthMailbox, {"user": "dw", "password": "hush-hush"}, authenticator=lambda *_: result, **options)
    box.refuse = {"procurement@example.com": NO_PASSWORDS}
    assert (news.look()[0], news.last.err.count("in place of 'password'")) == (3, 1)
    assert "XOAUTH2" in news.last.err


def test_every_secret_of_a_channel_can_come_from_a_command(news, receiver, mail_at):
    issuer, server, logins = Issuer(news.root), receiver(), []
    url, key = issuer.secret(f"{server.url}/hush-hush"), issuer.secret("hushhush" * 4)
    mail_at(
        Mailbox,
        {"user": "dw", "password": key},
        authenticator=lambda *given: logins.append(given[-1].password) or AuthResult(success=True),
    )
    news.settings["heartbeat"] = issuer.secret(f"{server.url}/hush-ping") | {"fail": False}
    news.settings["alerts"] |= {
        "ops": {"type": "webhook", "url": url, "secret": key},
        "slack": {"type": "slack", "url": url},
        "teams": {"type": "teams", "url": url},
        "pager": {"type": "pagerduty", "url": url, "routing_key": key, "min_severity": "info"},
        "chat": {"type": "apprise", "url": issuer.secret(f"{server.url.replace('http', 'json')}/hush-hush")},
    }
    for command in (["status"], ["alerts", "list"], ["check", "--dry-run"], ["report", "-o", "r.html"], ["schedule"]):
        assert (command, news(*command).code, issuer.runs) == (command, 0, 0)
    assert (news.look()[0], news.last.err, issuer.runs, logins) == (1, "", 4, [b"hushhush" * 4])
    assert [request.path for request in server.requests] == ["/hush-ping/start", *["/hush-hush"] * 5, "/hush-ping"]
    (signed,) = (request for request in server.requests if request.headers["webhook-id"])
    assert Webhook("hushhush" * 4).verify(signed.body, dict(signed.headers))["type"] == "driftwatch.findings"
    assert b"hush" not in all_that_is_stored(news.root)


def test_a_url_that_has_expired_is_renewed(news):
    issuer = Issuer(news.root)
    news.settings["alerts"]["ops"]["url"] = issuer.secret(f"{news.hook.url}/?sig=NUMBER")
    news.hook.respond = lambda request: Response("", 200 if request.path == "/?sig=2" else 401)
    assert (news.look()[0], len(news.hook.requests)) == (1, 2)


def test_a_channel_whose_command_fails_is_still_owed_its_alert(news, monkeypatch):
    news.settings["alerts"]["ops"]["url"] = Issuer(news.root).secret(news.hook.url, failing=[1, 2, 3])
    assert (news.look()[0], len(news.mailbox.messages), "alerts.ops.url: its command" in news.last.err) == (2, 1, True)
    assert (news.look()[0], news.news) == (1, [{"headline_changed": "opened"}])
