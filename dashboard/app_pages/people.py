"""People: teammates, what is shared with them, and devices."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from ui import show
from ui.context import hub, is_admin, is_in_person, place, places, require_permit, t

from memtether.demo import is_demo
from memtether.errors import InvalidInput
from memtether.models import Device, Person


def show_once(about: str, secret: str, warning: str = "") -> None:
    st.session_state["_shown_once"] = about, secret, warning


def invite(person: str | None, projects: list[str]) -> str:
    new = hub().invite(person, projects)
    about = t("Run this on the device. It works once, until {time}.", time=show.when(new.invitation.expires_at))
    closed = t("Only this machine can reach that address. For another, run `memtether invite` in a terminal.")
    show_once(about, new.command, closed if new.address.loopback_only else "")
    return t("The invitation is ready.")


def invite_teammate() -> str:
    if not (name := st.session_state["person_name"].strip()):
        raise InvalidInput(t("Give the teammate's name."))
    return invite(name, st.session_state["person_projects"])


def sign_in_token(person: Person) -> str:
    """Their browser joins as a device, and so is listed and removed as one."""
    secret = hub().accept_invitation(hub().invite(person.name).code, "browser").secret
    show_once(t("{name} signs in here with this token. It is not shown again.", name=show.plain(person.name)), secret)
    return t("The token is created.")


def share(person: Person) -> str:
    chosen = st.session_state[shared_key(person)]
    if taken_back := [each for each in person.projects if each not in chosen]:
        hub().unshare(person.name, taken_back)
    if added := [each for each in chosen if each not in person.projects]:
        hub().add_person(person.name, added)
    return t("Saved.") if taken_back or added else t("Nothing was changed.")


def shared_key(person: Person) -> str:
    return f"shared_{person.name}_{'_'.join(person.projects)}"


def choose_projects(key: str, chosen: list[str]) -> None:
    known = [each.namespace for each in hub().projects()]
    st.multiselect(t("Projects to share"), known, chosen, places(), key, placeholder=t("Choose"))


def remove_button(key: str, about: str, remove: Callable[[], object]) -> None:
    def act() -> str:
        remove()
        return t("Removed.")

    with st.popover(t("Remove"), icon=":material/block:", key=show.until_done(f"removing_{key}"), size="small"):
        st.markdown(about, width=280)
        st.button(t("Remove now"), f"remove_{key}", on_click=show.acting(act), type="primary")


def teammate(person: Person) -> None:
    name = person.name
    st.text(name)
    show.note(", ".join(map(place, person.projects)) or t("no project"), t("Shared memories: {n:,}", n=person.memories))
    with st.container(horizontal=True, gap="xsmall"):
        with (
            st.popover(t("Projects"), icon=":material/folder:", key=show.until_done(f"sharing_{name}"), size="small"),
            st.form(f"share_form_{name}", border=False, width=300),
        ):
            choose_projects(shared_key(person), person.projects)
            st.form_submit_button(t("Save"), key=f"share_{name}", on_click=show.acting(partial(share, person)))
        another, token = show.acting(partial(invite, name, [])), show.acting(partial(sign_in_token, person))
        st.button(t("Invite a device"), f"invite_{name}", on_click=another, icon=":material/devices:", size="small")
        st.button(t("Sign-in token"), f"token_{name}", on_click=token, icon=":material/key:", size="small")
        about = t("All their devices and tokens stop working at once. What they wrote stays.")
        remove_button(f"person_{name}", about, partial(hub().remove_person, name))


def teammates() -> None:
    about = t("Each has their own messages, inbox and personal memories. Only a project's memories are shared.")
    with st.card(t("Teammates"), icon=":material/group:", caption=about):
        for person in (each for each in hub().people() if not each.removed_at):
            with st.container(border=True, gap="xsmall"):
                teammate(person)
        with (
            st.popover(t("Invite a teammate"), icon=":material/person_add:", key=show.until_done("inviting")),
            st.form("person", border=False, width=300),
        ):
            st.text_input(t("Name"), key="person_name")
            choose_projects("person_projects", [])
            st.form_submit_button(t("Invite"), type="primary", key="invite", on_click=show.acting(invite_teammate))


def device(each: Device) -> None:
    with st.container(gap="xxsmall"):
        st.text(each.name)
        joined, seen = show.when(each.joined_at), show.when(each.last_seen_at)
        show.note(each.person or t("yours"), t("joined {time}", time=joined), t("last seen {time}", time=seen))
    about = t("It stops working at once. What was said on it stays.")
    remove_button(f"device_{each.name}", about, partial(hub().remove_device, each.name))


def cancel(id: str) -> str:
    hub().cancel_invitation(id)
    return t("The invitation is cancelled.")


def invitations() -> None:
    for each in (each for each in hub().invitations() if each.state == "open"):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            whose = each.person or t("yours")
            show.note(t("Open invitation"), whose, t("until {time}", time=show.when(each.expires_at)))
            st.button(t("Cancel"), f"cancel_{each.id}", on_click=show.acting(partial(cancel, each.id)), size="small")
    own = show.acting(partial(invite, None, []))
    st.button(t("Invite a device of your own"), "invite_own", on_click=own, icon=":material/add:")


def devices() -> None:
    about = t("A device that has joined uses this memory, with no model or database of its own.")
    with st.card(t("Devices"), icon=":material/devices:", caption=about):
        if not is_in_person():
            st.caption(t("To see your devices, sign in with a sign-in token, or run `memtether devices` on one."))
            return
        if not (joined := [each for each in hub().devices() if not each.removed_at]):
            st.caption(t("No device has joined."))
        for each in joined:
            with st.container(border=True, horizontal=True, vertical_alignment="center"):
                device(each)
        if is_admin():
            invitations()


def copy_now(about: str, secret: str, warning: str) -> None:
    require_permit()
    st.markdown(about)
    show.copyable(secret, "secret")
    if warning:
        st.warning(warning, icon=":material/lan:")
    st.button(t("I have copied it"), "copied", on_click=copied, type="primary")


def copied() -> None:
    st.session_state.pop("_shown_once", None)
    st.rerun()  # the whole page, which closes the dialog


if is_demo(hub().home):
    st.info(t("Nobody can join the demo. Leave it to invite a teammate or a device."))
else:
    if is_admin():
        teammates()
    devices()
if secret := st.session_state.get("_shown_once"):
    st.query_params.pop("memory", None)  # there is room for one dialog
    st.dialog(t("Copy it now"), dismissible=False)(copy_now)(*secret)
