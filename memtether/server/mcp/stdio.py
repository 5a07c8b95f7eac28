"""`memtether mcp`: each call goes to the service if it is running, and otherwise to the file."""

import logging
import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio
from mcp.server.stdio import stdio_server

from memtether.errors import MemTetherError
from memtether.home.identity import identify_workspace
from memtether.home.joined import joined_service
from memtether.server.mcp.device_tools import keep_sending, run_on_service
from memtether.server.mcp.forwarding import ToolCall, connect, forward
from memtether.server.mcp.protocol import Call, build_server, client_name

if TYPE_CHECKING:
    from memtether.hub import Hub

log = logging.getLogger(__name__)


class Backend:
    """The service while there is one. The home is opened here only once it is needed, as a model is large."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._hub: Hub | None = None
        self._opening = threading.Lock()

    def run(self, call: ToolCall) -> str:
        if service := joined_service(self._home):
            return run_on_service(self._home, service, call)
        answer = forward(self._home, call)
        return call.run(self._own_hub()) if answer is None else answer

    def prepare(self) -> None:
        """With no service, nobody else captures the messages that hooks have queued."""
        try:
            if joined_service(self._home):
                threading.Thread(target=keep_sending, args=(self._home,), name="send", daemon=True).start()
                return
            with connect(self._home) as service:
                if service is None:
                    self._own_hub()
        except MemTetherError as error:  # each call tries again, and tells the model
            log.error("%s", error)

    def close(self) -> None:
        if self._hub:
            self._hub.close()

    def _own_hub(self) -> "Hub":
        with self._opening:
            if self._hub is None:
                from memtether.home.config import ConfigFile
                from memtether.hub import Hub
                from memtether.inference.loading import is_prepared

                # A call waits a moment for a model that is at hand, but never for a download.
                model = ConfigFile(self._home).settings.embedding.model
                self._hub = Hub.open(self._home, model="wait" if model and is_prepared(model) else "background")
                self._hub.start_worker()
            return self._hub


def _announced_folders() -> list[str]:
    """The workspace, as clients name it in their servers' environment."""
    named = [os.environ.get("CLAUDE_PROJECT_DIR", ""), *os.environ.get("WORKSPACE_FOLDER_PATHS", "").split(",")]
    return [folder for folder in named if folder]


def serve_stdio(home: Path, client: str | None, token: str | None, folder: Path) -> None:
    """Serve until the client closes stdin."""
    backend = Backend(home)
    preparing = threading.Thread(target=backend.prepare, name="prepare")

    def run(call: Call, name: str, arguments: dict[str, Any], open_folders: list[str]) -> str:
        announced = _announced_folders()
        folders = *open_folders, str(folder), *announced
        # A chat app starts its servers in whatever folder, and announces none.
        project = identify_workspace(folders, home, at_work=bool(open_folders or announced))
        return backend.run(
            ToolCall(name, arguments, client or client_name(call), folders, token=token, project=project)
        )

    async def serve() -> None:
        server = build_server(run)
        async with stdio_server() as (incoming, outgoing):
            preparing.start()
            await server.run(incoming, outgoing, server.create_initialization_options())

    try:
        anyio.run(serve)
    finally:
        if preparing.is_alive():  # or it could open a Hub that nobody closes
            preparing.join()
        backend.close()
