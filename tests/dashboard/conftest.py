import os
import shutil
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
import streamlit as st
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest

from memtether import Hub
from memtether.home import bundled


@pytest.fixture
def person(tmp_path, monkeypatch):
    """Setup looks at AI clients' settings, so it is given a person who has none."""
    from huggingface_hub.constants import HF_HOME

    for name in set(os.environ) - {"MEMTETHER_HOME"}:
        if name.endswith(("_HOME", "_DIR")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HOME", HF_HOME)
    for name in ("HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "person"))


@pytest.fixture
def visit(person, monkeypatch):
    """Open a page with some query parameters, as on loopback."""

    def visit(page="overview", **parameters):
        app = AppTest.from_file(bundled("dashboard") / "streamlit_app.py", default_timeout=120)
        app.switch_page(f"app_pages/{page}.py")
        app.query_params.update(parameters)
        app.run()
        assert not app.exception
        return app

    # The dashboard has no custom components, and each AppTest would spend a second looking for some.
    monkeypatch.setattr(BidiComponentManager, "discover_and_register_components", lambda *_, **__: None)
    st.config.set_option("server.address", "127.0.0.1")  # AppTest does not read the dashboard's config.toml
    yield visit
    st.cache_resource.clear()


@pytest.fixture
def press():
    """Click a button inside a table, which AppTest cannot do."""

    def press(app, table, button, **row):
        app.session_state[f"_clicked_{table}"] = SimpleNamespace(button=button, row=row)
        assert not app.run().exception

    return press


@pytest.fixture
def demo(built_demo, home):
    return shutil.copytree(built_demo, home)


@pytest.fixture
def owner(home, embedder):
    """A Hub beside the dashboard's, on the real clock as that one is."""
    with Hub.open(home) as hub:
        yield hub


@pytest.fixture
def conflict(owner):
    old = owner.remember("We deploy on Tuesdays.")
    owner.as_client("codex").correct(old.id, "We deploy on Fridays.")
    return owner.conflicts()[0]


@pytest.fixture
def expired_key(home, embedder):
    """A key expires on 15 September, and the store learns it on the 18th."""
    now = datetime(2025, 9, 1, tzinfo=UTC)
    with Hub.open(home, clock=lambda: now) as hub:
        key = hub.remember("The API key is valid.", pinned=True)
        now = datetime(2025, 9, 18, tzinfo=UTC)
        return hub.correct(key.id, "The API key has expired.", valid_from="2025-09-15")
