"""What of a request's arguments may leave a joined device."""

from collections.abc import Mapping
from typing import Any

from memtether.privacy.discretion import without_private_spans
from memtether.privacy.storing import storable

_TYPED = ("text", "message", "query")  # these can be off the record as a whole


def sendable(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Without what the service would never store anyway."""
    return {name: _sendable(name, value) if isinstance(value, str) else value for name, value in arguments.items()}


def _sendable(name: str, text: str) -> str:
    """A statement keeps its labelled values, since only the service knows which of them to seal."""
    return storable(text) if name in _TYPED else without_private_spans(text)
