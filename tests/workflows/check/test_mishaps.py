"""Random weeks of mishaps. `python -m benchmarks.mishaps` plays many more."""

import pytest

from driftwatch.alerts.message import AlertMessage
from tests.support.mishaps import Broken, Game
from tests.support.watch import Clock

pytestmark = pytest.mark.slow

PLANTED = {
    1: ("driftwatch.measure.clauses.judging.judge_watch", lambda *given: []),
    2: ("driftwatch.store.register._lost", lambda *given: []),
    3: (f"{AlertMessage.__module__}.AlertMessage.for_audience", lambda message, audience: message),
}


@pytest.mark.parametrize("seed", range(3))
def test_the_three_promises_hold(tmp_path, serve, monkeypatch, seed):
    game = Game(tmp_path, serve, Clock(monkeypatch), seed)
    game.play(12)
    assert game.counts["unchecked"] > 0


@pytest.mark.parametrize("promise", PLANTED)
def test_a_planted_fault_breaks_its_promise(tmp_path, serve, monkeypatch, promise):
    monkeypatch.setattr(*PLANTED[promise])
    with pytest.raises(Broken) as broken:  # noqa: PT012
        for seed in range(5):
            Game(tmp_path / str(seed), serve, Clock(monkeypatch), seed).play(12)
    assert broken.value.args[0] == promise
