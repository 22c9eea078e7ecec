"""Blinded pairwise judging: each pair of replies in both orders, and ratings from the verdicts."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from driftwatch.base.progress import Progress
from driftwatch.compare.pair_runs import ALPHA, ComparedRun
from driftwatch.compare.pairwise_judge import ask_judge, blinded, question
from driftwatch.compare.result_types import Pairwise, RatedRun
from driftwatch.compare.run_items import reply_of
from driftwatch.compare.same_items import Tasks
from driftwatch.spec.workspace import Workspace
from driftwatch.stats.paired import mcnemar
from driftwatch.stats.ratings import Game, bradley_terry
from driftwatch.stats.scores import points
from driftwatch.store.runs import Run

_FOR_FIRST_SHOWN = {"1": 1.0, "2": 0.0, "tie": 0.5}


@dataclass
class _Pair:
    item: str
    column: int
    players: tuple[int, int]
    replies: tuple[str, str]
    verdicts: tuple[float, ...] = ()
    """For the first player, in each order. Empty unless both orders were judged."""

    @property
    def names(self) -> tuple[str, str]:
        """Of its two questions. The item's id comes first, and then the runs' places in the order shown."""
        first, second = (player + 1 for player in self.players)
        return f"{self.item}/{first}-{second}", f"{self.item}/{second}-{first}"

    @property
    def is_identical(self) -> bool:
        return self.replies[0].strip() == self.replies[1].strip()

    @property
    def result(self) -> float | None:
        """A win counts only where it holds in both orders."""
        if self.is_identical or len(set(self.verdicts)) > 1:
            return 0.5
        return self.verdicts[0] if self.verdicts else None


def judge_pairs(
    workspace: Workspace,
    judge: str,
    tasks: Tasks,
    entrants: Sequence[ComparedRun],
    *,
    criteria: object,
    max_cost: float | None,
    progress: Progress,
) -> Pairwise:
    """Every two entrants meet on every item, with their first replies. The counts are those of the first two."""
    pairs, questions = list(_pairs(tasks, entrants)), {}
    for pair in (pair for pair in pairs if not pair.is_identical):
        for name, replies in zip(pair.names, (pair.replies, pair.replies[::-1]), strict=True):
            questions[name] = question(tasks[pair.item], criteria, *replies)
    run, verdicts = (
        ask_judge(workspace, judge, questions, max_cost=max_cost, progress=progress) if questions else (None, {})
    )
    for pair in pairs:
        forth, back = (_FOR_FIRST_SHOWN.get(verdicts.get(name, "")) for name in pair.names)
        pair.verdicts = () if forth is None or back is None else (forth, 1 - back)
    main = [pair for pair in pairs if pair.players == (0, 1) and pair.result is not None]
    a_wins, b_wins = (tuple(pair.item for pair in main if pair.result == result) for result in (1, 0))
    picks = [verdict == "1" for verdict in verdicts.values() if verdict in ("1", "2")]
    lengths = [(len(p.replies[0]) - len(p.replies[1]), p.result) for p in pairs if p.result in (0, 1)]
    return Pairwise(
        judge=judge,
        model=workspace.endpoint(judge).model if run is None else run.model,
        run=run.id if run else None,
        cost=run.cost if run else None,
        list_price=bool(run and run.list_price),
        a_wins=a_wins,
        b_wins=b_wins,
        ties=sum(pair.result == 0.5 for pair in main),
        identical=sum(pair.is_identical for pair in main),
        order_dependent=sum(len(set(pair.verdicts)) > 1 for pair in main),
        unknown=len(tasks) - len(main),
        p_value=mcnemar(len(a_wins), len(b_wins)),
        preferred=_preferred(len(a_wins), len(b_wins), len(tasks) - len(main)),
        first_shown=_share(picks),
        longer=_share([(lead > 0) == (result == 1) for lead, result in lengths if lead]),
        ratings=_ratings(pairs, entrants),
        failure=_failure(run, len(questions) - len(verdicts)) if run else None,
    )


def _pairs(tasks: Tasks, entrants: Sequence[ComparedRun]) -> Iterator[_Pair]:
    runs = [entrant.run for entrant in entrants]
    for column, item in enumerate(tasks):
        replies = {}
        for player, entrant in enumerate(entrants):
            if (reply := next((r for r in map(reply_of, entrant.attempts[item]) if r is not None), None)) is not None:
                replies[player] = blinded(reply, runs)
        for first, second in itertools.combinations(replies, 2):
            yield _Pair(item, column, (first, second), (replies[first], replies[second]))


def _preferred(a_wins: int, b_wins: int, unknown: int) -> Literal["a", "b"] | None:
    most, least = max(a_wins, b_wins), min(a_wins, b_wins) + unknown
    if most <= least or mcnemar(most, least) >= ALPHA:
        return None
    return "a" if a_wins > b_wins else "b"


def _share(cases: Sequence[bool]) -> float | None:
    return points(sum(cases) / len(cases)) if cases else None


def _ratings(pairs: Sequence[_Pair], entrants: Sequence[ComparedRun]) -> tuple[RatedRun, ...]:
    """The highest first. An entrant without a single verdict has no rating."""
    games = [Game(pair.column, *pair.players, pair.result) for pair in pairs if pair.result is not None]
    results = Counter(each for game in games for each in ((game.first, game.result), (game.second, 1 - game.result)))
    players = sorted({player for player, _ in results})
    if not players:
        return ()
    games = [game._replace(first=players.index(game.first), second=players.index(game.second)) for game in games]
    rated = [
        RatedRun(
            name=entrants[player].name,
            run=entrants[player].run.id,
            wins=results[player, 1.0],
            ties=results[player, 0.5],
            losses=results[player, 0.0],
            rating=rating.rating,
            interval=rating.interval,
        )
        for player, rating in zip(players, bradley_terry(games, len(players), alpha=ALPHA), strict=True)
    ]
    return tuple(sorted(rated, key=lambda each: -each.rating))


def _failure(run: Run, lacking: int) -> str | None:
    if not lacking:
        return None
    why = run.failure.message if run.failure else next(iter(run.errors), "its reply was not the JSON asked for")
    return f"The judge gave no verdict on {lacking:,} of {len(run.items):,} questions: {why.rstrip('.')}."
