"""The routes that the browser extension calls. A browser is a device, and each site is one of its clients."""

import threading
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field

from memtether.engine.web_chats import SavedChat
from memtether.errors import InvalidInput
from memtether.formats.web_chats import ShownTurn, framed, unframed
from memtether.home.discovery import proof
from memtether.hub import Hub
from memtether.privacy.authorship import human_text
from memtether.server.auth import Caller, TokenFirstRoute
from memtether.server.origins import EXTENSION_ROUTES

router = APIRouter(prefix=EXTENSION_ROUTES, include_in_schema=False, route_class=TokenFirstRoute)

_LISTED, _TURNS = 20, 5_000
_saving: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)  # each reply must follow its own message


class Pairing(BaseModel):
    code: str
    name: str


class Challenge(BaseModel):
    nonce: str = Field(max_length=100)


class OnSite(BaseModel):
    """`project` is "" for none. Left out, a chat stays where it is filed."""

    site: Literal["chatgpt", "claude-ai", "gemini", "deepseek", "browser"] = "browser"
    project: str | None = None


class Draft(OnSite):
    text: str
    temporary: bool = False


class Choice(OnSite):
    episode: int


class Chat(OnSite):
    id: str
    turns: list[ShownTurn] = Field(max_length=_TURNS)
    automatic: bool = False


class Selection(OnSite):
    text: str


@dataclass
class Listed:
    id: int
    title: str
    source: str
    ended: datetime


@dataclass
class Overview:
    projects: dict[str, str]
    episodes: list[Listed]
    paused: bool


def pair(body: Pairing, request: Request) -> dict[str, str]:
    hub: Hub = request.app.state.hub
    return {"token": hub.accept_invitation(body.code, body.name).secret, "key": hub.membership().service_key}


def prove(body: Challenge, request: Request) -> str:
    """Another program may have the port by now, and must get neither the token nor a chat."""
    return proof(request.app.state.hub.membership().service_key, body.nonce)


router.add_api_route("/pair", pair, methods=["POST"], route_class_override=APIRoute)
router.add_api_route("/prove", prove, methods=["POST"], route_class_override=APIRoute)


@router.post("/unpair")
def unpair(hub: Caller) -> None:
    hub.remove_device(hub.caller.name)


@router.post("/overview")
def overview(hub: Caller) -> Overview:
    projects = {each.namespace: each.name for each in hub.projects()}
    latest = hub.episodes([hub.membership().namespace, *projects], limit=_LISTED)
    listed = [Listed(each.id, each.title, each.source, each.ended) for each in latest]
    return Overview(projects, listed, hub.settings.extraction.paused)


@router.post("/block")
def block(body: Draft, hub: Caller) -> str:
    namespaces = [body.project, hub.membership().namespace] if body.project else None
    is_logged = not (body.temporary or hub.settings.extraction.paused)
    return framed(hub.as_client(body.site).context(unframed(body.text), namespaces, record=is_logged).text, "notes")


@router.post("/handoff")
def handoff(body: Choice, hub: Caller) -> str:
    return framed(hub.as_client(body.site).handoff(episode=body.episode), "hand-off")


@router.post("/chat")
def save_chat(body: Chat, hub: Caller) -> SavedChat:
    # What is heard in a pause stays out for good, which is right only for what would have been saved by itself.
    if hub.settings.extraction.paused and not body.automatic:
        return SavedChat(paused=True)
    with _saving[hub.caller.name]:
        return hub.as_client(body.site).save_web_chat(body.id, body.turns, body.project, just_sent=body.automatic)


@router.post("/selection")
def remember_selection(body: Selection, hub: Caller) -> None:
    """A page's words may be anyone's, so they never become a rule for every conversation."""
    if not (text := human_text(unframed(body.text))):
        raise InvalidInput("The selection holds nothing but MemTether's own notes. Select other text.")
    hub.as_client(body.site, model=False).remember(text, namespace=body.project or None, standing=False)
