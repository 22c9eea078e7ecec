"""Splits a check among machines, by endpoint. A clause's shard depends on no other clause."""

import re

from driftwatch.base.errors import InputError
from driftwatch.base.files import sha256
from driftwatch.store.locks import MOST_SHARDS, Shard


def parse_shard(text: str) -> Shard:
    """Parse I/N. N/N means 0/N, so that counting from 1 covers every clause too."""
    match = re.fullmatch(r"\s*([0-9]{1,4})\s*(?:/|of)\s*([0-9]{1,4})\s*", text)
    if not match or not 1 <= int(match[2]) <= MOST_SHARDS or int(match[1]) > int(match[2]):
        fix = f"Write I/N, as in 1/4, with I at most N and N from 1 to {MOST_SHARDS}."
        raise InputError(f"{text!r} is not a shard", where="--shard", fix=fix)
    return Shard(int(match[1]) % int(match[2]), int(match[2]))


def in_shard(shard: Shard | None, key: str) -> bool:
    """Whether the clause with this shard key belongs to the shard. Without a shard, every clause does."""
    return shard is None or int(sha256(key.encode(errors="replace")), 16) % shard.of == shard.number
