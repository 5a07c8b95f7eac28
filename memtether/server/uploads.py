"""Where a file that is sent to the service lies while it is imported."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

import anyio
from starlette.requests import Request

from memtether.errors import StorageError

_UPLOADS = "uploads"


@contextlib.asynccontextmanager
async def received(request: Request, home: Path, name: str) -> AsyncIterator[Path]:
    """The request's body as an owner-only file of that name, which is deleted afterwards."""
    with contextlib.ExitStack() as cleanup:
        try:
            (home / _UPLOADS).mkdir(mode=0o700, exist_ok=True)
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(dir=home / _UPLOADS, prefix=f"{os.getpid()}-"))
            async with await anyio.open_file(Path(folder, name), "wb") as file:
                async for chunk in request.stream():
                    await file.write(chunk)
        except OSError as error:
            raise StorageError(f"The service cannot store the file: {error.strerror}. Mend that and retry.") from error
        yield Path(folder, name)


def drop_abandoned(home: Path) -> None:
    """A service that was killed leaves its uploads behind, and nothing in those is redacted."""
    import psutil

    for folder in (home / _UPLOADS).glob("[0-9]*-*"):
        pid = int(folder.name.partition("-")[0])
        if pid == os.getpid() or not psutil.pid_exists(pid):
            shutil.rmtree(folder)
