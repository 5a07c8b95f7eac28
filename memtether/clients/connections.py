"""Connecting a client, disconnecting it, and telling which are connected."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from memtether.clients.documents import Document
from memtether.clients.entries import ConfigEntry, hook_entries, plugin_source, server_entry, stored_token
from memtether.clients.table import CLIENTS, Basis, Client, Hooks, Plugin
from memtether.errors import InvalidInput, Unauthorized
from memtether.home import write_atomically
from memtether.models import Token
from memtether.namespaces import EVERY_PROJECT

if TYPE_CHECKING:
    from memtether.hub import Hub

State = Literal["connected", "outdated", "broken", "detected", "not found"]

BACKUP_SUFFIX = ".memtether-backup"


@dataclass(frozen=True, slots=True)
class Status:
    """How a client stands. `outdated` entries name another home or installation; `problem` says how to mend it."""

    id: str
    name: str
    state: State
    path: Path
    hooks: bool
    basis: Basis
    problem: str = ""


@dataclass(frozen=True, slots=True)
class Change:
    """A file's new text, or None to delete it. `holds` names what of ours is in it."""

    path: Path
    holds: str
    text: str | None = field(repr=False)


@dataclass(frozen=True, slots=True)
class _File:
    path: Path
    holds: str
    entries: list[ConfigEntry]
    required: dict[str, Any]

    @property
    def backup(self) -> Path:
        return self.path.with_name(self.path.name + BACKUP_SUFFIX)

    def has_ours(self, document: Document) -> bool:
        return any(entry.find(document) for entry in self.entries)

    def back_up(self, document: Document) -> None:
        """Keep what the file is without us. Having no backup means that we made the file."""
        if not self.path.exists():
            self.backup.unlink(missing_ok=True)
            return
        ours = self.has_ours(document)
        text = self.disconnected(document) if ours else document.text
        if text is not None and not (ours and self.backup.exists()):
            write_atomically(self.backup, text.encode())
            shutil.copymode(self.path, self.backup)

    def connected(self, document: Document) -> Document:
        for key, value in self.required.items():
            if key not in document.data:
                document = document.put((key,), value)
        for entry in self.entries:
            document = entry.added_to(document)
        return document

    def disconnected(self, document: Document) -> str | None:
        """The original text if only we have changed the file since, else the present text less our entries."""
        original = Document(self.path, Document.read(self.backup).text)
        if self.connected(original) == document:
            return original.text if self.backup.exists() else None
        for entry in self.entries:
            document = entry.removed_from(document, original)
        return document.text if self.backup.exists() or document.text.strip("{}\n") else None


@dataclass(frozen=True, slots=True)
class _PluginFile(_File):
    """A file that is wholly ours, and known by its first words."""

    source: str

    def has_ours(self, document: Document) -> bool:
        return document.text.startswith(self.source.partition(".")[0])

    def connected(self, document: Document) -> Document:
        if document.text and not self.has_ours(document):
            raise document.refusal("it is another plugin of the same name")
        return Document(self.path, self.source)

    def disconnected(self, document: Document) -> None:
        return None


def statuses(home: Path) -> list[Status]:
    return [status(client, home) for client in CLIENTS]


def connected_clients(home: Path) -> list[Client]:
    return [client for client in CLIENTS if status(client, home).state == "connected"]


def status(client: Client, home: Path) -> Status:
    state: State = "detected" if client.installed else "not found"
    problem = ""
    try:
        if plan_disconnect(client, home):
            state = "connected"
            # Hooks are optional, so only files that hold something of ours are compared.
            if plan_connect(client, home, hooks=has_hooks(client, home)):
                state = "outdated"
                problem = f"It is set up for another home or installation. Run `memtether connect {client.id}`."
    except InvalidInput as error:
        state, problem = "broken", str(error)
    return Status(client.id, client.name, state, client.config_path, client.hooks is not None, client.basis, problem)


def plan_connect(client: Client, home: Path, *, hooks: bool = True, token: str | None = None) -> list[Change]:
    """What connecting would write. Raises InvalidInput, naming the file, if one cannot be edited."""
    if client.hides and client.path(client.hides).exists() and not client.config_path.exists():
        raise InvalidInput(
            f"{client.name} would stop reading {client.path(client.hides)} if {client.config_path.name} were created. "
            f"Convert it in {client.name} first."
        )
    if hooks and isinstance(client.hooks, Hooks):
        _check_hides_none(client, client.hooks)
    changes = []
    token = stored_token(client, home) if token is None else token
    for file in _files(client, home, token or "", hooks):
        document = Document.read(file.path)
        if (connected := file.connected(document)) != document:
            changes.append(Change(file.path, file.holds, connected.text))
    return changes


