"""Projects: list, rename, link and part them."""

from functools import partial

import streamlit as st
from ui import show
from ui.context import hub, is_admin, place, t

from memtether.errors import InvalidInput
from memtether.models import Project
from memtether.namespaces import person_of

_PAGE = 10


def create() -> str:
    project = hub().create_project(st.session_state["project_name"].strip())
    return t("Created {name}.", name=show.plain(project.name))


def rename(project: Project) -> str:
    hub().rename_project(project.namespace, st.session_state[f"name_{project.namespace}"].strip())
    return t("Renamed. The former name still works.")


def link(project: Project, into: Project | None) -> str:
    if into is None:
        raise InvalidInput(t("Choose a project first."))
    waiting = len(hub().conflicts(hub().link_project(project.namespace, into.namespace).namespace))
    return t("Linked. Conflicts to decide: {n:,}.", n=waiting) if waiting else t("Linked.")


def part(namespace: str) -> str:
    return t("{name} is a project of its own again.", name=show.plain(hub().part_project(namespace).name))


def rename_form(project: Project) -> None:
    key = project.namespace
    with (
        st.popover(t("Rename"), icon=":material/edit:", key=show.until_done(f"renaming_{key}"), size="small"),
        st.form(f"rename_form_{key}", border=False, width=300),
    ):
        st.text_input(t("Name"), project.name, key=f"name_{key}")
        st.form_submit_button(t("Rename"), key=f"rename_{key}", on_click=show.acting(partial(rename, project)))


def link_form(project: Project, others: dict[str, Project]) -> None:
    """It is no form, so that it can say who would gain access before the click."""
    key, labels = project.namespace, {namespace: place(namespace) for namespace in others}
    with (
        st.popover(t("Link"), icon=":material/link:", key=show.until_done(f"linking_{key}"), size="small"),
        st.container(width=300),
    ):
        chosen = st.selectbox(
            t("Make it part of"), list(others), None, labels.__getitem__, f"into_{key}", placeholder=t("Choose")
        )
        into = others[chosen] if chosen else None
        st.caption(t("Their memories are compared as any write is. Parting undoes it."))
        if into and (readers := sorted(set(into.people) ^ set(project.people))):
            st.warning(t("{names} will read the memories of both.", names=show.plain(", ".join(readers))))
        st.button(t("Link"), f"link_{key}_{chosen}", on_click=show.acting(partial(link, project, into)), type="primary")


def memories_button(namespace: str) -> None:
    """A link could not do this: the sidebar's filter is already drawn, and would keep its value."""
    choose = partial(st.session_state.update, ns=namespace)
    if st.button(t("Memories"), f"open_{namespace}", on_click=choose, icon=":material/neurology:", size="small"):
        st.switch_page("app_pages/memories.py")


def card(project: Project, projects: list[Project]) -> None:
    may_arrange = is_admin() or person_of(project.namespace) is not None
    show.marked([(project.name, False)], newer=True)
    show.note(
        t("Memories: {n:,}", n=project.memories),
        t("last said {time}", time=show.when(project.last_stated)) if project.last_stated else "",
        t("shared with {names}", names=", ".join(project.people)) if project.people else t("not shared"),
    )
    show.note(*project.remotes, project.namespace)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        if project.memories:
            memories_button(project.namespace)
        if may_arrange:
            rename_form(project)
        if may_arrange and len(projects) > 1:
            link_form(project, {each.namespace: each for each in projects if each is not project})
    for namespace in project.linked:
        with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
            show.note(t("Linked into it: {name}", name=namespace))
            if is_admin() or person_of(namespace):
                undo = show.acting(partial(part, namespace))
                st.button(t("Part"), f"part_{namespace}", on_click=undo, icon=":material/link_off:", size="small")


projects = hub().projects()
with st.container(horizontal=True, vertical_alignment="center"):
    st.caption(t("Clones, moves and worktrees are one project. Name one in any chat to read it."))
    with (
        st.popover(t("New project"), icon=":material/add:", key=show.until_done("creating")),
        st.form("project", border=False, width=300),
    ):
        st.text_input(t("Name"), key="project_name")
        st.form_submit_button(t("Create"), type="primary", key="create_project", on_click=show.acting(create))
if not projects:
    show.empty(t("No projects yet"), t("One starts when a connected client works in its folder."))
body, skip = st.container(gap="xsmall"), show.pages(len(projects), _PAGE, "projects_page")
for each in projects[skip : skip + _PAGE]:
    with body.container(border=True, gap="xsmall"):
        card(each, projects)
