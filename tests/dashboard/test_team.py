"""What each person is shown. What is the owner's alone says "zebra", and the teammate's "otter"."""

import re
import sqlite3
from contextlib import closing

import pytest
import streamlit as st

from memtether.analytics import Audit, View
from memtether.analytics.readers import Reader
from memtether.home import bundled

TEAMMATES_VIEWS = [
    *((page, {}) for page in ("overview", "inbox", "history", "conflicts", "recalls", "q_values", "latency")),
    ("conversations", {}),
    ("memories", {"status": "All"}),
    ("memories", {"layout": "Messages"}),
    ("memories", {"layout": "Forgotten"}),
    *((page, {}) for page in ("projects", "people")),
]


@pytest.fixture
def team(home, suggest):
    from memtether import Hub

    home.mkdir()
    (home / "config.yaml").write_text("name: Ann\nembedding: {model: null}\n", encoding="utf-8")
    with Hub.open(home) as ann:
        ann.add_person("Bob", ann.create_project("shop").name)
        token = ann.accept_invitation(ann.invite("Bob").code, "laptop").secret
        ann.accept_invitation(ann.invite().code, "zebra-desktop")
        for person, word in ((ann, "zebra"), (ann.authenticate(token), "otter")):
            for namespace in (None, "shop"):
                own = person.remember(f"I keep a {word}", namespace=namespace, personal=True, tags=[word])
                person.as_client().correct(own.id, f"I keep no {word}")
                person.feedback(own.id, 1)
                suggest(ann, f"The {word} team meets in the annexe.", namespace, by=person)
                person.context(f"Do we deploy the {word} on Tuesdays?", namespace)
            person.observe(f"Remember that the {word} has bolted.", "shop", conversation="regretted")
            person.observe("Forget that.", "shop", conversation="regretted")
            person.remember("We deploy on Tuesdays", namespace="shop", personal=False)
            person.observe(f"Remember that we deploy on Tuesdays. How is the {word}?", "shop")
        ann.remember("The zebra payroll runs monthly", namespace=ann.create_project("zebra").name, personal=False)
        yield ann, token


def sign_in(visit, token):
    st.config.set_option("server.address", "0.0.0.0")
    app = visit()
    app.text_input(key="token_given").set_value(token)
    return app.form_submit_button[0].click().run()


def on_screen(app, page, **parameters):
    app.switch_page(f"app_pages/{page}.py")
    app.query_params.clear()
    app.query_params.update(parameters)
    assert [each.value for each in (*app.run().exception, *app.error)] == [], page
    tables = [each.value.to_csv() for each in app.dataframe]
    return " ".join([*tables, *(str(each.proto) for block in (app.main, app.sidebar) for each in block)])


def test_a_teammate_signs_in_to_their_own_and_the_shared_until_removed(visit, team):
    ann, token = team
    app = sign_in(visit, token)
    for page, parameters in TEAMMATES_VIEWS:
        shown = on_screen(app, page, **parameters)
        assert "zebra" not in shown, page
        assert "otter" in shown or page in ("projects", "people"), page
    app.session_state["layout"] = "List"
    assert re.search("We deploy on Tuesdays.*Ann", on_screen(app, "memories"))
    assert "zebra" not in on_screen(app, "memories", memory=ann.search("Tuesdays", "shop")[0].memory.id)
    for episode in ann.episodes(ann.namespaces()):
        assert "no such conversation" in on_screen(app, "conversations", episode=str(episode.id))
    ann.unshare("Bob", "shop")
    assert "Tuesdays" not in on_screen(app, "memories")
    ann.remove_person("Bob")
    assert app.run().text_input(key="token_given")


def test_the_owner_is_shown_nothing_that_is_a_teammates_alone(visit, team):
    app = visit()
    owners_views = [("growth", {"by": "Table"}), ("tuning", {}), ("tuning", {"tune": "Recall"})]
    for page, parameters in [*TEAMMATES_VIEWS, *owners_views]:
        assert "otter" not in on_screen(app, page, **parameters), page


def test_a_teammates_narrower_token_does_not_sign_in(visit, team):
    assert sign_in(visit, team[0].create_token("bot", owner="Bob", namespaces=["shop"])[1]).error


@pytest.mark.parametrize(
    ("reader", "own", "others"),
    [(Reader(), "zebra", "otter"), (Reader("Bob", ("personal:@Bob", "project:shop")), "otter", "zebra")],
)
def test_no_table_shows_a_reader_the_other_persons_words(team, home, reader, own, others):
    with Audit(home) as audit:
        view, tables = View(audit, reader=reader), set(reader.conditions()) - {"memories_vectors"}
        for read in (view.scan, view.look_up):
            rows = "".join(read(f"SELECT * FROM {table}").to_csv() for table in tables)
            assert (own in rows, others in rows) == (True, False)


def test_every_table_that_analytics_reads_is_restricted(team, home):
    with closing(sqlite3.connect(home / "memory.db")) as db:
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    source = "".join(path.read_text("utf-8") for path in (bundled("memtether") / "analytics").glob("*.py"))
    read = tables.intersection(re.findall(r"(?:FROM|JOIN) (\w+)", source))
    assert read - set(Reader("Bob").conditions()) <= {"meta", "adopted_rules"}


def test_the_owner_links_parts_shares_and_invites(visit, team):
    ann, _ = team
    app = visit("projects")
    app.selectbox(key="into_project:zebra").set_value("project:shop").run()
    assert "Bob will read" in app.warning[0].value
    app.button(key="link_project:zebra_project:shop").click().run()
    assert [each.name for each in ann.projects()] == ["shop"]
    app.button(key="part_project:zebra").click().run()
    app.button(key="open_project:zebra").click().run()
    assert app.dataframe[0].value["content"].tolist() == ["The zebra payroll runs monthly"]

    on_screen(app, "people")
    app.text_input(key="person_name").set_value("Cy")
    app.multiselect(key="person_projects").set_value(["project:zebra"])
    app.button(key="invite").click().run()
    assert app.code[0].value.startswith("memtether join")
    assert ann.project("zebra").people == ["Cy"]
    app.button(key="copied").click().run()
    app.button(key="remove_person_Bob").click().run()
    assert ann.project("shop").people == []
