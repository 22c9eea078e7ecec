"""Defines the `contract:` section of a clause, which holds the contract's terms."""

import re
import zoneinfo
from collections.abc import Callable
from datetime import date
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, PlainValidator, model_validator

from driftwatch.base.text import closest, one_line, suggest
from driftwatch.spec.fields import Day, FieldError, Model, Several, Text, read_date
from driftwatch.spec.periods import BACKWARDS, Period, plain_words, read_count, read_period
from driftwatch.spec.remedies import Cap, Fee, Misses, Tiers, read_cap, read_fee, read_misses

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
ANY_WAY = "any"

_MONTH_RULES = {
    "average": "mean",
    "lowest": "worst",
    "min": "worst",
    "highest": "best",
    "max": "best",
    "latest": "last",
}
_NEEDS = {
    "renews_every": "renews",
    "renewal_notice": "renews",
    "exit_window": "cure",
    "credit_cap": "credits",
    "miss_notice": "misses",
    "refund": "fee",
}


def _reader(read: Callable[..., object], *arguments: object) -> PlainValidator:
    return PlainValidator(lambda value: read(value, *arguments), json_schema_input_type=str)


def in_range(day: date) -> date:
    if not 1990 <= day.year <= 2200:
        raise ValueError(f"{day} is not between 1990 and 2200. Check the year.")
    return day


def _period_or_day(value: Any) -> Period | date:
    is_date = isinstance(value, date) or re.search(r"\b(?:19|2\d)\d\d(?:\d{4})?\b", str(value))
    return in_range(read_date(value)) if is_date else read_period(value, BACKWARDS)


def _read_zone(name: str) -> str:
    try:
        return zoneinfo.ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        known = zoneinfo.available_timezones()
    wanted = name.casefold().replace(" ", "_")
    if fitting := sorted(zone for zone in known if wanted in (zone.casefold(), zone.casefold().rpartition("/")[2])):
        return fitting[0]
    fix = suggest(name, known) if closest(name, known) else "Name a region and city, as in America/New_York."
    raise ValueError(f"'{one_line(name, 60)}' is not a time zone. {fix}")


def _read_holiday(value: Any) -> date | str:
    return read_date(value) if isinstance(value, date) or re.search(r"\d{4}", str(value)) else _region(str(value))


@cache
def _region(written: str) -> str:
    import holidays

    region = re.sub(r"[ _/]", "-", written.strip().upper())
    country, _, part = region.partition("-")
    try:
        holidays.country_holidays(country, subdiv=part or None)
    except (NotImplementedError, TypeError):
        fix = "Write 2027-12-24, or a code such as US or DE-BY."
        raise ValueError(f"'{one_line(written, 60)}' is no date or country. {fix}") from None
    return region


def _read_weekday(value: Any) -> str:
    word = plain_words(value)
    if len(word) < 3 or not (names := [name for name in WEEKDAYS if name.startswith(word)]):
        raise ValueError(f"'{one_line(str(value), 60)}' is not a day of the week. Write it as in [friday, saturday].")
    return names[0]


def way_of_sending(written: object) -> str:
    """Normalise the name of a way to send a notice, so that "by E-mail" is "email"."""
    return plain_words(written).replace("e mail", "email").removeprefix("by ")


def _read_receipt(value: Any) -> Any:
    return {way_of_sending(way): rule for way, rule in value.items()} if isinstance(value, dict) else {ANY_WAY: value}


def _read_audits(value: Any) -> Any:
    match = re.fullmatch(r"(\w+)(?: times)? (?:a|per|each) (?:calendar )?year", plain_words(value))
    return (read_count(match[1]) or match[1]) if match else value


def _read_month_rule(value: Any) -> Any:
    return _MONTH_RULES.get(plain_words(value), value)


_as_text = PlainSerializer(str, return_type=str)
Date = Annotated[Day, AfterValidator(in_range)]
Length = Annotated[Period, _reader(read_period), _as_text]
FromDiscovery = Annotated[Period, _reader(read_period, ("discovery",)), _as_text]
FromNotice = Annotated[Period, _reader(read_period, ("receipt", "notice")), _as_text]
FromSending = Annotated[Period, _reader(read_period, ("notice",)), _as_text]
FromCure = Annotated[Period, _reader(read_period, ("end of cure",)), _as_text]
FromMiss = Annotated[Period, _reader(read_period, ("month end", "fix", "discovery")), _as_text]


