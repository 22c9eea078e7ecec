"""Splitting a check among machines, by endpoint. A clause's shard depends on no other clause."""

import re

from driftwatch.base.errors import InputError
from driftwatch.base.files import sha256
from driftwatch.measure.cases import Case
from driftwatch.measure.job import Job
from driftwatch.store.locks import MOST_SHARDS, Shard
from driftwatch.verdict.result import ClauseResult

__all__ = ["Shard", "cases_in", "in_shard", "parse_shard"]


def parse_shard(text: str) -> Shard:
    """N/N is 0/N, so that counting from 1 covers every clause too."""
    match = re.fullmatch(r"\s*([0-9]{1,4})\s*(?:/|of)\s*([0-9]{1,4})\s*", text)
    if not match or not 1 <= int(match[2]) <= MOST_SHARDS or int(match[1]) > int(match[2]):
        fix = f"Write I/N, as in 1/4, with I at most N and N from 1 to {MOST_SHARDS}."
        raise InputError(f"{text!r} is not a shard", where="--shard", fix=fix)
    return Shard(int(match[1]) % int(match[2]), int(match[2]))


def in_shard(job: Job, cases: list[Case], broken: list[ClauseResult]) -> tuple[list[Case], list[ClauseResult]]:
    return cases_in(job.shard, cases, broken)


def cases_in(
    shard: Shard | None, cases: list[Case], broken: list[ClauseResult]
) -> tuple[list[Case], list[ClauseResult]]:
    """A clause without an endpoint goes by its vendor, so that a card is fetched once, and a broken one by its id."""

    def is_ours(name: str) -> bool:
        return shard is None or int(sha256(name.encode(errors="replace")), 16) % shard.of == shard.number

    return (
        [case for case in cases if is_ours(case.evidence.release.endpoint or case.clause.contract.vendor)],
        [result for result in broken if is_ours(result.id)],
    )
