"""Reads fees, credits, caps and misses as a contract words them."""

import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from driftwatch.base.text import one_line
from driftwatch.spec.fields import Model, Points
from driftwatch.spec.periods import plain_words, read_count

_CURRENCY = r"[A-Z]{3}\b|[A-Z]{0,2}[$€£¥₹₩]|kr\b"
_MONEY = re.compile(
    rf"(?P<before>{_CURRENCY}|[A-Z]{{3}})? ?(?P<digits>\d(?:[\d.,' ]{{0,18}}\d)?) ?(?P<after>{_CURRENCY})?(?P<rest>.*)",
    re.IGNORECASE,
)
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12, "annum": 12, "annual": 12}


def cents(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


@dataclass(frozen=True)
class Fee:
    amount: Decimal
    currency: str
    months: int
    """The number of months that the amount pays for."""

    @property
    def monthly(self) -> Decimal:
        return self.amount / self.months

    def written(self, amount: Decimal) -> str:
        """Write an amount in this fee's currency."""
        digits = f"{cents(amount):,}"
        return f"{digits} {self.currency}" if self.currency.isalpha() else f"{self.currency}{digits}"

    def __str__(self) -> str:
        unit = next(unit for unit, months in _MONTHS_IN.items() if months == self.months)
        return f"{self.written(self.amount)} a {unit}"


def read_fee(value: Any) -> Fee:
    text = one_line(str(value), 80)
    match = _MONEY.fullmatch(re.sub(r"(?i) per ", " a ", text))
    span = match and re.fullmatch(rf"(?:a |each |/ ?)?({'|'.join(_MONTHS_IN)})(?:ly)?", plain_words(match["rest"]))
    if not match or not span:
        raise ValueError(f"'{text}' is not a fee. Give the amount and what it pays for, as in '20,000 USD a month'.")
    return Fee(_amount(match["digits"]), (match["before"] or match["after"] or "").upper(), _MONTHS_IN[span[1]])


def _amount(digits: str) -> Decimal:
    if re.fullmatch(r"\d{1,3}\.\d{3}", digits):
        raise ValueError(f"'{digits}' can be read two ways. Write {digits.replace('.', '')} or {digits[:-1]}.")
    parts = re.fullmatch(r"(\d+|\d{1,3}(?:[.,' ]\d{2,3})*[.,' ]\d{3})(?:[.,](\d{1,2}))?", digits)
    if not parts:
        raise ValueError(f"'{digits}' is not an amount. Write it as in 20000.00.")
    return Decimal(re.sub(r"\D", "", parts[1]) + "." + (parts[2] or "0"))


@dataclass(frozen=True)
class Cap:
    """The limit on credits, as a share of the fees of a month, a year or the term."""

    percent: Decimal
    base: Literal["month", "year", "term"]

    def __str__(self) -> str:
        return f"{self.percent}% of the {self.base}'s fees"


def read_cap(value: Any) -> Cap:
    match = re.fullmatch(r"(\d{1,3}(?:[.,]\d{1,4})?) ?(?:%|per ?cent) (.+)", plain_words(value))
    words = match[2] if match else ""
    if match and (percent := Decimal(match[1].replace(",", "."))) <= 100:
        if re.search(r"year|annual|(?:12|twelve) month", words):
            return Cap(percent, "year")
        if re.search(r"(?<!\d )month(?!s)", words):
            return Cap(percent, "month")
        if re.search(r"\bterm|subscription", words):
            return Cap(percent, "term")
    fix = "Write a share of the month, the year or the term, as in '8% of the term'."
    raise ValueError(f"'{one_line(str(value), 80)}' is not a cap. {fix}")


@dataclass(frozen=True)
class Misses:
    """The rule that allows exit after `times` missed months within `months` months."""

    times: int
    months: int

    def __str__(self) -> str:
        return f"{self.times} in {self.months} months"


def read_misses(value: Any) -> Misses:
    shape = r"(?:any )?(.+?)(?: miss(?:es)?| months?| times)? (?:in|of|out of|within) (?:any )?(.+?)"
    text = re.sub(r"^(\w+) consecutive months$", r"\1 in \1", plain_words(value)[:80])
    match = re.fullmatch(shape + r"(?: consecutive| rolling)?(?: calendar)?(?: months?)?", text)
    times, months = map(read_count, match.groups()) if match else (None, None)
    if not times or not months or not times <= months <= 60:
        fix = "Write it as in '2 in 3 months', up to 60 months."
        raise ValueError(f"'{one_line(str(value), 80)}' is not a count of misses. {fix}")
    return Misses(times, months)


def _read_share(value: Any) -> Any:
    if isinstance(value, float) and 0 < value < 1:
        raise ValueError(f"{value} can be read two ways. Write {value}% or {value * 100:g}%.")
    return value


class Tier(Model):
    below: Points
    """The score under which a month earns the credit. A score that equals it does not."""
    credit: Annotated[Points, BeforeValidator(_read_share)]
    """The credit, in per cent of that month's fee."""


def _read_tiers(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if "credit" in map(plain_words, value):
        return [value]
    bounds = (re.sub(r"^(?:below|under|less than|<) ?", "", plain_words(bound)) for bound in value)
    return [{"below": bound, "credit": credit} for bound, credit in zip(bounds, value.values(), strict=True)]


Tiers = Annotated[
    tuple[Tier, ...],
    Field(max_length=50),
    BeforeValidator(_read_tiers, json_schema_input_type=list[Tier] | dict[str, str | float]),
]
