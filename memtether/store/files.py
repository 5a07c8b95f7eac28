"""What a failure of a file means."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from memtether.errors import StorageError


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn a failure of the disk into an error that names the remedy."""
    try:
        yield
    except BrokenPipeError:
        raise  # whoever was reading an export has stopped; the file is fine
    except OSError as error:
        raise StorageError(
            f"Cannot use {error.filename or path}: {error.strerror}. Mend that and try again."
        ) from error
