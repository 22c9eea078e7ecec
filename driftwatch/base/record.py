"""The base of every result that is printed as JSON or stored."""

from pydantic import BaseModel, ConfigDict

Interval = tuple[float, float]
"""The low and high end of an interval, as a record holds them."""


class Record(BaseModel):
    """Stored records are read by later releases, so a field that is added needs a default."""

    model_config = ConfigDict(frozen=True, defer_build=True, json_schema_serialization_defaults_required=True)
