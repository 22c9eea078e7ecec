"""The base of every result that is printed as JSON or stored."""

from collections.abc import Collection
from typing import Any

from pydantic import BaseModel, ConfigDict

Interval = tuple[float, float]
"""The low and high end of an interval, as a record holds them."""


class Record(BaseModel):
    """Stored records are read by later releases, so a field that is added needs a default."""

    model_config = ConfigDict(frozen=True, defer_build=True, json_schema_serialization_defaults_required=True)


def shared_fields(source: object, target: type[Any], *, without: Collection[str] = ()) -> dict[str, Any]:
    """Return the attributes of `source` that are also fields of `target`, a pydantic model or a dataclass.

    A field that is added to both is copied from then on, so name the fields one by one wherever some are private.
    """
    names = target.model_fields if issubclass(target, BaseModel) else target.__dataclass_fields__
    return {name: getattr(source, name) for name in names if name not in without and hasattr(source, name)}
