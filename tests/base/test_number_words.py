import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftwatch.base.number_words import NUMBER_IN_WORDS, read_number_words


@pytest.mark.parametrize(
    ("words", "value"),
    [("zero", 0), ("sixteen", 16), ("sixty-four", 64), ("hundred", 100), ("two hundred and fifty six", 256)],
)
def test_a_number_is_found_whole_and_read(words, value):
    assert re.search(NUMBER_IN_WORDS, f"with {words} runs")[0] == words
    assert read_number_words(words) == value


@given(st.from_regex(NUMBER_IN_WORDS, fullmatch=True))
def test_all_that_the_pattern_matches_can_be_read(words):
    assert 0 <= read_number_words(words) <= 999
