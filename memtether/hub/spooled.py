"""Taking in the messages that hooks left in the spool."""

import contextvars
from collections.abc import Callable

from pydantic import BaseModel, ValidationError

from memtether import spool
from memtether.errors import InvalidInput, StorageError
from memtether.hub.engine import Engine
from memtether.store.database import Busy

_taking = contextvars.ContextVar("taking", default=False)


class Spooled(BaseModel):
    """A prompt, redacted already. `key` is its turn's."""

    client: str
    session: str
    folders: list[str]
    key: str
    text: str
    time: int


def take_spooled(engine: Engine, hear: Callable[[Spooled], None], patience: float | None) -> None:
    """Pass each to `hear`, in the order said, unless the database stays locked for longer than `patience`."""
    if _taking.get():  # hearing one makes calls of its own
        return
    token = _taking.set(True)
    try:
        with engine.surviving("reading the spool"):
            _take_each(engine, hear, patience)
    finally:
        _taking.reset(token)


def _take_each(engine: Engine, hear: Callable[[Spooled], None], patience: float | None) -> None:
    for path in spool.waiting(engine.home):
        with spool.claim(path) as entry:
            if entry is None:
                continue
            try:
                with engine.database.write(durable=False, patience=patience):
                    pass
                hear(Spooled.model_validate_json(entry.read()))
            except Busy:
                return
            except (ValidationError, InvalidInput):
                entry.done()
                raise StorageError(f"{path} was cut off or malformed, so that one message is lost.") from None
            entry.done()
