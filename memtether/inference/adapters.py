"""The shipped adapters: small updates that make an embedder read pairs of statements, or spans of a message."""

import functools
import hashlib
from pathlib import Path
from typing import Literal, get_args

from memtether.assets import ASSETS

Adapter = Literal["pairs", "spans"]

ROLES = 4  # the kinds of token that an adapted model tells apart
FIRST_POSITION = 2  # XLM-RoBERTa keeps those below it for padding

_WEIGHTS = ASSETS / "adapters"


def adapter_path(model: str, adapter: Adapter) -> Path:
    return _WEIGHTS / f"{adapter}-{hashlib.sha256(model.encode()).hexdigest()[:12]}.npz"


def shipped_adapters(model: str) -> list[Adapter]:
    return [adapter for adapter in get_args(Adapter) if adapter_path(model, adapter).exists()]


@functools.cache
def adapters_digest(model: str) -> str:
    """Empty for a model that has no adapter."""
    files = (adapter_path(model, adapter) for adapter in shipped_adapters(model))
    return "".join(hashlib.sha256(file.read_bytes()).hexdigest() for file in files)
