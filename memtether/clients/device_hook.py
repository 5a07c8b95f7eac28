"""A hook on a joined device. It decides what may leave, spools that, and never keeps a prompt waiting for long."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path

from memtether.clients.briefings import Briefings
from memtether.clients.device_sync import DeviceSync
from memtether.clients.openings import SHOWING_NOTICES, loses_context, takes_block
from memtether.clients.safekeeping import heed_request, is_off_in, is_paused, note_reply, read_config, storable_prompt
from memtether.clients.service_link import PATIENCE_SECONDS
from memtether.errors import MemTetherError, StorageError, Unauthorized
from memtether.home import spool
from memtether.home.identity import ProjectIdentity, identify_workspace
from memtether.home.joined import PROJECTIONS_FILE, JoinedService
from memtether.privacy import WITHHELD, redact, storable
from memtether.privacy.abridging import abridged

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from typing import Any

# Seconds for the service to show that it is there. Once it has been silent, a prompt gives it only a glance, and it
# is left to the end of a reply to find a slow network working again.
_GREETING, _GLANCE = 0.75, 0.1
_BACKLOG_SECONDS = 1

_OFFLINE = "MemTether cannot reach its service. Your messages wait on this device, and memory is as it last was."
_OFFLINE_ZH = "MemTether 连不上服务。你的消息会先存在本机，记忆沿用上次的内容。"


def answer_on_device(
    home: Path, service: JoinedService, call: "dict[str, Any]", warn: Callable[[str], None]
) -> dict[str, str]:
    """As `hook_events.answer`. If the settings cannot be read this raises, and nothing leaves."""
    config = read_config(home)
    if is_off_in(config, call["folders"]):
        _reply_mark(home, call).set(True)
        return {"text": "", "notice": ""}
    sync, event = DeviceSync(home, service, warn), _event(home, call, paused=is_paused(config))
    with contextlib.ExitStack() as held:
        entry = _spooled(sync, event, warn)
        if entry:
            held.callback(entry.close)
        try:
            answer = _from_service(sync, event)
        except Unauthorized as error:
            warn(str(error))
            is_told = event["event"] == "start" and event["client"] in SHOWING_NOTICES
            answer = {"text": "", "notice": f"MemTether: {error}" if is_told else ""}
        except MemTetherError as error:
            warn(str(error))
            return _from_briefing(sync, event)
        if entry:
            entry.done()
    if event["event"] == "reply" and (home / PROJECTIONS_FILE).exists() and not sync.was_removed:
        from memtether.clients.joined_client import refresh_projections

        refresh_projections(home, service)
    return answer


def _event(home: Path, call: "dict[str, Any]", *, paused: bool) -> "dict[str, Any]":
    """The call as it may leave: with its project's identity in place of its folders, and only what may be stored."""
    event: dict[str, Any] = call | {
        "folders": [],
        "project": identify_workspace(call["folders"], home),
        "paused": paused,
    }
    if call["event"] == "prompt":
        heed_request(home, event)
        typed = event["text"].strip()
        text = storable_prompt(home, call, typed)
        if typed:
            _reply_mark(home, call).set(paused or text != typed or text == WITHHELD)
            if paused or text == WITHHELD or (text != typed and text != redact(typed)):
                _session_mark(home, call).set(True)
        event |= {"text": text, "scheduled": text if call["scheduled"] == call["text"] else storable(call["scheduled"])}
    elif call["event"] == "reply":
        note_reply(home, call)
        is_withheld = paused or _reply_mark(home, call).is_set() or _session_mark(home, call).is_set()
        event["text"] = "" if is_withheld else storable(abridged(call["text"]))
    identity = ascii([event[name] for name in ("client", "session", "event", "source", "turn", "text")])
    return event | {"key": hashlib.sha256(identity.encode()).hexdigest()}


def _reply_mark(home: Path, call: "dict[str, Any]") -> spool.Mark:
    """Set while some of the session's last message was kept back. The reply to it may well repeat that."""
    return spool.Mark(home, call["client"], call["session"], "withheld")


def _session_mark(home: Path, call: "dict[str, Any]") -> spool.Mark:
    """Set for good once words were kept back that no redaction would know in a later reply."""
    return spool.Mark(home, call["client"], call["session"], "hushed")


def _spooled(sync: DeviceSync, event: "dict[str, Any]", warn: Callable[[str], None]) -> spool.Entry | None:
    is_news = event["text"] or event.get("scheduled") or loses_context(event["event"], event["client"], event["source"])
    if not is_news or event["paused"] or sync.was_removed:
        return None
    try:
        return sync.keep(event)
    except StorageError as error:  # the message may still get through
        warn(str(error))
        return None


def _from_service(sync: DeviceSync, event: "dict[str, Any]") -> dict[str, str]:
    is_awaited = event["event"] in ("start", "prompt")
    with sync.linked(_GLANCE if is_awaited and sync.was_silent else _GREETING, PATIENCE_SECONDS) as link:
        sync.send_waiting(link, _BACKLOG_SECONDS)
        return sync.exchange(link, event, _to_renew(sync.briefings, event))


def _to_renew(briefings: Briefings, event: "dict[str, Any]") -> list[ProjectIdentity | None]:
    """What has been erased must go from every briefing, but that is left to the end of a reply."""
    project = event["project"]
    if event["event"] == "prompt":
        return [] if briefings.is_fresh(project, event["session"]) else [project]
    return list(dict.fromkeys([project, None, *([] if event["event"] == "start" else briefings.projects())]))


def _from_briefing(sync: DeviceSync, event: "dict[str, Any]") -> dict[str, str]:
    occasion, conversation = (event["event"], event["client"], event["source"]), f"{event['client']}:{event['session']}"
    if loses_context(*occasion):
        sync.briefings.give_again(conversation)
    if sync.was_removed or not takes_block(*occasion) or not sync.briefings.first_time(conversation):
        return {"text": "", "notice": ""}
    from memtether.text import HAN

    text = sync.briefings.read(event["project"])
    notice = _OFFLINE_ZH if HAN.search(event["text"] or text) else _OFFLINE
    return {"text": text, "notice": notice if event["client"] in SHOWING_NOTICES else ""}
