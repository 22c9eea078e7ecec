import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftwatch.verdict.flapping import FLAPPING_WINDOW, is_flapping


@pytest.mark.parametrize(
    ("values", "flapping"),
    [
        ([], False),
        ([84, 87, 87], False),
        ([84, 87, 84], False),
        ([84, 85, 86, 87], False),
        ([84, 87, 84, 87], True),
        ([84, 84, 87, 87, 84, 87, 87], True),
        ([84, 85, 86, 84, 85], True),
    ],
)
def test_flapping_takes_two_returns(values, flapping):
    assert is_flapping(values) is flapping


@given(st.lists(st.sampled_from([84.0, 85.0, 87.0])))
def test_a_value_that_has_settled_no_longer_flaps(values):
    assert not is_flapping([*values, *[87.0] * FLAPPING_WINDOW])
