"""A seeded part of benchmarks/verdicts.py. With so few years it catches a broken rule, not a small drift in a rate."""

import pytest

from tests.support import error_rates as year
from tests.support.simulated import ENDPOINTS

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error")]

LARGE, SMALL, USUAL = "500 items", "164 items", "day SD 0.5"


def measure(question, name, weather, years, **options):
    return year.measure(question, ENDPOINTS[name], weather, years, **options)


@pytest.mark.parametrize(
    ("name", "weather"),
    [
        *((SMALL, one) for one in ("days alike", "day SD 1", "one bad day", "three back ends", "a day's cache")),
        ("graded scores", USUAL),
        ("30 items", "day SD 1.5"),
    ],
)
def test_an_unchanged_vendor_at_the_floor_is_not_accused(name, weather):
    assert measure(year.quiet, name, weather, 25)["accused"] <= 0.04


def test_slow_load_seldom_accuses():
    assert measure(year.quiet, LARGE, "slow load", 30)["accused"] <= 0.1


def test_a_quiet_year_is_cheap_and_seldom_warns():
    found = measure(year.quiet, SMALL, USUAL, 40)
    assert (found["accused"], found["warned"] <= 0.1, found["mean trials"] <= 60) == (0, True, True)


def test_a_clause_that_was_met_stays_so():
    assert measure(year.stays_met, SMALL, USUAL, 25)["left met"] <= 0.12


def test_movement_seldom_errs_and_confirms_no_bad_day():
    assert measure(year.quiet_movement, SMALL, "days alike", 25)["down or up"] <= 0.08
    assert measure(year.quiet_movement, SMALL, "one bad day", 25)["confirmed"] == 0


@pytest.mark.parametrize("how", ["break", "spread"])
@pytest.mark.parametrize(("name", "points", "weeks", "least"), [(LARGE, 2, 8, 0.7), (SMALL, 5, 2, 0.9)])
def test_drops_are_confirmed(name, points, weeks, least, how):
    assert measure(year.drop, name, USUAL, 40, points=points, weeks=weeks, how=how)["confirmed"] >= least


def test_the_fall_that_a_quiet_week_names_would_have_shown():
    assert measure(year.would_have_shown, SMALL, USUAL, 60)["shown"] >= 0.75


@pytest.mark.parametrize("grows", [False, True])
def test_a_creep_is_confirmed(grows):
    assert measure(year.creep, LARGE, USUAL, 40, points=5, grows=grows)["confirmed in week 52"] >= 0.75


def test_a_recovery_ends_the_finding():
    assert measure(year.recovery, LARGE, USUAL, 20, points=4)["no longer down after 4 weeks"] >= 0.9


def test_a_swap_is_found_and_named():
    found = measure(year.swap, LARGE, USUAL, 30, pairs=10)
    assert min(found["found by the first look"], found["of the named items, swapped"]) >= 0.85


def test_paper_gains_are_told_from_real_ones():
    assert measure(year.card_gain, SMALL, USUAL, 100, card=3, served=0, weeks=0)["warned by the first check"] >= 0.8
    assert measure(year.card_gain, SMALL, USUAL, 20, card=6, served=0)["critical"] >= 0.9
    assert measure(year.card_gain, SMALL, USUAL, 50, card=6, served=3)["critical"] <= 0.02
    assert measure(year.card_gain, SMALL, USUAL, 30, card=3, served=3, earlier=8, latest=84)["critical"] == 0
