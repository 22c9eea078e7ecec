from datetime import timedelta

import numpy as np
import pytest

from driftwatch.verdict.service_moves import ServiceLook, levels_over_time
from tests.support import service_years as year
from tests.support.service_years import START, Service

SIZES = np.arange(1, 41) * 10.0


def look(day, factor=1.0, asked=range(40), sizes=SIZES):
    values = factor * sizes[None, list(asked)]
    return ServiceLook(
        START + timedelta(days=day), tuple(map(str, asked)), {"output_tokens": values, "seconds": values}, {}
    )


def only_means(day, factor=1.0, asked=range(40)):
    mean = factor * SIZES[list(asked)].mean()
    return ServiceLook(START + timedelta(days=day), tuple(map(str, asked)), {}, {"output_tokens": mean})


def weekly(*factors):
    return [look(7 * week, factor) for week, factor in enumerate((1, *factors))]


def course(looks, measure="output_tokens"):
    """A sign for each look after the baseline."""
    return "".join({"up": "+", "down": "-", None: "."}[one.moved] for one in levels_over_time(looks, measure))[1:]


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        ((2, 2, 2, 1, 1), ".+++."),
        ((0.5, 0.5, 1, 1), ".--."),
        ((4, 1, 4, 1, 4), "....."),
        ((1.3, 1.3, 1.3, 1.3), "...+"),
        ((1.2,) * 8, "." * 8),
        ((2, 2, 1.2, 1.2, 1, 2, 1, 1), ".++++++."),
        ((2, 2, 0.5, 0.5), ".++-"),
    ],
)
def test_tokens_move_once_it_lasts_and_return_once_that_lasts(factors, expected):
    assert course(weekly(*factors)) == expected


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        ((4, 4, 4, 4, 1, 1), "...++."),
        ((1, 1, 1, 1, 4, 4, 1, 4, 4), "." * 9),
        ((1, 1, 1, 1, *[1.7] * 7), "." * 10 + "+"),
        ((1, 1, 1, 1, *[0.2] * 8), "." * 12),
        ((1.7,) * 10, "." * 10),  # The pin had a fast day.
        ((0.3, 0.3, 0.3, 0.3, 1, 1, 1, 1), ".......+"),  # It had a congested one.
    ],
)
def test_latency_must_stay_up_for_weeks(factors, expected):
    assert course(weekly(*factors), "seconds") == expected


def test_a_slow_week_of_daily_looks_is_no_move():
    assert "+" not in course([look(0), *(look(day, 5) for day in range(50, 60))], "seconds")


def test_a_change_too_small_to_matter_is_no_move_whatever_its_factor():
    assert course([look(7 * n, 1 + bool(n), sizes=np.full(40, 2.0)) for n in range(5)]) == "...."
    assert course([look(7 * n, 5 if n else 1, sizes=np.full(40, 0.02)) for n in range(6)], "seconds") == "....."


def test_a_look_at_some_items_is_held_to_the_same_items():
    long, short = range(34, 40), range(6)
    assert course([look(0), look(7, 1, long), look(14, 1, long), look(21, 2, short), look(28, 2, short)]) == "...+"
    *_, level = levels_over_time([look(0), look(7, 2, short)], "output_tokens")
    assert level.latest == 2 * level.baseline == 2 * SIZES.mean()


def test_items_that_join_neither_make_a_move_nor_end_one():
    first = look(0, asked=range(10))
    assert course([first, *weekly(1, 1, 1)[1:]]) == "..."
    assert course([first, *weekly(2, 2, 2, 2, 1, 1)[1:]]) == ".++++."


def test_a_look_that_measured_nothing_changes_nothing():
    assert course(weekly(2, np.nan, 2, np.nan, np.nan, 1, 1)) == "..++++."


def test_a_baseline_of_means_is_compared_with_full_looks_and_then_item_by_item():
    some = range(34, 40)
    assert course([only_means(0), only_means(7, 2), only_means(14, 2)]) == ".+"
    assert course([only_means(0), look(7, 2, some), look(14, 2, some), only_means(21, 2, some)]) == "..."
    assert course([only_means(0), look(7, 2), look(14, 2, some), look(21, 1, some), look(28, 1, some)]) == ".++."


def test_a_move_that_grows_as_much_again_is_a_step():
    assert [one.steps for one in levels_over_time(weekly(2, 2, 2.5, 1.8, 4, 4, 4), "output_tokens")][-3:] == [0, 1, 1]


def test_later_looks_do_not_change_what_was_said_before():
    looks = list(year.looks_of_a_year(np.random.default_rng(1), Service(items=30), latency=4, during=range(50, 99)))
    whole = list(levels_over_time(looks, "seconds"))
    assert all(list(levels_over_time(looks[:n], "seconds")) == whole[:n] for n in (3, 12, 20))


@pytest.mark.slow
def test_an_unchanged_simulated_vendor_is_rarely_flagged():
    assert year.rates(year.quiet, Service(), 150, seed=1)["raised"] <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize("service", [Service(), Service(items=500, sample=0.1)], ids=["full", "sampled"])
def test_doubled_simulated_tokens_are_found_within_two_looks(service):
    found = year.rates(year.tokens_change, service, 60, seed=1, factor=2)
    assert found["within 2 looks"] >= 0.95
    assert found["opened twice"] <= 0.05
