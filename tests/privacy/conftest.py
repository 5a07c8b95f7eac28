import logging

import pytest

from memtether.home import LOG_FILE
from memtether.privacy import Guard
from memtether.settings import PrivacySettings


@pytest.fixture
def key_path(tmp_path):
    return tmp_path / "secret.key"


@pytest.fixture
def guard(key_path):
    return Guard(PrivacySettings(), key_path)


@pytest.fixture
def sealing(key_path):
    """Makes a guard that seals the given keys."""

    def make(*keys, **settings):
        guard = Guard(PrivacySettings(secret_field_keys=list(keys), **settings), key_path)
        guard.ensure_key()
        return guard

    return make


@pytest.fixture
def service_log(home, monkeypatch):
    """Sends everything that MemTether logs to the file in the home."""
    path = home / LOG_FILE
    path.parent.mkdir(parents=True)
    handler, logger = logging.FileHandler(path, encoding="utf-8"), logging.getLogger("memtether")
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    monkeypatch.setenv("MEMTETHER_DEBUG", "1")
    yield path
    logger.setLevel(level)
    logger.removeHandler(handler)
    handler.close()
