"""Describes a sampled look."""

from driftwatch.base.text import count, day
from driftwatch.verdict.result import SuiteResult
from driftwatch.verdict.sampled_look import SampledLook, Trigger
from driftwatch.verdict.suite.sampling import NeverSampled

NEVER_SAMPLED: dict[NeverSampled, str] = {
    "replay": "a recording is read whole, at no cost",
    "harness": "its harness cannot run chosen items",
    "gate": "its gates need every item's reply",
    "months": "the contract counts each month's mean score",
}
_TRIGGERS: dict[Trigger, str] = {
    "scores": "had unusual scores",
    "slice": "was under a slice's minimum",
    "model": "was answered by another model",
}


def describe_sample(suite: SuiteResult) -> str | None:
    """Say that the last look was a sample, how large it was, and what the suite's figures rest on."""
    if not (sample := suite.sample):
        return None
    size = f"{sample.items:,} of {count(suite.items, 'item')} ({sample.share:.2g}% of a trial's tokens)"
    if sample.trigger:
        return f"a sample of {size} {_TRIGGERS[sample.trigger]}, so a full look followed"
    outcome = "Too little of it was answered" if sample.failed else "It gave no reason for a full look"
    when = f", on {day(suite.latest.at)}" if suite.latest.at else ""
    figures = f"The figures are those of the last full look{when}"
    return f"the look of {day(sample.at)} was a sample of {size}. {outcome}. {figures}"


def sample_gap(sample: SampledLook) -> str:
    if sample.repeated > sample.missing:
        cached = f"a cache repeated {sample.repeated:,} of the sample's {sample.items:,} replies"
        return f"{cached}. Turn off the cache between driftwatch and the model"
    if not sample.missing:
        return "the sample's failed items could not be asked again"
    return f"{sample.missing:,} of the sample's {count(sample.items, 'item')} have no result"
