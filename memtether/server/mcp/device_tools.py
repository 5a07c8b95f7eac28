"""MCP on a joined device: each call goes to its service, and what hooks have spooled goes first."""

import contextlib
import logging
import time
from pathlib import Path

from memtether.clients.device_sync import DeviceSync
from memtether.errors import Forbidden, MemTetherError, Unauthorized, Unavailable
from memtether.home.config import ConfigFile
from memtether.home.joined import PROJECTIONS_FILE, JoinedService, joined_service
from memtether.home.projects import is_excluded
from memtether.privacy.outgoing import sendable
from memtether.server.mcp.forwarding import ToolCall
from memtether.server.mcp.workplace import SWITCHED_OFF

log = logging.getLogger(__name__)

TOOLS_PATH = "/device/tools"

_GREETING_SECONDS = 3
_RETRY_SECONDS = 20


def run_on_service(home: Path, service: JoinedService, call: ToolCall) -> str:
    settings, sync = ConfigFile(home).settings, DeviceSync(home, service, log.warning)
    if any(is_excluded(folder, settings.privacy.excluded_folders) for folder in call.folders):
        raise Forbidden(SWITCHED_OFF)
    body = {"name": call.name, "arguments": sendable(call.arguments), "client": call.client, "project": call.project}
    try:
        with sync.linked(_GREETING_SECONDS) as link:
            sync.send_waiting(link)
            answer = str(link.post(TOOLS_PATH, body | {"paused": settings.extraction.paused}, call.token))
            with contextlib.suppress(Unavailable):  # the call itself has taken effect
                sync.exchange(link, None, list(dict.fromkeys([call.project, None])))
            return answer
    except Unauthorized:
        if call.token:
            raise
        raise sync.note_removed() from None
    except Unavailable as error:
        # A client's own token may be allowed less than the briefing holds.
        if call.name == "context" and not call.token and (briefing := sync.briefings.read(call.project)):
            return f"The memory service is out of reach. This is what it last gave.\n{briefing}"
        raise Unavailable(f"{error} Tell the user that this call may have done nothing.") from error


def keep_sending(home: Path) -> None:
    """Send what hooks have spooled as soon as the service is back, though no other hook may come."""
    while service := joined_service(home):
        sync = DeviceSync(home, service, log.warning)
        try:
            if (sync.unsent() or sync.was_silent) and not sync.was_removed:
                sync.catch_up()
            if (home / PROJECTIONS_FILE).exists() and not sync.was_removed:
                from memtether.clients.joined_client import refresh_projections

                refresh_projections(home, service)
        except MemTetherError as error:
            log.info("%s", error)
        time.sleep(_RETRY_SECONDS)
