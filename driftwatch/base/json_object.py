"""The type of a parsed JSON object whose shape has not been checked."""

from typing import Any

Json = dict[str, Any]
