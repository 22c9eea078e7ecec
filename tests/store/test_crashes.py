"""A check that is killed, or runs out of disk, and is run again: one finding, one alert, and a sound store."""

import itertools
import signal

import pytest

from tests.support.stores import WHOLE, Episode, ended, shrink, start_check

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("either", "when"), [("sqlite", "before"), ("postgresql", "after")], indirect=["either"])
def test_a_check_killed_at_each_commit(either, when):
    either.clause |= {"trials": {"baseline": 2, "max": 1}, "private": []}
    assert either.look("pin") == (0, {})
    episode = Episode(either)
    for commit in itertools.count(1):
        episode.rewind()
        code = ended(start_check(either.root, die_at=(when, commit)))
        assert episode.mend() == WHOLE, f"killed {when} commit {commit}"
        if code != -signal.SIGKILL:
            break
    assert (code, commit > 10) == (1, True)


def test_a_check_on_a_full_disk(buyer):
    assert shrink(buyer).look("pin") == (0, {})
    episode, codes = Episode(buyer), []
    for kilobytes in (1, 40, 80, 120, 180, 240, 300, 360, 4000):
        episode.rewind()
        codes.append(ended(start_check(buyer.root, room=1024 * kilobytes)))
        assert episode.mend() == WHOLE, f"with room for {kilobytes} KB"
    assert (set(codes), codes[0], codes[-1]) == ({1, 3}, 3, 1)
