"""Inviting devices and teammates, and removing them."""

from fastapi import Request
from fastapi.routing import APIRoute
from pydantic import Field

from memtether.hub import Hub
from memtether.models import Device, Invitation, Membership, NewDevice, NewInvitation
from memtether.server.auth import Caller
from memtether.server.rest.common import Arguments, example, new_router

router = new_router("Devices")


class InvitationTerms(Arguments):
    model_config = example(minutes=60)
    person: str | None = Field(None, description="A teammate's name. Left out, it is for a device of your own.")
    projects: str | list[str] | None = Field(None, description="The projects that the teammate is to share.")
    minutes: int | None = Field(None, description="Left out, an hour for your own device and a day for a teammate.")
    url: str | None = Field(None, description="Where the device reaches the service, if not at its own address.")


class Acceptance(Arguments):
    model_config = example(code="7G4K-0MQZ-T2XB-9WCD", name="laptop")
    code: str
    name: str = Field(description="A name for the device. If it is taken, a number is added.")


@router.post("/invitations")
def invite(hub: Caller, body: InvitationTerms | None = None) -> NewInvitation:
    """Make a one-time code, and the command that uses it. Both are shown only here. Admin only."""
    return hub.invite(**(body.given() if body else {}))


@router.get("/invitations")
def list_invitations(hub: Caller) -> list[Invitation]:
    """Every invitation, latest first. Admin only."""
    return hub.invitations()


@router.delete("/invitations/{id}", status_code=204)
def cancel_invitation(id: str, hub: Caller) -> None:
    """Refuse an invitation's code from now on. Admin only."""
    hub.cancel_invitation(id)


def accept_invitation(body: Acceptance, request: Request) -> NewDevice:
    """Exchange a one-time code for a device's token. It needs no token."""
    hub: Hub = request.app.state.hub
    return hub.accept_invitation(body.code, body.name)


router.add_api_route("/invitations/accept", accept_invitation, methods=["POST"], route_class_override=APIRoute)


@router.get("/membership")
def membership(hub: Caller) -> Membership:
    """Whose the token is, and what a device must know of the service."""
    return hub.membership()


@router.get("/devices")
def list_devices(hub: Caller) -> list[Device]:
    """The devices that have joined, removed ones too: everyone's for the admin, else the caller's own."""
    return hub.devices()


@router.delete("/devices/{name:path}", status_code=204)
def remove_device(name: str, hub: Caller) -> None:
    """Refuse a device from now on."""
    hub.remove_device(name)
