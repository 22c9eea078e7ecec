"""Reads the channels and the heartbeat from a driftwatch.yaml whose rest is broken, so that they can tell of it."""

import re
import textwrap
from contextlib import suppress
from pathlib import Path
from typing import Any

from driftwatch.base.decoding import decode_text
from driftwatch.base.errors import InputError
from driftwatch.base.files import read_bytes
from driftwatch.spec.loading import MAX_FILE_BYTES, validate
from driftwatch.spec.workspace import SETTINGS_FILE, Settings
from driftwatch.spec.yamlfile import ParsedYaml, parse_yaml

_ENTRY = r"""(?im)^( *)["']?{key}["']? *:.*(?:\n\1[ }}].*|\n *(?:#.*)?$)*"""


def salvage_settings(root: Path) -> Settings:
    """Each channel, the heartbeat and `overdue_after_days`, as far as each can be read by itself."""
    try:
        text = decode_text(read_bytes(root / SETTINGS_FILE, MAX_FILE_BYTES), SETTINGS_FILE).replace("\r\n", "\n")
    except InputError:
        return Settings()
    written = _mapping(text)
    if written is None:
        written = {key: _entry(text, key) for key in ("heartbeat", "overdue_after_days", "alerts")}
        written["alerts"] = written["alerts"] or _channels(text)
    written = {str(key).casefold(): value for key, value in written.items()}
    channels = written["alerts"] if isinstance(written.get("alerts"), dict) else {}
    return Settings().model_copy(
        update={
            "heartbeat": _alone(root, "heartbeat", written.get("heartbeat")).heartbeat,
            "overdue_after_days": _alone(
                root, "overdue_after_days", written.get("overdue_after_days")
            ).overdue_after_days,
            "alerts": {
                name: channel
                for key, entry in channels.items()
                for name, channel in _alone(root, "alerts", {key: entry}).alerts.items()
            },
        }
    )


def _alone(root: Path, key: str, value: object) -> Settings:
    with suppress(InputError):
        return validate(Settings, ParsedYaml(SETTINGS_FILE, value={key: value}, folder=root))
    return Settings()


def _mapping(text: str) -> dict[str, Any] | None:
    """None where the text is not YAML."""
    try:
        value = parse_yaml(textwrap.dedent(text).rstrip(", \n"), SETTINGS_FILE).value
    except InputError:
        return None
    return value if isinstance(value, dict) else {}


def _entry(text: str, key: str) -> object:
    """The value of a key, from its own lines alone, or from the first of them."""
    for entry in re.finditer(_ENTRY.format(key=key), text):
        for lines in (entry[0], entry[0].partition("\n")[0]):
            if value := next(iter((_mapping(lines) or {}).values()), None):
                return value
    return None


def _channels(text: str) -> dict[str, Any]:
    """Each channel from its own lines, where another channel's are not YAML."""
    sections = (entry[0].partition("\n")[2] for entry in re.finditer(_ENTRY.format(key="alerts"), text))
    entries = (entry[0] for section in sections for entry in re.finditer(_ENTRY.format(key=r"\w[^:\n]*?"), section))
    return {name: channel for entry in entries for name, channel in (_mapping(entry) or {}).items()}
