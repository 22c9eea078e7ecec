"""Reads from stored runs how many tokens each item takes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
from sqlmodel import Session

from driftwatch.reproduce.call_costs import estimated_tokens, reply_usage
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.messages import Usage
from driftwatch.reproduce.records import Execution
from driftwatch.stats.scores import Floats
from driftwatch.store.blobs import DamagedBlob
from driftwatch.store.run_records import read_records
from driftwatch.store.runs import Run


def item_tokens(session: Session, runs: Iterable[Run], items: Sequence[Item]) -> Floats:
    """Return each item's mean tokens in a trial, its judges' included. One without a reply counts as average."""
    asked = {item.id: Usage(estimated_tokens(item.input)) for item in items}
    tokens, trials = Counter[str](), set()
    for run in {run.replies_run for run in runs}:
        with suppress(DamagedBlob):
            for call in read_records(session, run):
                if isinstance(call, Execution) and call.reply and call.key.item in asked:
                    used = reply_usage(call.reply, asked[call.key.item])
                    tokens[call.key.item] += used.input + used.output
                    trials.add((call.key.item, run, call.key.trial))
    means = {item: tokens[item] / count for item, count in Counter(item for item, *_ in trials).items()}
    average = sum(means.values()) / max(len(means), 1)
    return np.maximum([means.get(item.id, average) for item in items], 1.0)
