"""What is never stored, what is stored encrypted, and what is hidden from indexes, logs and models."""

from importlib import import_module

TYPE_CHECKING = False  # the prompt hook imports `storable` and counts milliseconds, so the rest waits until it is used
if TYPE_CHECKING:
    from memtether.privacy.credentials import redact
    from memtether.privacy.discretion import WITHHELD
    from memtether.privacy.guard import Guard
    from memtether.privacy.sealing import SEALED_MARK
    from memtether.privacy.storing import storable

__all__ = ["SEALED_MARK", "WITHHELD", "Guard", "redact", "storable"]

_MODULES = {
    "SEALED_MARK": "sealing",
    "WITHHELD": "discretion",
    "Guard": "guard",
    "redact": "credentials",
    "storable": "storing",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
