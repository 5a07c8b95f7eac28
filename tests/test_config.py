import logging
import os

import pytest

from memtether import Hub
from memtether.errors import ConfigError
from memtether.home.config import parse_settings
from memtether.settings import Settings

DOCUMENTED = """\
storage: {database_path: ~/.memtether/memory.db, wal_mode: true}
http: {port: 8900, access_token: mt_sk_xxxxx}
memory:
  default_namespace: personal
  confidence_threshold: 0.75
  max_inject_tokens: 1600
  ttl_policy: {fact: 180d, preference: 365d, decision: 730d, progress: 30d, constraint: 730d}
extraction:
  batch_window_seconds: 5
  min_content_length: 20
  trigger_keywords: [记住, 记一下, 别忘了, 我的偏好]
"""


def test_a_full_example_loads_as_it_stands(home, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    home.mkdir()
    (home / "config.yaml").write_text(DOCUMENTED, encoding="utf-8")
    with Hub.open(home, model="off") as hub:
        assert hub.settings.memory == Settings().memory
        assert hub.authenticate("mt_sk_xxxxx").caller.admin
        assert hub.observe("我住在北京") == []
        assert hub.observe("记住，我住在北京")
    assert (tmp_path / ".memtether" / "memory.db").exists()
    assert (home / "config.yaml").read_text(encoding="utf-8") == DOCUMENTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_and_is_edited_alike(home, encoding):
    home.mkdir()
    saved = DOCUMENTED.replace("~/.memtether/", "").replace("\n", "\r\n")
    (home / "config.yaml").write_bytes(saved.encode(encoding))
    with Hub.open(home, model="off") as hub:
        assert hub.settings.extraction == parse_settings(DOCUMENTED).extraction
        hub.pause()
        assert (hub.settings.extraction.paused, hub.settings.extraction.trigger_keywords[0]) == (True, "记住")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("memory: {confidence_treshold: 0.8}", "Did you mean `memory.confidence_threshold`"),
        ("memroy: {}", "`memroy` is not a setting"),
        ("memory: {confidence_threshold: 75}", "`memory.confidence_threshold`"),
        ("memory: {ttl_policy: {fact: soon}}", "`memory.ttl_policy.fact`: write a duration"),
        ("http: {port: web}", "`http.port`"),
        ("storage: {wal_mode: false}", "`storage.wal_mode`: several processes share the file"),
        ("upstreams: [{name: a, base_url: example.com}]", "`upstreams.0.base_url`"),
        ("http: {port: 1}\nhttp: {port: 2}", "line 2: `http` appears twice"),
        ("http:\n\taccess_token: mt_sk_private", "line 2"),
        ("- a list", "the top level"),
    ],
)
def test_an_error_names_the_key_and_never_the_token(text, named):
    with pytest.raises(ConfigError) as caught:
        parse_settings(text)
    assert named in str(caught.value)
    assert "mt_sk_private" not in str(caught.value)


def test_a_new_home_has_the_defaults_and_a_token_and_is_its_owners_alone(home):
    with Hub.open(home, model="off") as hub:
        assert hub.settings.version == Settings().version
        assert len(hub.settings.http.access_token) > 40
        assert os.name != "posix" or not any(path.stat().st_mode & 0o077 for path in (home, *home.glob("[cm]*")))


def test_a_running_hub_follows_an_edit_and_outlives_a_broken_one(keyword_hub, home, caplog):
    path, first = home / "config.yaml", keyword_hub.health().config_version
    good = path.read_text(encoding="utf-8") + "memory: {default_namespace: work}\n"
    path.write_text(good, encoding="utf-8")
    assert keyword_hub.remember("The kettle is copper").namespace == "work"
    assert keyword_hub.health().config_version != first

    path.write_text("memory: {default_namespace: [", encoding="utf-8")
    assert keyword_hub.remember("The lamp is brass").namespace == "work"
    assert "last good settings" in keyword_hub.health().problems[0]
    assert len([record for record in caplog.records if record.levelno == logging.ERROR]) == 1
    with pytest.raises(ConfigError):
        keyword_hub.pause()

    path.write_text(good, encoding="utf-8")
    assert keyword_hub.health().ok


def test_a_change_keeps_comments_is_checked_first_and_can_be_reverted(home):
    with Hub.open(home, model="off") as hub:
        before = (home / "config.yaml").read_text(encoding="utf-8")
        with pytest.raises(ConfigError, match="confidence_threshold"):
            hub.configure({"memory.confidence_threshold": 2})
        hub.configure({"memory.confidence_threshold": 0.85})
        assert (home / "config.yaml").read_text(encoding="utf-8") == before.replace("0.75", "0.85")
        assert hub.revert_config() == {"memory.confidence_threshold": 0.75}
        assert (home / "config.yaml").read_text(encoding="utf-8") == before
