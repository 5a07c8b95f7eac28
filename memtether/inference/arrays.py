"""Files of named arrays, which hold what is learned on top of an embedder."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memtether.home import write_atomically


def save_arrays(path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    archive = io.BytesIO()
    np.savez_compressed(archive, allow_pickle=False, **arrays)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, archive.getvalue())


def load_arrays(path: Path) -> dict[str, NDArray[Any]]:
    with np.load(io.BytesIO(path.read_bytes())) as archive:
        return dict(archive)
