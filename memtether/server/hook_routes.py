"""The route that coding agents' hooks call, so that they share the service's model."""

from fastapi import APIRouter

from memtether.clients.hook_events import HookCall, answer
from memtether.server.auth import Caller

router = APIRouter(include_in_schema=False)


@router.post("/hooks")
def hook(call: HookCall, hub: Caller) -> dict[str, str]:
    # The call names folders on this machine, which a client's own token has no business probing.
    if not hub.caller.is_local:
        hub.caller.require_admin()
    return answer(hub, call)
