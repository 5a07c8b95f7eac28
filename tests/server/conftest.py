import os
import sys

import httpx
import pytest

from memtether import MemoryClient


@pytest.fixture
def api(service):
    """Plain HTTP with the admin token."""
    with httpx.Client(base_url=service.url, headers={"Authorization": f"Bearer {service.token}"}, timeout=60) as http:
        yield http


@pytest.fixture
def client(service):
    with MemoryClient(service.url, service.token) as client:
        yield client


@pytest.fixture
def dispute(hub):
    """Makes a pending conflict between two statements, without depending on the judge."""

    def make(old, new):
        challenger = hub.as_client("a-model").correct(hub.remember(old).id, new)
        return next(each for each in hub.conflicts() if each.new.id == challenger.id)

    return make


@pytest.fixture
def command(home):
    """The `memtether` command, and an environment that knows only this test's home."""
    return [sys.executable, "-m", "memtether"], {k: v for k, v in os.environ.items() if k != "MEMTETHER_TOKEN"}
