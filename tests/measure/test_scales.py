"""A clause that leaves `scale` and `better` to their defaults, on a card that does not give per cent."""

import pytest


def page(value, benchmark="HumanEval"):
    return f"<h1>Acme Coder</h1><table><tr><th>Benchmark<th>Acme Coder<tr><td>{benchmark}<td>{value}</table>"


@pytest.fixture
def plain(buyer):
    del buyer.clause["headline"]["cited"], buyer.clause["private"]
    return buyer


@pytest.mark.slow
def test_a_fraction_can_diverge_and_its_pack_verifies(plain):
    plain.pages["/card"] = page("0.84")
    assert plain.look("pin") == (0, {})
    plain.pages["/card"] = page("0.87")
    assert plain.look() == (1, {"headline_divergence": "new", "headline_changed": "new"})
    assert plain.result["headline"]["move"] == 3
    assert [plain(*command).code for command in (("pack", "acme"), ("verify", "acme.zip"))] == [0, 0]


@pytest.mark.slow
def test_a_small_per_cent_stays_one(plain):
    plain.pages["/card"], plain.right["code"], plain.clause["pinned"]["at_least"] = page("0.8%"), 1, 0.5
    assert plain.look("pin") == (0, {})
    plain.pages["/card"] = page("0.9%")
    assert (plain.look()[1], plain.result["headline"]["move"]) == ({"headline_changed": "new"}, 0.1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("benchmark", "before", "after", "right", "move"),
    [
        ("MT-Bench", "8.6", "9.05", 85, 5),
        ("LibriSpeech WER", "15.0", "12.0", 85, 3),
        ("LibriSpeech WER", "15.0", "12.0", 15, -3),
    ],
)
def test_marks_out_of_ten_and_error_rates_are_read_as_such(plain, benchmark, before, after, right, move):
    plain.clause["headline"]["benchmark"], plain.pages["/card"] = benchmark, page(before, benchmark)
    plain.right["code"] = plain.clause["pinned"]["at_least"] = right
    assert plain.look("pin") == (0, {})
    plain.pages["/card"] = page(after, benchmark)
    assert ("headline_divergence" in plain.look()[1], plain.result["headline"]["move"]) == (True, move)
    assert [plain(*command).code for command in (("pack", "acme"), ("verify", "acme.zip"))] == [0, 0]


@pytest.mark.parametrize(("written", "severity"), [({}, "critical"), ({"better": "higher"}, "warning")])
def test_an_error_rate_that_rises_is_worse(plain, written, severity):
    del plain.clause["pinned"]
    plain.clause["headline"] |= {"benchmark": "LibriSpeech WER", **written}
    plain.pages["/card"] = page("5.0", "LibriSpeech WER")
    assert plain.look("pin") == (0, {})
    plain.pages["/card"] = page("7.0", "LibriSpeech WER")
    plain.look()
    assert plain.finding("headline_changed")["severity"] == severity


@pytest.mark.slow
@pytest.mark.parametrize(
    ("part", "key", "wrong", "right"),
    [("pinned", "at_least", 0.8, 80), ("contract", "credits", {"below 0.8": "10%"}, {"below 80": "10%"})],
)
def test_a_floor_that_is_written_as_a_fraction_is_never_met(plain, part, key, wrong, right):
    plain.clause[part][key] = wrong
    done = plain("pin")
    assert (done.code, f"{part}.{key}" in done.err, "Write 80." in done.err) == (2, True, True)
    assert (plain.look()[1], plain.result["status"] == "met") == ({"watch_stopped": "new"}, False)
    plain.clause[part][key] = right
    assert (plain.look()[0], plain.result["status"]) == (0, "met")


@pytest.mark.slow
def test_a_ceiling_on_the_cards_implied_scale_is_no_breach(plain):
    plain.clause["headline"]["benchmark"], plain.pages["/card"] = "LibriSpeech WER", page("0.15", "LibriSpeech WER")
    plain.clause["pinned"] = {"protocol": "code", "at_most": 0.2}
    assert "Write 20." in plain("pin").err
    assert plain.look()[1] == {"watch_stopped": "new"}
