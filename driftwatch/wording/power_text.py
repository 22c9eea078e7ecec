"""Warns of terms that a suite's baseline is too noisy to decide."""

import math
from dataclasses import replace

from driftwatch.verdict.suite import SuiteTerms
from driftwatch.verdict.suite.power import BaselineLimits, DetectionPower


def with_warnings(power: DetectionPower, limits: BaselineLimits, terms: SuiteTerms) -> DetectionPower:
    warnings = []
    name, verdict = ("margin", "steady") if terms.max_drop is None else ("max_drop", "steady or met")
    if limits.single_trial:
        warnings.append("One baseline trial leaves the run-to-run noise unknown. Set trials.baseline to 3 or more.")
    if limits.floor_in_noise:
        low, high = limits.floor_in_noise
        warnings.append(
            f"at_least ({terms.at_least:g}) lies inside the noise of the baseline ({low:.1f} to {high:.1f}), so it may "
            f"never be decided. Agree on {math.floor(10 * low) / 10:g} or less, or use more items."
        )
    if limits.uncertainty > terms.margin:
        warnings.append(
            f"{'The' if power.measured else 'If the noise is typical, the'} baseline is uncertain by "
            f"{limits.uncertainty:.1f} points, more than {name} ({terms.margin:g}), so an unchanged model may never be "
            f"called {verdict}. Widen {name}, or use more items or baseline trials."
        )
    if (wanted := power.wanted_drop) < terms.margin:
        warnings.append(f"A drop of {wanted:g} lies within {name} ({terms.margin:g}), where it counts as steady.")
    return replace(power, warnings=tuple(warnings))
