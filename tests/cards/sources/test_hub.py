import pytest

from driftwatch.base.errors import InputError
from driftwatch.cards.sources import card_client
from driftwatch.cards.sources.hub import HubFile, hub_file
from driftwatch.documents.source_file import SourceUnreadable
from tests.support.buyer import card
from tests.support.sites import Hub, fetch, site
from tests.support.tokens import Issuer
from tests.support.web import Response

RESULTS = ".eval_results/gpqa.yaml"


@pytest.fixture
def hub(serve, monkeypatch):
    hub = Hub()
    hub.commit("2026-01-05T10:00:00.000Z", {"README.md": "first"})
    hub.commit("2026-02-05T10:00:00.000Z", {"README.md": "second", RESULTS: "41.2", ".eval_results/notes.txt": ""})
    hub.overrides = {}
    hub.server = serve(lambda request: hub.overrides.get(request.path) or hub(request))
    monkeypatch.setenv("HF_ENDPOINT", hub.server.url)
    monkeypatch.delenv("HF_TOKEN", raising=False)
    monkeypatch.setattr(card_client, "PAUSES", (0, 0))
    return hub


def test_a_card_comes_with_its_commit_and_results(hub):
    served = fetch("hf:acme/coder")
    assert (served.body, served.revision, served.extras) == (b"second", "2" * 40, ((RESULTS, b"41.2"),))
    assert served.location == f"{hub.server.url}/acme/coder/resolve/main/README.md"


@pytest.mark.parametrize("revision", ["1" * 40, "refs/pr/1"])
def test_a_revision_can_be_named(hub, revision):
    served = fetch(f"hf:acme/coder@{revision}")
    assert (served.body, served.extras) == (b"first", ())


def test_results_that_change_under_the_same_readme_are_seen(hub):
    first = fetch("hf:acme/coder")
    hub.commit("2026-03-05T10:00:00.000Z", {RESULTS: "45.0"})
    second = fetch("hf:acme/coder", previous=first)
    assert (second.body, second.extras) == (b"second", ((RESULTS, b"45.0"),))
    assert first.etag in [request.headers["If-None-Match"] for request in hub.server.requests]


@pytest.mark.parametrize("status", [403, 500])
def test_results_that_cannot_be_listed_do_not_look_withdrawn(hub, status):
    first = fetch("hf:acme/coder")
    hub.overrides["/api/models/acme/coder/tree/main/.eval_results"] = Response("", status)
    with pytest.raises(SourceUnreadable, match=str(status)):
        fetch("hf:acme/coder", previous=first)


def test_a_mirror_without_the_api_still_serves_the_readme(hub):
    hub.overrides["/api/models/acme/coder/tree/main/.eval_results"] = Response("", 403)
    assert fetch("hf:acme/coder").body == b"second"


def test_a_command_gives_the_token(hub, buyer):
    hub.token, issuer = "hush-hush-1", Issuer(buyer.root)
    hub.commit("2026-03-05T10:00:00.000Z", {"README.md": card()})
    buyer.settings["tokens"] = {"huggingface": issuer.secret()}
    buyer.clause = {"id": "acme", "contract": {"vendor": "Acme AI"}, "headline": buyer.clause["headline"]}
    buyer.clause["headline"]["sources"] = ["hf:acme/coder"]
    assert (buyer("pin").code, buyer("status").code, issuer.runs) == (0, 0, 1)
    hub.token = "hush-hush-2"
    assert buyer("extract", "hf:acme/coder").code == 0
    buyer.settings["tokens"] = {"hugingface": "hush-hush"}
    refused = buyer("status")
    assert (refused.code, "Did you mean 'huggingface'?" in refused.err, "hush" in refused.err) == (2, True, False)


def test_the_token_opens_a_gated_card_and_never_leaves_the_hub(hub, serve, monkeypatch):
    hub.token = "hf_right_token"
    with pytest.raises(SourceUnreadable, match=r"gated.*HF_TOKEN"):
        fetch("hf:acme/coder")
    monkeypatch.setenv("HF_TOKEN", "hf_wrong_token")
    with pytest.raises(SourceUnreadable, match="does not accept HF_TOKEN"):
        fetch("hf:acme/coder")
    monkeypatch.setenv("HF_TOKEN", hub.token)
    assert fetch("hf:acme/coder").body == b"second"
    cdn = serve(site({"/blob": "large"}))
    hub.overrides["/acme/coder/resolve/main/README.md"] = Response("", 302, {"Location": f"{cdn.url}/blob"})
    assert fetch("hf:acme/coder").body == b"large"
    assert [request.headers["Authorization"] for request in cdn.requests] == [None]


@pytest.mark.parametrize(
    ("source", "told"), [("hf:acme/x", "no such repository"), ("hf:acme/coder@x", "no such revision")]
)
def test_the_hub_s_error_codes_are_explained(hub, source, told):
    with pytest.raises(SourceUnreadable, match=f"^{source}: .*{told}"):
        fetch(source)


@pytest.mark.parametrize("source", ["hf:", "hf:a/b/c", "hf:../x", "hf:a/b@..", "hf:a b/c"])
def test_a_malformed_name_is_bad_input(source):
    with pytest.raises(InputError, match="hf:owner/name"):
        hub_file(source)


@pytest.mark.parametrize(
    ("url", "file"),
    [
        ("https://huggingface.co/acme/coder", HubFile("acme/coder")),
        ("https://huggingface.co/acme/coder/blob/v2/eval%20notes.md", HubFile("acme/coder", "v2", "eval notes.md")),
        ("https://huggingface.co/blog/coder", None),
        ("https://huggingface.co.example/acme/coder/blob/main/README.md", None),
        ("https://huggingface.co/acme/coder/blob/main/../../../other/README.md", None),
    ],
)
def test_urls_on_the_hub_stand_for_its_files(url, file):
    assert hub_file(url) == file
