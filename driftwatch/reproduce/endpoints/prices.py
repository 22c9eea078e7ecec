"""An endpoint's price: the user's own, or else the list price in the data that comes with genai-prices.

That package can also fetch newer data. This is never done, so a price changes only with an upgrade.
"""

import re
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from driftwatch.base.clock import utc_now
from driftwatch.base.errors import InputError
from driftwatch.spec.endpoint import APIS, Endpoint, Price
from driftwatch.spec.secret import expand

if TYPE_CHECKING:
    from genai_prices.types import Provider

_CUSTOMER_NAMED = ("azure", "databricks", "modal")
"""The providers whose customers name the deployment, so that the name does not say which model it is."""
_NOT_A_VERSION = re.compile(r"20\d\d-?\d\d-?\d\d|(?<=-)(\d\d-20\d\d|\d\d-\d\d|\d{3,4})\b|-v\d(:\d)?$|-\d:\d$")


class ListPrice(Price):
    """A price in US dollars that the user did not give."""


def price_of(endpoint: Endpoint) -> Price | None:
    """Return the user's price, or else the list price, or None if the provider or the model is not known."""
    if endpoint.price or not endpoint.is_http or endpoint.extra_body.keys() & {"service_tier", "speed"}:
        return endpoint.price
    try:
        url, model = (expand(text or "", where="") for text in (endpoint.base_url, endpoint.model))
        parts = urlsplit(url)
    except (InputError, ValueError):
        return None
    if url and not (parts.scheme == "https" and parts.hostname):
        return None
    return _list_price(APIS[endpoint.api].provider, parts.hostname, parts.path, model)


@cache
def _list_price(default_provider: str | None, host: str | None, path: str, model: str) -> ListPrice | None:
    from genai_prices.data import providers  # It takes a quarter of a second to load.

    matching = (entry for entry in providers if (_serves(entry, host, path) if host else entry.id == default_provider))
    provider = next(matching, None)
    if provider is None or provider.id in _CUSTOMER_NAMED:
        return None
    listed = provider.find_model(model.removeprefix("models/"), all_providers=providers)
    # Some entries match by prefix, and so would lend their price to a later release.
    if listed is None or not _versions(model.rpartition("/")[2]) <= _versions(f"{listed.id} {listed.name}"):
        return None
    prices = listed.get_prices(utc_now())
    sent, generated, cached = map(_base_rate, (prices.input_mtok, prices.output_mtok, prices.cache_read_mtok))
    return None if sent is None or generated is None else ListPrice(input=sent, output=generated, cached_input=cached)


def _serves(provider: "Provider", host: str, path: str) -> bool:
    """Whether the provider's pattern matches the whole host or, if it ends with a dot, all but the top-level domain."""
    if not (found := re.match(provider.api_pattern, f"https://{host}{path}")):
        return False
    rest = f"https://{host}"[found.end() :]
    return not rest or (found[0].endswith(".") and rest.isalpha())


def _versions(name: str) -> set[str]:
    """Return the version numbers in a model's name, without dates and revisions."""
    return set(re.findall(r"\d+", _NOT_A_VERSION.sub("", name))) - {"0"}


def _base_rate(rate: Any) -> float | None:
    """Return the lowest tier of a rate. The higher tiers are for very long prompts."""
    return None if rate is None else float(getattr(rate, "base", rate))
