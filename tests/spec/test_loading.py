"""Files as people write them, and errors that name the file, line, field and fix."""

import codecs
import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftwatch.base.errors import InputError
from driftwatch.spec.fields import read_date
from driftwatch.spec.paths import confined
from driftwatch.spec.workspace import Workspace
from driftwatch.spec.yamlfile import parse_yaml

CLAUSE = """\
id: acme
contract:
  vendor: Café AI
  reference: "7.20"
  renews: 2027-03-31
endpoint: acme
headline:
  sources: [https://acme.example/card?v=1]
  model: Acme Coder
  benchmark: HumanEval
  cited: 84.5
  better: higher
pinned: {protocol: humaneval-greedy, at_least: 84}
private:
  - {protocol: tickets}
"""


@pytest.fixture
def load(tmp_path):
    def clause(text):
        (tmp_path / "clauses").mkdir(exist_ok=True)
        (tmp_path / "clauses/acme.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return Workspace.open(tmp_path, optional=True).clause("acme")

    return clause


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + CLAUSE.replace("\n", "\r\n").encode(),
        CLAUSE.encode("utf-16"),
        CLAUSE.encode("cp1252"),
        f"---\n{CLAUSE}\n---\n",
        f"```yaml\n{CLAUSE}```\n",
        CLAUSE.replace("\n", "\r"),
        CLAUSE.replace("  ", "\xa0\xa0").replace(": ", ":\xa0"),
        CLAUSE.replace("  vendor", "\xa0 vendor"),
        CLAUSE.replace("\n  ", "\n\xa0\xa0"),
        CLAUSE.replace("contract:", "Contract:").replace("vendor:", "VENDOR:").replace("at_least", "at-least"),
        CLAUSE.replace('"7.20"', "7.20").replace("higher", "Higher"),
        CLAUSE.replace("84.5", "84,5 %").replace("2027-03-31", "31 March 2027"),
        CLAUSE.replace("[https://acme.example/card?v=1]", "https://acme.example/card?v=1"),
        CLAUSE.replace("  - {protocol: tickets}", "  <<: {protocol: tickets}") + "successors:\ntrials:\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(load, saved):
    assert load(saved) == load(CLAUSE)


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("vendor:", "vendr:", ":3: contract.vendr: unknown key. Did you mean 'vendor'?"),
        ("  model: Acme Coder\n", "", ":7: headline.model: is missing. Add 'model: ...'."),
        ("higher", "up", ":12: headline.better: 'up' is not known. Use one of: higher, lower."),
        ("84}", "840}", ":13: pinned.at_least: '840' is not allowed here. It must be less than or equal to 100."),
        ("84.5", "high", ":11: headline.cited: 'high' is not allowed here. It must be a valid number."),
        ("84.5", "1,300", ":11: headline.cited: '1,300' can be read two ways. Write 1300 or 1.300."),
        ("84.5", "1300", ":11: headline.cited: 1300 lies outside the scale. Set 'scale' to the card's, or to 'open'."),
        ("2027-03-31", "01/02/2027", ":5: contract.renews: '01/02/2027' can be read two ways. Write 2027-01-02 or"),
        ("tickets}", "tickets, maxdorp: 1}", ":15: private[0].maxdorp: unknown key. Did you mean 'max_drop'?"),
        ("endpoint: acme\n", "", ":1: endpoint: is missing. Name the endpoint"),
        ("endpoint: acme", "id: again", ":6: 'id' is given twice, first on line 1. Remove one."),
        ("id: acme", "```yaml\nid: acme", ":1: not valid YAML"),
        ("  model", "\tmodel", ":9: not valid YAML"),
        ("higher", "lower", ":13: pinned.at_least: does not fit 'better: lower'."),
        ("higher", "[" * 5000, ":12: nested deeper than the limit of 40 levels."),
    ],
)
def test_an_error_names_the_place_and_the_fix(load, old, new, told):
    with pytest.raises(InputError) as error:
        load(CLAUSE.replace(old, new))
    assert str(error.value).startswith(f"clauses/acme.yaml{told}")
    assert "\n" not in str(error.value)


def test_the_version_may_be_quoted_but_not_newer(tmp_path):
    (tmp_path / "driftwatch.yaml").write_text('version: "1"')
    assert Workspace.open(tmp_path).settings.version == 1
    (tmp_path / "driftwatch.yaml").write_text("version: 2")
    with pytest.raises(InputError, match=r"^driftwatch.yaml:1: version: '2' is not known. Use one of: 1.$"):
        Workspace.open(tmp_path)


def test_aliases_cannot_blow_a_file_up():
    lines = ["a0: &a0 [x, x]", *(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]" for n in range(1, 39))]
    with pytest.raises(InputError, match="aliases repeat more than"):
        parse_yaml("\n".join(lines), "big.yaml")


def test_two_clauses_cannot_share_an_id(load, tmp_path):
    load(CLAUSE)
    (tmp_path / "clauses/copy.YML").write_text(CLAUSE)
    with pytest.raises(InputError, match=r"'acme' is also the id of clauses/copy\.YML"):
        load(CLAUSE)


def test_a_bad_secret_is_not_repeated_and_variables_stay_text_in_a_clause(load, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", "sk-1234567890")
    assert load(CLAUSE.replace("Acme Coder", "${KEY}")).headline.model == "${KEY}"
    (tmp_path / "driftwatch.yaml").write_text("alerts:\n  ops: {Type: Webhook, url: hooks.example/T0KEN}\n")
    with pytest.raises(InputError, match=r"^driftwatch.yaml:2: alerts.ops.url: is not a URL. Start it with https://.$"):
        Workspace.open(tmp_path).channel("ops")


@pytest.mark.parametrize("path", ["../secret", "/etc/hostname", ".env", "suites/.git/config", "link", "..\\secret"])
def test_a_path_stays_inside_the_workspace_and_names_no_dotfile(tmp_path, path):
    (tmp_path / "link").symlink_to(tmp_path / ".env")
    with pytest.raises(InputError, match=r"outside the workspace|dotfile"):
        confined(tmp_path, path)


@given(st.dates(date(1990, 1, 1), date(2200, 1, 1)), st.sampled_from(["%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]))
def test_dates_that_have_one_reading(day, spelling):
    assert read_date(day.strftime(spelling)) == day


plain = st.text(st.characters(max_codepoint=0xD7FF), max_size=12)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | plain,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(plain.filter("<<".__ne__), inner, max_size=3),
)


@given(values)
def test_json_is_read_as_it_is(value):
    assert parse_yaml(json.dumps(value), "x.yaml").value == value


@given(st.integers(0, len(CLAUSE)), st.integers(0, 12), st.text("[]{}:-,&*!|>'\"%@`#\n\t 0a\0é", max_size=6))
def test_a_damaged_clause_loads_or_is_refused_with_its_name(tmp_path_factory, at, cut, junk):
    root = tmp_path_factory.mktemp("damaged")
    (root / "clauses").mkdir()
    (root / "clauses/acme.yaml").write_text(CLAUSE[:at] + junk + CLAUSE[at + cut :])
    (file,) = Workspace.open(root, optional=True).clause_files()
    assert not isinstance(file.clause, InputError) or str(file.clause).startswith("clauses/acme.yaml:")
