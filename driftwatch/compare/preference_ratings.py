"""Has a judge choose between two runs' replies, blinded and in both orders, and rates the runs by its verdicts."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from driftwatch.base.progress import Progress
from driftwatch.compare.display_text import reply_of
from driftwatch.compare.pairwise_judge import ask_judge, blinded, question
from driftwatch.compare.result_types import PairwiseResult, RatedRun
from driftwatch.compare.same_items import Tasks
from driftwatch.compare.score_comparison import ALPHA, ComparedRun
from driftwatch.spec.workspace import Workspace
from driftwatch.stats.paired import mcnemar
from driftwatch.stats.ratings import Game, bradley_terry
from driftwatch.stats.scores import points
from driftwatch.store.runs import Run

_FOR_FIRST_SHOWN = {"1": 1.0, "2": 0.0, "tie": 0.5}


@dataclass
class _Pair:
    """Two runs' replies to one item. `players` are the runs' positions in the comparison."""

    item: str
    column: int
    players: tuple[int, int]
    replies: tuple[str, str]
    verdicts: tuple[float, ...] = ()
    """The first player's result in each order. Empty unless both orders were judged."""

    @property
    def names(self) -> tuple[str, str]:
        """The ids of the pair's two questions: the item's id, then the runs' positions in the order shown."""
        first, second = (player + 1 for player in self.players)
        return f"{self.item}/{first}-{second}", f"{self.item}/{second}-{first}"

    @property
    def is_identical(self) -> bool:
        return self.replies[0].strip() == self.replies[1].strip()

    @property
    def result(self) -> float | None:
        """The first player's result: 1, 0.5 or 0. A win counts only if it holds in both orders."""
        if self.is_identical or len(set(self.verdicts)) > 1:
            return 0.5
        return self.verdicts[0] if self.verdicts else None


def judge_pairs(
    workspace: Workspace,
    judge: str,
    tasks: Tasks,
    sides: Sequence[ComparedRun],
    criteria: object,
    max_cost: float | None,
    progress: Progress,
) -> PairwiseResult:
    """Judge every two runs on every item, by their first replies. The counts of wins are for the first two runs."""
    pairs, questions = list(_pairs(tasks, sides)), {}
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
    return PairwiseResult(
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
        ratings=_ratings(pairs, sides),
        failure=_failure(run, len(questions) - len(verdicts)) if run else None,
    )


def _pairs(tasks: Tasks, sides: Sequence[ComparedRun]) -> Iterator[_Pair]:
    runs = [side.run for side in sides]
    for column, item in enumerate(tasks):
        replies = {}
        for player, side in enumerate(sides):
            if (reply := next((r for r in map(reply_of, side.attempts[item]) if r is not None), None)) is not None:
                replies[player] = blinded(reply, runs)
        for first, second in itertools.combinations(replies, 2):
            yield _Pair(item, column, (first, second), (replies[first], replies[second]))


def _preferred(a_wins: int, b_wins: int, unknown: int) -> Literal["a", "b"] | None:
    larger, smaller = max(a_wins, b_wins), min(a_wins, b_wins) + unknown
    if larger <= smaller or mcnemar(larger, smaller) >= ALPHA:
        return None
    return "a" if a_wins > b_wins else "b"


def _share(cases: Sequence[bool]) -> float | None:
    return points(sum(cases) / len(cases)) if cases else None


def _ratings(pairs: Sequence[_Pair], sides: Sequence[ComparedRun]) -> tuple[RatedRun, ...]:
    """Return Bradley-Terry ratings, the highest first. A run without a single verdict has none."""
    games = [Game(pair.column, *pair.players, pair.result) for pair in pairs if pair.result is not None]
    results = Counter(each for game in games for each in ((game.first, game.result), (game.second, 1 - game.result)))
    players = sorted({player for player, _ in results})
    if not players:
        return ()
    games = [game._replace(first=players.index(game.first), second=players.index(game.second)) for game in games]
    rated = [
        RatedRun(
            name=sides[player].name,
            run=sides[player].run.id,
            wins=results[player, 1.0],
            ties=results[player, 0.5],
            losses=results[player, 0.0],
            rating=rating.rating,
            interval=rating.interval,
        )
        for player, rating in zip(players, bradley_terry(games, len(players), alpha=ALPHA), strict=True)
    ]
    return tuple(sorted(rated, key=lambda each: -each.rating))


def _failure(run: Run, unanswered: int) -> str | None:
    if not unanswered:
        return None
    why = run.failure.message if run.failure else next(iter(run.errors), "its reply was not the JSON asked for")
    return f"The judge gave no verdict on {unanswered:,} of {len(run.items):,} questions: {why.rstrip('.')}."
