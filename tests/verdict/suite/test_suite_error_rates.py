"""A seeded part of benchmarks/verdicts.py. With so few years it catches a broken rule, not a small drift in a rate."""

import pytest

from tests.support import error_rates as year
from tests.support.simulated import ENDPOINTS


def measure(question, name, years, **options):
    return year.measure(question, ENDPOINTS[name], years, **options)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["500 items", "164 items", "nearly deterministic"])
def test_quiet_years_raise_few_alarms(name):
    assert measure(year.quiet_movement, name, 60, margin=0)["false alarm"] <= 0.05


@pytest.mark.slow
def test_a_day_effect_raises_few_alarms():
    assert measure(year.quiet_movement, "500 items", 60, margin=1, day=0.5)["false alarm"] < 0.10


@pytest.mark.slow
def test_quiet_looks_are_steady():
    assert measure(year.quiet_movement, "500 items", 30, margin=2)["steady from week 8"] >= 0.85


@pytest.mark.slow
def test_a_vendor_exactly_at_the_threshold_is_rarely_accused_and_cheaply_watched():
    found = measure(year.quiet_checks, "164 items", 60)
    assert found["false breach"] <= 0.05
    assert found["mean trials a check"] < 1.15


@pytest.mark.slow
@pytest.mark.parametrize("how", ["break", "spread", "flaky"])
@pytest.mark.parametrize(("name", "points", "within", "margin"), [("500 items", 2, 8, 1), ("164 items", 5, 4, 2)])
def test_drops_are_caught_and_dated(name, points, within, margin, how):
    found = measure(year.drop, name, 100, points=points, within=within, margin=margin, how=how)
    assert found["caught"] >= 0.85
    assert found["dated within a week"] >= 0.7


@pytest.mark.slow
@pytest.mark.parametrize("name", ["500 items", "164 items"])
def test_a_creep_is_caught(name):
    assert measure(year.creep, name, 60, points=4)["down in week 52"] >= 0.85


@pytest.mark.slow
def test_a_creep_shows_in_a_growing_suite():
    assert measure(year.growing, "500 items", 40, points=4)["down in week 52"] >= 0.85


@pytest.mark.slow
def test_a_recovery_returns_to_steady():
    assert measure(year.recovery, "500 items", 40, points=4)["steady after 12"] >= 0.85


def test_a_swap_is_found_and_named():
    assert min(measure(year.swap, "500 items", 30, pairs=10).values()) >= 0.9


@pytest.mark.slow
def test_paper_gains_are_told_from_real_ones():
    assert measure(year.paper_gain, "164 items", 300, points=3)["divergence in one check"] >= 0.85
    assert measure(year.real_gain, "164 items", 40, points=3, earlier=8)["false divergence"] <= 0.05
    assert measure(year.late_gain, "164 items", 40, points=3)["resolved within 8"] >= 0.85
