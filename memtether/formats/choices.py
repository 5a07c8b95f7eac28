"""What a file cannot say about itself, and asking for it."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import Literal

from memtether.errors import InvalidInput


@dataclass(frozen=True, slots=True)
class Options:
    """`zone` is that of times written without one, by default the system's."""

    day_first: bool | None = None
    encoding: str | None = None
    zone: tzinfo | None = None


class Ambiguous(InvalidInput):
    """A file that reads more than one way. Import it again with `option` set to a key of `readings`.

    Each reading shows a piece of the file as that choice would have it, so that a person can pick.
    """

    def __init__(
        self, message: str, option: Literal["day_first", "encoding"], readings: dict[bool, str] | dict[str, str]
    ) -> None:
        super().__init__(message)
        self.option = option
        self.readings = readings


def located(error: InvalidInput, place: str) -> InvalidInput:
    """The same error, led by where in which file it was met."""
    error.args = (f"{place}: {error}",)
    return error
