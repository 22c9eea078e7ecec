import json
import zipfile

import pytest

from driftwatch.packs.archive import manifest_of
from tests.support.buyer import Buyer
from tests.support.cli import driftwatch
from tests.support.mail import Mailbox
from tests.support.stores import shrink
from tests.support.web import Response, Server

PRIVATE_NOTE = "the-buyer-alone-may-know"


def keep_secrets(buyer):
    """Every private thing holds the same mark, so that one search finds any of them."""
    rows = (
        {"id": f"{PRIVATE_NOTE}-id-{n}", "input": f"{PRIVATE_NOTE} {n}", "expected": f"{PRIVATE_NOTE}-answer"}
        | {"slice": f"{PRIVATE_NOTE}-slice"}
        for n in range(20)
    )
    buyer.write("suites/tickets.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    buyer.write_protocol("tickets", prompt={"system": f"{PRIVATE_NOTE}-prompt"})
    buyer.clause["private"][0]["gates"] = {"slices": {f"{PRIVATE_NOTE}-slice": 80}}
    buyer.clause["headline"]["sources"] = [f"{buyer.vendor.url}/card?token={PRIVATE_NOTE}-token"]
    buyer.settings["endpoints"]["acme"]["api_key"] = f"{PRIVATE_NOTE}-key"
    buyer.settings["alerts"] = {}

    def answer(question):
        if question.startswith(PRIVATE_NOTE):
            text = "answer" if int(question.split()[1]) < buyer.right["tickets"] else "reply"
            return Response({"choices": [{"message": {"content": f"{PRIVATE_NOTE}-{text}"}, "finish_reason": "stop"}]})
        return None

    buyer.api = answer


@pytest.fixture(scope="session")
def packed(tmp_path_factory):
    """A buyer with a divergence and a private regression, whose pack is acme.zip."""
    mailbox = Mailbox()
    buyer = shrink(Buyer(tmp_path_factory.mktemp("buyer"), Server, mailbox))
    keep_secrets(buyer)
    page = f"/card?token={PRIVATE_NOTE}-token"
    buyer.pages[page] = buyer.pages["/card"]
    assert buyer("pin", "--reason", PRIVATE_NOTE).code == 0
    buyer.drift()
    buyer.pages[page], buyer.right["tickets"] = buyer.pages["/card"], 10
    assert {"headline_divergence", "private_regression/tickets"} <= set(buyer.look()[1])
    assert buyer("pack", "acme", "--json").json_as("pack")["warnings"] == []
    buyer.mark = PRIVATE_NOTE
    yield buyer
    for server in (buyer.vendor, buyer.hook, mailbox):
        server.stop()


@pytest.fixture
def files(packed):
    with zipfile.ZipFile(packed.root / "acme.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def verify(tmp_path):
    """Zips the files and verifies them in an empty folder. A forger has listed their new hashes too."""

    def run(files, *arguments, forged=False):
        if forged:
            files = files | {"SHA256SUMS": manifest_of({n: body for n, body in files.items() if n != "SHA256SUMS"})}
        with zipfile.ZipFile(tmp_path / "pack.zip", "w") as archive:
            for name, body in files.items():
                archive.writestr(name, body)
        result = driftwatch(tmp_path, "verify", "pack.zip", *arguments, "--json")
        found = result.json_as("verify")
        assert result.code == (1 if found["problems"] else 3 if found["differences"] else 0)
        assert (found["ok"], found["confirmed"]) == (result.code != 1, result.code == 0)
        return found

    return run
