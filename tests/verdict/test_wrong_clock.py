"""Safe dates for records that a wrong clock made."""

from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from driftwatch.verdict.wrong_clock import safe_dates

START = datetime(2027, 1, 4, tzinfo=UTC)


def week(number):
    return START + timedelta(weeks=number)


@given(st.integers(2, 30), st.data(), st.sampled_from([-3000, -400, 300, 365]), st.integers(0, 80))
def test_one_wrong_record_never_counts_later_than_it_was_made(weeks, data, days_off, weeks_later):
    wrong = data.draw(st.integers(1, weeks - 1))
    recorded = [week(n) + timedelta(days=days_off * (n == wrong)) for n in range(weeks + weeks_later)]
    safe = safe_dates(recorded, week(weeks + weeks_later))
    assert all(safe(time) <= week(n) for n, time in enumerate(recorded))
    assert sorted(recorded, key=safe) == recorded


@given(st.lists(st.integers(-25, 25), max_size=20))
def test_clocks_that_differ_by_minutes_are_all_right(minutes):
    assert safe_dates([START + timedelta(minutes=one) for one in minutes], START).misdated == {}
