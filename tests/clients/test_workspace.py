import pytest

from memtether.errors import InvalidInput
from memtether.home.projects import is_excluded, unmatched


@pytest.fixture
def repository(tmp_path, git):
    folder = git(tmp_path / "work/api", "init")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    git(folder, "worktree", "add", tmp_path / "hotfix")
    return folder


def test_exclusion_covers_subfolders_links_and_worktrees_but_not_namesakes(tmp_path, repository, user_home):
    (tmp_path / "link").symlink_to(repository)
    excluded = [str(tmp_path / "work"), "~/diary/", ""]
    for folder in (repository, tmp_path / "link", tmp_path / "hotfix", user_home / "diary/2026"):
        assert is_excluded(folder, excluded)
    assert not is_excluded(tmp_path / "workshop", excluded)
    assert not is_excluded(".", excluded)


@pytest.mark.parametrize(
    "entry", ["~/clients/*", "$HOME/clients/acme", "${HOME}/cl*/ac?e/", "~/**/acme", "*/acme", "clients/acme"]
)
def test_an_entry_is_read_as_a_shell_would(user_home, entry):
    (user_home / "clients/acme").mkdir(parents=True)
    assert is_excluded(user_home / "clients/acme/deleted", [entry])
    assert not is_excluded(user_home / "blog", [entry])
    assert unmatched([entry]) == []


def test_a_wildcard_follows_links_and_brackets_can_be_a_name(tmp_path, user_home):
    (tmp_path / "disk").mkdir()
    (user_home / "acme").symlink_to(tmp_path / "disk")
    assert is_excluded(tmp_path / "disk/src", ["~/a*"])
    assert is_excluded(user_home / "[old] work/src", ["~/[old] work"])


@pytest.mark.parametrize("entry", ["~/clinets", "~/clinets/*", "~/clinets/**", "$UNSET/x"])
def test_an_entry_that_matches_nothing_is_named(entry):
    (warning,) = unmatched([entry])
    assert entry in warning


def test_an_import_of_a_parent_folder_leaves_the_excluded_one_unread(keyword_hub, user_home):
    for name, note in {"acme": "The merger closes in May", "blog": "Posts are written in Markdown"}.items():
        (user_home / name).mkdir()
        (user_home / name / "notes.md").write_text(f"- {note}\n")
    keyword_hub.configure({"privacy.excluded_folders": ["~/ac*"]})
    summary = keyword_hub.import_file(user_home)
    assert [memory.content for memory in keyword_hub.memories()] == ["Posts are written in Markdown"]
    assert "excluded_folders" in str(summary.skipped)
    with pytest.raises(InvalidInput, match="excluded_folders"):
        keyword_hub.import_file(user_home / "acme/notes.md")
