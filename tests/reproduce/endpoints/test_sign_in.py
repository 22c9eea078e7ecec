"""Secrets that a command prints, against servers whose tokens expire."""

import json
import sys
import threading

import pytest

from driftwatch.spec import secret
from driftwatch.spec.workspace import Workspace
from tests.support.formats import Speech, spoken
from tests.support.running import all_that_is_stored, doubling, error
from tests.support.tokens import Issuer

VERTEX = "/v1/projects/p/locations/us-east5"


@pytest.fixture
def issuer(desk):
    return Issuer(desk.root)


def expiring(respond, *, uses, header="Authorization", status=401):
    """Accepts each value of the header so many times, and repeats it in its refusal."""
    seen, lock = {}, threading.Lock()

    def guarded(request):
        token = request.headers[header]
        with lock:
            seen[token] = seen.get(token, 0) + 1
            is_good = token and seen[token] <= uses
        return respond(request) if is_good else error(status, f"{token} has expired")

    return guarded


@pytest.mark.parametrize(
    ("api", "path", "keys", "form"),
    [
        ("gemini", VERTEX, {}, "hush-hush-NUMBER"),
        ("gemini", "", {}, "ya29.hush-NUMBER"),
        ("anthropic", VERTEX, {}, "ya29.hush-NUMBER"),
        ("openai-chat", "", {"api_version": "2024-10-21"}, "eyJhush.eyJhush.NUMBER"),
    ],
)
def test_a_token_that_expires_during_a_run_costs_no_item(desk, serve, issuer, api, path, keys, form):
    server = serve(expiring(lambda request: spoken(api, Speech("yes"), request), uses=20))
    desk.endpoint(server, api=api, base_url=server.url + path, api_key=issuer.secret(form), retries=0, **keys)
    run = desk.protocol([{"input": str(n), "expected": "yes"} for n in range(50)]).run()
    assert (run["score"], run["counts"]["system_errors"], issuer.runs) == (100, 0, 3)
    assert not any(r.headers[name] for r in server.requests for name in ("api-key", "x-goog-api-key", "x-api-key"))
    assert b"hush" not in all_that_is_stored(desk.root) + (desk.result.out + desk.result.err).encode()


@pytest.mark.slow
def test_the_three_aws_credentials_come_from_one_run(desk, serve, issuer):
    printed = json.dumps({"AccessKeyId": "AKID-NUMBER", "SecretAccessKey": "hush-NUMBER", "SessionToken": "t-NUMBER"})
    fields = dict(zip(("access_key_id", "secret_access_key", "session_token"), json.loads(printed), strict=True))
    aws = {key: issuer.secret(printed, field=field) for key, field in fields.items()} | {"region": "us-east-1"}
    guard = {"uses": 10, "header": "x-amz-security-token", "status": 403}
    server = serve(expiring(lambda request: spoken("bedrock", Speech("yes"), request), **guard))
    desk.endpoint(server, api="bedrock", aws=aws).protocol([{"input": str(n), "expected": "yes"} for n in range(15)])
    assert (desk.run()["score"], issuer.runs) == (100, 2)
    pairs = {(r.headers["Authorization"].split("=")[1][:6], r.headers["x-amz-security-token"]) for r in server.requests}
    assert pairs == {("AKID-1", "t-1"), ("AKID-2", "t-2")}


@pytest.mark.slow
@pytest.mark.parametrize("form", ["hush-hush-NUMBER", "hush-hush"])
def test_a_token_that_is_never_accepted_ends_the_run(desk, serve, issuer, form):
    server = serve(expiring(doubling, uses=0, header="X-Token"))
    desk.endpoint(server, headers={"X-Token": issuer.secret(form)}).protocol(200)
    assert (desk.run(code=3)["failure"]["kind"], issuer.runs <= 3, len(server.requests) <= 24) == ("auth", True, True)
    assert b"hush" not in all_that_is_stored(desk.root) + (desk.result.out + desk.result.err).encode()


