"""What goes wrong is named with its remedy, and never with the password."""

import io
import json
import socket
import subprocess
import sys

import httpx
import psycopg
import pytest

from benchmarks import failover
from memtether import Hub
from memtether.analytics import Audit
from memtether.errors import ConfigError, StorageError, Unavailable
from memtether.home.config import URL_VARIABLE, describe_settings
from memtether.settings import split_password


def refusal(open_home, url):
    with pytest.raises(StorageError) as raised:
        open_home("refused", url)
    return str(raised.value)


@pytest.mark.parametrize(
    ("url", "shown", "password"),
    [
        ("postgresql://ann:p%40ss:word@db:5433/memory", "postgresql://ann@db:5433/memory", "p@ss:word"),
        ("postgres://a,b/memory?password=x&sslmode=require", "postgres://a,b/memory?sslmode=require", "x"),
        ("postgresql://ann@[::1]/memory", "postgresql://ann@[::1]/memory", ""),
        ("postgresql:///memory?host=/run/postgresql", "postgresql:///memory?host=/run/postgresql", ""),
    ],
)
def test_a_url_is_shown_without_its_password(url, shown, password):
    assert split_password(url) == (shown, password)


@pytest.mark.parametrize(
    "url", ["postgresql://ann:hunter@2@db/memory", "postgresql://ann:hunter/2@db/memory", "mysql://ann:hunter@db/m"]
)
def test_a_malformed_url_is_refused_and_not_quoted(open_home, monkeypatch, url):
    with pytest.raises(ConfigError, match="percent-encoded") as in_file:
        open_home("in-file", url)
    monkeypatch.setenv(URL_VARIABLE, url)
    with pytest.raises(ConfigError, match=URL_VARIABLE) as in_environment:
        open_home("in-environment")
    assert "hunter" not in f"{in_file.value} {in_environment.value}"


def test_a_missing_extra_is_named(open_home, monkeypatch):
    monkeypatch.setitem(sys.modules, "memtether.store.postgres.database", None)
    assert 'pip install ".[postgres]"' in refusal(open_home, "postgresql://127.0.0.1/memory")


def test_sqlite_needs_nothing_of_the_extra(home):
    code = "import sys, memtether; memtether.Hub.open(model='off').remember('Hello'); print('psycopg' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_server_that_is_not_there_is_named(open_home):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        said = refusal(open_home, f"postgresql://ann:hunter@127.0.0.1:{deaf.getsockname()[1]}/memory")
    assert "Check that its server is running" in said
    assert "hunter" not in said


def test_a_wrong_password_is_named(open_home, store):
    assert "password authentication failed" in refusal(open_home, store.replace("%40", "x"))


def test_a_missing_extension_is_named(open_home, new_store):
    assert "CREATE EXTENSION vector" in refusal(open_home, new_store("template0"))


def test_a_missing_right_is_named(open_home, cluster, new_store):
    url = new_store("with_vector")
    cluster.administer(f"ALTER DATABASE {url.rpartition('/')[2]} OWNER TO postgres")
    assert "role that owns the database" in refusal(open_home, url)


@pytest.mark.parametrize(
    ("template", "statement", "remedy"),
    [
        ("with_vector", "CREATE TABLE invoices (id INTEGER)", "a new database"),
        ("ready", "UPDATE store_format SET version = 99", "Upgrade it"),
    ],
)
def test_a_database_that_is_not_ours_to_use_is_refused(open_home, new_store, template, statement, remedy):
    with psycopg.connect(url := new_store(template)) as db:
        db.execute(statement)
    assert remedy in refusal(open_home, url)


def test_the_password_is_in_nothing_that_is_shown_or_exported(open_home, cluster, store):
    hub = open_home("one", store)
    hub.configure({"storage.url": store, "memory.confidence_threshold": 0.9})
    hub.remember("The kettle is copper")
    hub.export(exported := io.StringIO())
    with Audit(hub.home) as audit:
        shown = [audit.source.location, audit.sql("FROM config_log").to_json(), audit.sql("FROM meta").to_json()]
        shown.append(audit.sql("FROM duckdb_databases()").to_json())
    shown += [exported.getvalue(), hub.settings, hub.settings.model_dump(), describe_settings(hub.settings)]
    shown.append(hub.backup().read_bytes())
    assert cluster.password.partition("@")[2] not in str(shown)


def test_a_service_and_the_dashboard_outlast_their_server(open_home, cluster, store, serve):
    hub = open_home("one", store)
    kept = hub.remember("The kettle is copper")
    with serve(hub) as service, Audit(hub.home) as audit, httpx.Client(base_url=service.url, trust_env=False) as client:
        client.headers["Authorization"] = f"Bearer {service.token}"
        assert len(audit.sql("FROM memories")) == 1
        cluster.stop()
        try:
            health, refused = client.get("/health").json(), client.post("/search", json={"query": "kettle"})
            with pytest.raises(Unavailable, match="server is running") as unread:
                audit.sql("FROM memories")
        finally:
            cluster.start()
        assert (health["ok"], refused.status_code) == (False, 503)
        assert cluster.password.partition("@")[2] not in json.dumps([health, refused.text, str(unread.value)])
        assert client.post("/search", json={"query": "kettle"}).json()[0]["memory"]["id"] == kept.id
        assert client.get("/health").json()["ok"]
        assert len(audit.sql("FROM memories")) == 1


def test_a_crash_in_mid_turn_does_not_lose_its_message(open_home, cluster, store, monkeypatch):
    hub = open_home("one", store)
    build = type(hub._engine.blocks).build

    def after_a_crash(*arguments):
        cluster.stop()
        cluster.start()
        return build(*arguments)

    monkeypatch.setattr(type(hub._engine.blocks), "build", after_a_crash)
    hub.turn("Remember that the kettle is copper", key="1", conversation="chat")
    with Hub.open(hub.home) as later:
        assert later.search("kettle")


def test_killed_services_and_a_crashing_server_lose_nothing_and_double_nothing(cluster, store, tmp_path):
    """`python -m benchmarks.failover` is the long run."""
    writers, faults = failover.run(cluster, store, tmp_path, rounds=range(2))
    assert writers.said and writers.remembered and writers.retries
    assert faults == dict.fromkeys(faults, 0)
