"""Years of the daily job with sampled looks, at simulated vendors and through the real functions."""

from dataclasses import dataclass

import numpy as np

from driftwatch.verdict.suite.due import more_trials, reason_to_look
from driftwatch.verdict.suite.look_history import History, Look, SuiteTerms
from driftwatch.verdict.suite.sampling import ASKED_AGAIN, Sampler, may_sample
from driftwatch.verdict.suite.suite_status import judge_suite
from tests.support.simulated_years import YEAR, Check, Service, full_look, moment, pin

TERMS = SuiteTerms(margin=1.0)
WITHIN = 56


@dataclass
class Year:
    """Costs are in full trials. Days are those of the first warning and accusation from the change on."""

    baseline_days: float = 0.0
    samples: float = 0.0
    full_looks: float = 0.0
    triggers: int = 0
    warned: float = np.inf
    accused: float = np.inf


def _sample(service, sampler, day, costs, share):
    """A sampled look and its cost."""
    items = sampler.choose(costs, share)
    columns = np.array(list(map(int, items)))
    scores = service.trials(day, 1 + ASKED_AGAIN)[:, columns]
    scores[1:, ~np.isin(items, sampler.to_ask_again(Look(moment(day), items, scores[:1])))] = np.nan
    return Look(moment(day), items, scores), (~np.isnan(scores) @ costs[columns]).sum() / costs.sum()


def _after_trigger(service, sampler, day):
    before, terms = sampler.history, sampler.terms
    scores, wanted = np.empty((0, len(before.items))), 1
    while wanted > 0:
        look = Look(moment(day), before.items, scores := np.vstack([scores, service.trials(day, wanted)]))
        history = History(before.baseline, (*before.later, look))
        wanted = max(more_trials(history, terms), sampler.trials_for(look) - len(scores))
    return Check(day, history, judge_suite(history, terms))


def year(service, costs, share, terms=TERMS, days=YEAR):
    check, samples, found = pin(service, terms), [], Year()
    start = service.change[0] if service.change else 0
    for day in range(1, days + 1):
        history, now, before = check.history, moment(day), check.trials
        reason = reason_to_look(history, now, confirming=check.confirming, sampled=[one.at for one in samples[-1:]])
        if reason == "weekly" and share < 1 and may_sample(history, check.verdict, history.items):
            sampler = Sampler(history, terms, tuple(samples))
            sample, cost = _sample(service, sampler, day, costs, share)
            samples.append(sample)
            found.samples += cost
            if not sampler.triggers(sample):
                continue
            found.triggers += 1
            check = _after_trigger(service, sampler, day)
        elif reason:
            check = full_look(service, check, day, terms)
        else:
            continue
        found.baseline_days += reason == "baseline"
        found.full_looks += check.trials - before - (reason == "baseline")
        if day >= start and check.warns:
            found.warned = min(found.warned, day - start)
        if day >= start and check.accuses:
            found.accused = day - start
            if service.change:
                break
    return found


def costs_of(rng, items):
    """Tokens by item, with about the spread of recorded replies' lengths."""
    return np.exp(rng.normal(0, 0.5, items))


def quiet_years(make, years, share, weather, *, floor=False, seed=0):
    for number in range(years):
        rng = np.random.default_rng([seed, number])
        service = Service(rng, make(rng), weather)
        terms = SuiteTerms(margin=1.0, at_least=service.score if floor else None)
        yield year(service, costs_of(rng, len(service.endpoint.chances)), share, terms)


def drops(make, years, share, weather, points, how, *, seed=0, within=WITHIN):
    """Years in which the model drops on a random day, each followed for so many days."""
    for number in range(years):
        rng = np.random.default_rng([seed, number])
        endpoint, start = make(rng), int(rng.integers(8, YEAR - WITHIN))
        service = Service(rng, endpoint, weather, (start, dropped(rng, endpoint, points, how)))
        yield year(service, costs_of(rng, len(endpoint.chances)), share, days=start + within - 1)


def dropped(rng, endpoint, points, how):
    """The endpoint after a drop. The items that break are any of the surest, and not the first."""
    order = rng.permutation(len(endpoint.chances))
    moved = type(endpoint)(endpoint.chances[order], endpoint.graded).moved(-points, how)
    return type(endpoint)(moved.chances[np.argsort(order)], endpoint.graded)