def plan_disconnect(client: Client, home: Path) -> list[Change]:
    return [
        Change(file.path, file.holds, file.disconnected(document))
        for file in _files(client, home, stored_token(client, home) or "")
        if file.has_ours(document := Document.read(file.path))
    ]


def connect(hub: "Hub", client: Client, *, hooks: bool = True) -> list[Change]:
    """Give a client its token, MCP entry and hooks."""
    _check_writable(plan_connect(client, hub.home, hooks=hooks))
    token = None if has_valid_token(hub, client) else _replace_token(hub, client)
    return install(client, hub.home, hooks=hooks, token=token)


def install(client: Client, home: Path, *, hooks: bool, token: str | None) -> list[Change]:
    """Write a client's entries. Each file is first copied to `<name>.memtether-backup`.

    With None it keeps the token that it has. On a joined device, an empty one stands for the device's.
    """
    changes = plan_connect(client, home, hooks=hooks, token=token)
    _check_writable(changes)
    files = {file.path: file for file in _files(client, home, "")}
    for change in changes:
        file = files[change.path]
        with _writing(file.path):
            file.path.parent.mkdir(parents=True, exist_ok=True)
            file.back_up(Document.read(file.path))
            if file.path == client.config_path and file.path.exists():
                file.path.chmod(0o600)  # it is about to hold the token
            _write(change)
    return changes


def disconnect(hub: "Hub", client: Client) -> list[Change]:
    """Take a client's entries out and revoke its token. Its memories stay."""
    _check_writable(plan_disconnect(client, hub.home))
    if _token_name(hub, client) == client.id:
        hub.revoke_token(client.id)
    return uninstall(client, hub.home)


def uninstall(client: Client, home: Path) -> list[Change]:
    changes = plan_disconnect(client, home)
    _check_writable(changes)
    backups = {file.path: file.backup for file in _files(client, home, "")}
    for change in changes:
        with _writing(change.path):
            _write(change)
            if (backup := backups[change.path]).exists():
                shutil.copymode(backup, change.path)
                backup.unlink()
    return changes


def has_valid_token(hub: "Hub", client: Client) -> bool:
    return _token_name(hub, client) is not None


def has_restricted_token(hub: "Hub", client: Client) -> bool:
    name = _token_name(hub, client)
    return any(token.name == name and _is_restricted(token) for token in hub.tokens())


def _is_restricted(token: Token) -> bool:
    shared = EVERY_PROJECT in token.namespaces
    return bool(token.private or token.read_only or token.tags or token.types or not shared)


def _token_name(hub: "Hub", client: Client) -> str | None:
    try:
        return hub.authenticate(stored_token(client, hub.home)).caller.name
    except Unauthorized:
        return None


def _replace_token(hub: "Hub", client: Client) -> str:
    """A new secret for a client that has lost its own. A token that the user restricted is never widened."""
    for old in hub.tokens():
        if old.name == client.id and not old.revoked_at:
            if _is_restricted(old):
                raise InvalidInput(
                    f"A restricted token named {old.name} exists. Run `memtether token revoke {old.name}` first."
                )
            hub.revoke_token(old.name)
    return hub.create_token(client.id, shared=True)[1]


def has_hooks(client: Client, home: Path) -> bool:
    file = _hooks_file(client, home)
    return file is not None and file.has_ours(Document.read(file.path))


def _hooks_file(client: Client, home: Path) -> _File | None:
    if (hooks := client.hooks) is None:
        return None
    if isinstance(hooks, Plugin):
        return _PluginFile(client.path(hooks.file), "plugin", [], {}, plugin_source(client, home))
    return _File(client.path(hooks.file), "hooks", hook_entries(client, hooks, home), hooks.required)


def _files(client: Client, home: Path, token: str, hooks: bool = True) -> list[_File]:
    server = _File(client.config_path, "MCP server", [server_entry(client, home, token)], client.required)
    if not hooks or (file := _hooks_file(client, home)) is None:
        return [server]
    if file.path == server.path:
        return [_File(file.path, "MCP server and hooks", server.entries + file.entries, server.required)]
    return [server, file]


def _check_hides_none(client: Client, hooks: Hooks) -> None:
    ours = client.path(hooks.file)
    if hooks.hides and not ours.exists() and Document.read(older := client.path(hooks.hides)).get(("hooks",)):
        raise InvalidInput(
            f"{client.name} would stop running the hooks in {older} if {ours.name} were created. "
            f"Move them to {ours} first, or pass --no-hooks."
        )


def _check_writable(changes: list[Change]) -> None:
    for change in changes:
        if change.path.exists() and not os.access(change.path, os.W_OK):
            raise InvalidInput(f"{change.path} is read-only, so it was left alone. Make it writable and try again.")


def _write(change: Change) -> None:
    if change.text is None:
        change.path.unlink()
    else:
        write_atomically(change.path, change.text.encode())


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInput(f"Cannot write {path}: {error.strerror}. Mend that and try again.") from error
