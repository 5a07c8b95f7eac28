"""The home folder and the files in it."""

import os
import tempfile
from pathlib import Path

DEFAULT_HOME = "~/.memtether"
CONFIG_FILE = "config.yaml"
KEY_FILE = "secret.key"
LOG_FILE = "logs/service.log"

_SYNCED_FOLDERS = ("dropbox", "onedrive", "google drive", "googledrive", "mobile documents", "cloudstorage", "icloud",
                   "nextcloud", "nutstore", "坚果云", "baidusyncdisk")  # fmt: skip


def find_home(home: str | os.PathLike[str] | None = None) -> Path:
    """The given folder, else `$MEMTETHER_HOME`, else `~/.memtether`."""
    return Path(home or os.environ.get("MEMTETHER_HOME") or DEFAULT_HOME).expanduser().absolute()


def synced_folder(path: Path) -> str | None:
    """The name of the cloud-synced folder that holds `path`, if any. Syncing a live SQLite file damages it."""
    return next((part for part in path.resolve().parts if part.lower().startswith(_SYNCED_FOLDERS)), None)


def write_atomically(path: Path, data: bytes, *, replace: bool = True) -> None:
    """Write a file whole or not at all, keeping its mode and any link to it. A new file is owner-only.

    With `replace=False` the first of several racing writers wins and the others get FileExistsError.
    """
    path = path.resolve()
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        if not replace:
            path.hardlink_to(draft)
            return
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def bundled(name: str) -> Path:
    """`dashboard` or `sample_data`: inside the package when it came as a wheel, beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / name if (package / name).is_dir() else package.parent / name
