import shutil

import pytest

from memtether.analytics import Audit, View


@pytest.fixture(scope="session")
def demo(built_demo, tmp_path_factory):
    """One copy for all of these tests, which only read it."""
    return shutil.copytree(built_demo, tmp_path_factory.getbasetemp() / "audited-demo")


@pytest.fixture(scope="session")
def demo_view(demo):
    with Audit(demo) as audit:
        yield View(audit)


@pytest.fixture
def audit(hub):
    with Audit(hub.home) as audit:
        yield audit


@pytest.fixture
def view(audit, clock):
    return View(audit, now=clock())
