"""Prints what a pin or a check will cost and can detect."""

from collections.abc import Sequence
from dataclasses import asdict

from driftwatch.base.clock import utc_now
from driftwatch.base.errors import Exit
from driftwatch.base.text import cost_text, count
from driftwatch.cli.output import print_json, say, say_table, warn
from driftwatch.cli.summary import print_problems, say_wrapped
from driftwatch.measure.runs.estimates import forecast_text
from driftwatch.spec.workspace import Workspace
from driftwatch.verdict.result import Summary
from driftwatch.verdict.suite.power import POWER, WEEKS, DetectionPower
from driftwatch.wording.sample_text import NEVER_SAMPLED
from driftwatch.workflows.forecast import Forecast, Spend, forecast, total
from driftwatch.workflows.pin_plan import PinOptions

_STILL_FULL = "A look is still full in the first days, after an edit of the card, and while anything is off."


def show_check_forecast(workspace: Workspace, ids: Sequence[str], as_json: bool) -> Exit:
    forecasts, summary = forecast(workspace, ids, utc_now())
    quiet, largest = total(forecasts, lambda one: one.quiet_check), total(forecasts, lambda one: one.largest_check)
    if as_json:
        _print_dry_run(summary, forecasts, asdict(quiet) | {"largest_check": asdict(largest)})
    else:
        rows = ((one.clause, one.protocol, _spend(one.quiet_check), _spend(one.largest_check)) for one in forecasts)
        header = ("clause", "protocol", "a quiet check", "the largest check")
        say_table(header, [*rows, ("all", "", _spend(quiet), _spend(largest))])
        for one in (one for one in forecasts if one.sample < 100):
            say_wrapped(f"{one.clause}: a quiet check of {one.protocol} is a {one.sample:g}% sample. {_STILL_FULL}", 0)
        say("Nothing was sent.")
    return print_problems(summary.all_problems)


def show_pin_forecast(
    workspace: Workspace, ids: Sequence[str], options: PinOptions, wanted_drop: float | None, as_json: bool
) -> Exit:
    now = utc_now()
    forecasts, summary = forecast(
        workspace, ids, now, wanted_drop, may_be_edited=lambda part: options.replaces_all or not options.covers(part)
    )
    to_pin = [one for one in forecasts if options.covers(one.protocol) and (options.reason or not one.pinned)]
    baselines = total(to_pin, lambda one: one.baseline)
    if as_json:
        _print_dry_run(summary, forecasts, asdict(baselines))
    else:
        say_outlooks(forecasts)
        say(f"This pin would take {_spend(baselines)}. Nothing was sent.")
        if options.reason:
            say("A suite in which only expected answers changed is regraded instead, which asks the model nothing.")
    warn_of(forecasts)
    return print_problems(summary.all_problems)


def _print_dry_run(summary: Summary, forecasts: Sequence[Forecast], spend: dict[str, object]) -> None:
    print_json({**summary.model_dump(mode="json"), "dry_run": True, **spend, "forecasts": list(map(asdict, forecasts))})


def say_outlooks(forecasts: Sequence[Forecast]) -> None:
    for one in forecasts:
        power = one.outlook
        noise = f"run-to-run SD {power.run_sd:.2f}, {'measured' if power.measured else 'assumed until it is pinned'}"
        say(f"What {one.clause} can detect on {one.protocol} ({count(one.items, 'item')}; {noise}):")
        drop = f"{power.drop_in_one_check:g} points in one check"
        if power.weeks > 1:
            drop = f"{power.smallest_drop:g} points within {count(power.weeks, 'week')}, and one of {drop}"
        say_wrapped(f"A drop of {drop}, at least {POWER:.0%} of the time.", 2)
        if power.wanted_drop < power.smallest_drop and power.run_sd:
            say_wrapped(_needs(power), 2)
        first_days = f"The first days after the pin add {_spend(one.baseline_days)}."
        say_wrapped(f"A quiet year of weekly checks takes {_spend(one.quiet_year)}. {first_days}", 2)
        _say_choices(one)
        say()


def _say_choices(one: Forecast) -> None:
    if one.never_sampled:
        return say_wrapped(
            f"Every look is a full one, whatever trials.sample says: {NEVER_SAMPLED[one.never_sampled]}.", 2
        )
    drop = one.choices[0].outlook.wanted_drop
    rows = (
        (
            f"{choice.sample:g}%" + " (set)" * (choice.sample == one.sample),
            _spend(choice.quiet_year, short=True),
            f"{choice.outlook.smallest_drop:g} points in {count(choice.outlook.weeks, 'week')}",
            count(weeks, "week") if (weeks := choice.outlook.weeks_for_wanted) else "over a year",
        )
        for choice in one.choices
    )
    say_table(("sample", "a quiet year", "smallest drop found", f"a drop of {drop:g} takes"), rows)
    setting = f"'trials: {{sample: {one.recommended:g}%}}'"
    advice = f"Recommended: {setting}, the cheapest that finds a drop of {drop:g} within {WEEKS} weeks."
    return say_wrapped(advice + (f" {_STILL_FULL}" if min(one.recommended, one.sample) < 100 else ""), 2)


def _needs(power: DetectionPower) -> str:
    amounts = (
        (power.weeks_for_wanted, "week", ""),
        (power.items_for_wanted, "item", ""),
        (power.trials_for_wanted, "trial", " a check"),
    )
    ways = " or ".join(count(number, noun) + per for number, noun, per in amounts if number)
    return f"A drop of {power.wanted_drop:g} " + (f"needs {ways}." if ways else "cannot be detected at any size.")


def warn_of(forecasts: Sequence[Forecast]) -> None:
    for one in forecasts:
        for warning in one.outlook.warnings:
            warn(f"warning: {one.clause}: {one.protocol}: {warning}")


def _spend(spend: Spend, *, short: bool = False) -> str:
    requests = count(spend.requests, "request")
    if not spend.cost:
        return requests
    if short:
        return f"{requests}, {cost_text(spend.cost, spend.list_price)}"
    return f"{requests}, costing {forecast_text(spend.cost, spend.list_price, spend.basis)}"