class Contract(Model):
    vendor: Text
    reference: Text | None = None
    """The contract and its section."""
    text: Text | None = None
    """The promise, in the contract's words."""
    may_test: bool = True
    """If false, the card is watched and the endpoint is never called."""
    may_share: bool | None = None
    """Whether results may be shown to anyone but the two parties."""
    share_only: Text | None = None
    """The condition on sharing, as in "with enough detail to replicate"."""

    time_zone: Annotated[Text, AfterValidator(_read_zone)] | None = None
    """The zone in which days begin and end, as in America/New_York. The default is UTC."""
    holidays: Several[Annotated[date | str, _reader(_read_holiday), _as_text]] = ()
    """Dates, and countries or regions such as US and DE-BY."""
    weekend: Annotated[Several[Annotated[str, _reader(_read_weekday)]], Field(max_length=3)] = WEEKDAYS[-2:]
    """The days of the week that are not business days."""
    next_business_day: bool | None = None
    """Whether a period that ends on a day off is extended. If unset, the vendor's periods are and yours are not."""
    receipt: Annotated[
        dict[str, FromSending], BeforeValidator(_read_receipt, json_schema_input_type=dict[str, str] | str)
    ] = {}
    """When a notice counts as received, by way of sending, as in {email: when sent, courier: 1 business day}."""

    renews: Date | None = None
    """The first day of the next term."""
    renews_every: Length | None = None
    """The length of a term, as in "12 months"."""
    renewal_notice: Annotated[Period | date, _reader(_period_or_day), _as_text] | None = None
    """The time for notice of non-renewal: "30 days before renewal", "60 days before end of term", or the last day."""

    breach_notice: FromDiscovery | None = None
    """Your time to give notice of a breach, as in "45 days from discovery"."""
    cure: FromNotice | None = None
    """The vendor's time to cure, as in "30 days from receipt"."""
    exit_window: FromCure | None = None
    """Your time to give notice of exit over a breach, as in "30 days from end of cure"."""
    change_window: FromNotice | None = None
    """Your time to give notice of exit after the vendor announces a change, as in "5 business days from notice"."""
    exit_notice: FromNotice | None = None
    """The time from your notice of exit to the contract's end."""
    refund: Literal["prorated"] | None = None
    """The refund on exit. With `prorated`, the fees for the rest of the term come back."""

    fee: Annotated[Fee, _reader(read_fee), _as_text] | None = None
    """The fee and what it pays for, as in "20,000 USD a month"."""
    month_result: Annotated[Literal["mean", "worst", "best", "last"], BeforeValidator(_read_month_rule)] = "mean"
    """How a month's checks make its score."""
    credits: Tiers = ()
    """The tiers of credit for a missed month, as in {below 84: 10%, below 80: 25%}."""
    credit_cap: Annotated[Cap, _reader(read_cap), _as_text] | None = None
    """The limit on credits, as in "8% of the term" or "50% of the month"."""
    sole_remedy: bool = False
    """Whether credits are the only remedy for a miss."""
    claim: FromMiss | None = None
    """Your time to claim a credit, as in "7 days from month end"."""
    misses: Annotated[Misses, _reader(read_misses), _as_text] | None = None
    """The missed months that allow exit, as in "2 in 3 months"."""
    miss_notice: FromMiss | None = None
    """Your time to give notice of a miss. A miss counts only if you gave notice in time."""

    retires: Date | None = None
    """The day on which the model is shut down."""
    retirement_notice: FromNotice | None = None
    """The warning that the vendor must give before it retires the model, as in "6 months"."""
    audits: (
        Annotated[int, Field(ge=1, le=366), BeforeValidator(_read_audits, json_schema_input_type=int | str)] | None
    ) = None
    """How often you may audit in a calendar year, as in "once a year". A notice of change earns one more."""

    @model_validator(mode="after")
    def _terms_fit(self) -> Self:
        for key, needed in _NEEDS.items():
            if getattr(self, key) and not getattr(self, needed):
                raise FieldError(f"means nothing without '{needed}'. Add that too.", key)
        if self.renews_every and not self.renews_every.months:
            raise FieldError("must be counted in months or years, as in '12 months'.", "renews_every")
        if not self.renews_every and (self.refund or (self.credit_cap and self.credit_cap.base == "term")):
            key = "refund" if self.refund else "credit_cap"
            raise FieldError("needs the term. Add 'renews' and 'renews_every'.", key)
        if isinstance(self.renewal_notice, date) and self.renews and self.renewal_notice > self.renews:
            raise FieldError(f"is after the renewal on {self.renews}. Check both dates.", "renewal_notice")
        tiers = sorted(self.credits, key=lambda tier: tier.below)
        if any(low.below == high.below or low.credit < high.credit for low, high in pairwise(tiers)):
            problem = "each tier needs its own bound, and a lower score cannot earn less. Check them."
            raise FieldError(problem, "credits")
        return self

    @property
    def counts_months(self) -> bool:
        """Whether any term depends on a month's score."""
        return bool(self.credits or self.claim or self.misses)