def test_a_command_that_fails_once_during_a_run_is_tried_again(desk, serve, issuer):
    desk.endpoint(serve(expiring(doubling, uses=10)), api_key=issuer.secret(failing=[2])).protocol(15)
    assert (desk.run()["score"], issuer.runs) == (100, 3)


def test_a_command_that_breaks_during_a_run_is_our_fault(desk, serve, issuer):
    desk.endpoint(serve(expiring(doubling, uses=10)), api_key=issuer.secret(failing=[2, 3, 4])).protocol(15)
    assert ("endpoints.e.api_key: its command" in desk.run(code=2), issuer.runs) == (True, 4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("written", "told"),
    [
        ({"command": "no-such-program --token hush-hush"}, "there is no program 'no-such-program'"),
        ("print('hush-hush'); exit('hush-hush')", "ended with code 1"),
        ("pass", "printed nothing"),
        ("print('hush-hush'); print('hush')", "printed 2 lines"),
        ("while True: print('hush-hush')", "printed more than 65,536 bytes"),
        ("input()", "ended with code 1"),
        ({"command": [sys.executable, "-c", "import time; time.sleep(99)"], "timeout": 0.2}, "within 0.2 s"),
        ({"command": "echo hush-hush", "field": "token"}, "no JSON object with text under 'token'"),
        ({"command": ""}, "api_key.command: is empty"),
        ({"comand": "echo hush-hush"}, "Did you mean 'command'?"),
    ],
)
def test_a_command_that_fails_is_named_and_nothing_is_sent(desk, serve, issuer, written, told):
    written = {"command": [sys.executable, "-c", written]} if isinstance(written, str) else written
    desk.endpoint(server := serve(doubling), api_key=written).protocol(3)
    assert told in desk.run(code=2)
    assert ("hush" in desk.result.out + desk.result.err, server.requests) == (False, [])


def test_no_shell_reads_the_command(desk, serve):
    desk.endpoint(server := serve(doubling), api_key={"command": "echo $HOME;id >x"}).protocol(1).run()
    assert server.requests[0].headers["Authorization"] == "Bearer $HOME;id >x"


def test_it_runs_in_the_workspace_and_again_when_its_output_is_old(desk, serve, issuer, monkeypatch):
    desk.endpoint(serve(doubling), api_key=issuer.secret(failing=[3, 4, 5]))
    key = Workspace.open(desk.root).endpoint("e").api_key
    values = []
    for now in (0, 299, 301, 700):
        monkeypatch.setattr(secret, "monotonic", lambda now=now: now)
        values.append(secret.reveal(key, "here")[-1])
    assert (values, issuer.runs) == (["1", "1", "2", "2"], 5)


@pytest.mark.slow
def test_only_commands_that_make_requests_run_it(buyer, issuer):
    buyer.settings["endpoints"]["acme"]["api_key"] = issuer.secret()
    assert (buyer("pin").code, issuer.runs) == (0, 1)
    dry = ("run", "code", "--endpoint", "acme", "--dry-run")
    for command in (["status"], ["report", "-o", "r.html"], ["check", "--dry-run"], ["check", "--cards-only"], dry):
        assert (command, buyer(*command).code, issuer.runs) == (command, 0, 1)


def test_a_failing_command_is_not_held_against_the_vendor(pinned, issuer):
    pinned.settings["endpoints"]["acme"]["api_key"] = issuer.secret(failing=[1, 2, 3])
    code, findings = pinned.look()
    assert (code, pinned.paid, issuer.runs) == (2, 0, 3)
    assert findings.keys() <= {"evidence_incomplete", "watch_stopped"}


@pytest.mark.parametrize("file", ["clause", "protocol"])
def test_a_clause_or_a_protocol_cannot_name_a_command(buyer, issuer, file):
    if file == "clause":
        buyer.clause["headline"]["sources"] = [issuer.secret()]
    else:
        buyer.write_protocol("code", {"source": issuer.secret()})
    assert (buyer("pin").code, issuer.runs) == (2, 0)
