"""Leaves componentize-py out of a build on Alpine, where it has no wheel. No dependency marker can name musl."""

from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging import tags


class WithoutComponentizeOnMusl(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        if any(tag.startswith("musllinux") for tag in tags.platform_tags()):
            needed = metadata["dependencies"]
            metadata["dependencies"] = [line for line in needed if not line.startswith("componentize-py")]
