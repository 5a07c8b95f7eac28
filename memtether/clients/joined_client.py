"""What the commands use in place of a Hub on a joined device."""

import json
import logging
from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx

from memtether.clients.device_sync import DeviceSync
from memtether.clients.joining import client_of
from memtether.errors import MemTetherError, NotFound, Unauthorized
from memtether.formats import projection
from memtether.home import write_atomically
from memtether.home.config import ConfigFile
from memtether.home.joined import DEVICE_SETTINGS, PROJECTIONS_FILE, JoinedService, services_setting
from memtether.models import ImportSummary, Memory, Projection
from memtether.privacy.outgoing import sendable
from memtether.sdk import MemoryClient
from memtether.settings import Settings

log = logging.getLogger(__name__)


class JoinedClient(MemoryClient):
    """The service's memory, with this device's own settings. What hooks have spooled is sent before anything else."""

    def __init__(self, home: Path, service: JoinedService) -> None:
        super().__init__(service.url, service.token, verify=service.trust(), trust_env=False)
        self.home = self._home = home
        self.url, self._service = service.url, service
        self._config, self._sync = ConfigFile(home), DeviceSync(home, service, log.warning)
        self._is_caught_up = self._has_written = False

    @property
    def settings(self) -> Settings:
        return self._config.settings

    @cached_property
    def default_namespace(self) -> str:
        return self.membership().namespace

    def close(self) -> None:
        try:
            if self._has_written:  # this device's copies may hold what has just been changed or erased
                self._sync.catch_up()
                self.refresh_projections()
        except MemTetherError as error:
            log.warning("This device's briefings and projections could not be refreshed. %s", error)
        finally:
            super().close()

    def unsent(self) -> int:
        return self._sync.unsent()

    def knows(self, token: str) -> bool:
        try:
            with client_of(self._service, token) as other:
                other.membership()
        except Unauthorized:
            return False
        return True

    def configure(self, changes: Mapping[str, object]) -> None:
        for key in changes.keys() - set(DEVICE_SETTINGS):
            raise services_setting(key)
        self._config.apply(dict(changes))

    def pause(self) -> None:
        self.configure({"extraction.paused": True})

    def resume(self) -> None:
        self.configure({"extraction.paused": False})

    def observe(self, text: str, namespace: str | None = None, **options: Any) -> list[Memory]:
        return [] if self.settings.extraction.paused else super().observe(text, namespace, **options)

    def bring_earlier_memories(self) -> ImportSummary:
        from memtether.clients.earlier_memories import earlier_memories

        return self._import(earlier_memories(self.home, self.locate), None, "memtether", self.membership().name)

    def projections(self) -> list[Projection]:
        """Those of this device's files."""
        file = self.home / PROJECTIONS_FILE
        return [Projection(**each) for each in json.loads(file.read_bytes())] if file.exists() else []

    def add_projection(self, path: Path, namespaces: list[str], max_tokens: int) -> None:
        added = Projection(str(path.expanduser().absolute()), namespaces, max_tokens)
        self._write_projection(added)
        self._save_projections([*(each for each in self.projections() if each.path != added.path), added])

    def remove_projection(self, path: Path) -> None:
        file, known = path.expanduser().absolute(), self.projections()
        if all(each.path != str(file) for each in known):
            raise NotFound(f"Nothing is projected into {file}.")
        if file.exists():
            projection.remove_block(file)
        self._save_projections([each for each in known if each.path != str(file)])

    def refresh_projections(self) -> None:
        for each in self.projections():
            if Path(each.path).exists():  # a file that its owner has deleted stays deleted
                self._write_projection(each)

    def _write_projection(self, wanted: Projection) -> None:
        found = self.digest(wanted.namespaces, wanted.max_tokens, for_file=True)
        projection.write_block(Path(wanted.path), found, wanted.max_tokens)

    def _save_projections(self, projections: list[Projection]) -> None:
        if projections:
            write_atomically(self.home / PROJECTIONS_FILE, json.dumps(list(map(asdict, projections))).encode())
        else:
            (self.home / PROJECTIONS_FILE).unlink()

    def _send(self, route: str, arguments: Mapping[str, Any]) -> httpx.Response:
        if not self._is_caught_up:
            with self._sync.linked() as link:
                self._sync.send_waiting(link)
            self._is_caught_up = True
        try:
            response = super()._send(route, sendable(arguments))
        except Unauthorized:
            raise self._sync.note_removed() from None
        self._has_written |= not route.startswith("GET")
        return response


def refresh_projections(home: Path, service: JoinedService) -> None:
    with JoinedClient(home, service) as client:
        client.refresh_projections()
