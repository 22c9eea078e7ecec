"""Reads a stated confidence: the chance of passing, from 0 to 1."""

import re
from typing import Any

_CHANCE = re.compile(r"(\d{1,3}(?:[.,]\d{1,30})?(?:e-\d{1,3})?|\.\d{1,30})\s?(%)?")


def read_confidence(value: Any) -> float | None:
    """Parse a value such as `0.8` or `80%`. Return None for anything else."""
    if isinstance(value, bool) or not (match := _CHANCE.fullmatch(str(value).strip())):
        return None
    chance = float(match[1].replace(",", ".")) / (100 if match[2] else 1)
    return chance if chance <= 1 else None
