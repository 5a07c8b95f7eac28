"""Which folders are one project, with real repositories."""

import json
import shutil

import pytest

from memtether.errors import InvalidInput
from memtether.home.identity import ProjectIdentity, identify_project, identify_workspace, normalised_remote
from memtether.home.projects import path_namespace

SHOP = "git@example.test:acme/shopfront.git"
RULE = "Run the tests with bun run test:unit"


@pytest.fixture
def hub(keyword_hub):
    return keyword_hub


@pytest.mark.parametrize(
    "url",
    [
        SHOP,
        "https://example.test/Acme/Shopfront",
        "https://jo:s3cret@example.test/acme/shopfront.git/",
        "https://jo:s3/c#r@et@example.test:8443/acme/shopfront.git?token=s3cret",
        "ssh://git@example.test:2222/acme/shopfront.git",
        "example.test:/acme/shopfront",
        "https://example.test/scm/acme/shopfront.git",
        "gcrypt::git@example.test:acme/shopfront",
    ],
)
def test_every_spelling_of_a_remote_is_one_and_holds_no_credential(url):
    assert normalised_remote(url) == "example.test/acme/shopfront"


@pytest.mark.parametrize("url", ["/srv/shop.git", "../shop", "file:///srv/shop", r"C:\code\shop", "C:/code/shop", ""])
def test_a_remote_on_the_local_disk_names_nothing(url):
    assert normalised_remote(url) == ""


def test_an_identity_travels_as_json_without_path_or_credential(hub, repository, home, user_home):
    folder = repository("code/shop", "https://jo:s3cret@example.test/acme/shopfront.git")
    sent = json.dumps(identify_project(folder, home))
    assert "s3cret" not in sent
    assert str(user_home) not in sent
    assert hub.locate(ProjectIdentity(*json.loads(sent))) == hub.locate(folder)
    with pytest.raises(InvalidInput, match="not a folder's identity"):
        hub.locate(ProjectIdentity("personal"))


@pytest.mark.parametrize("remote", [SHOP, None], ids=["remote", "no remote"])
def test_a_move_a_clone_a_worktree_and_a_submodule_have_the_same_memories(hub, repository, clone, git, prompt, remote):
    first = repository("code/shop", remote)
    hub.remember(RULE, "constraint", hub.locate(first))
    git(first, "submodule", "add", repository("code/library"), "vendor/library")
    moved = first.rename(first.with_name("storefront"))
    git(moved, "worktree", "add", moved.with_name("hotfix"))
    again = clone(moved, "elsewhere/copy", remote and "https://example.test/acme/shopfront")
    for folder in (again, moved, moved.with_name("hotfix"), moved / "vendor/library", moved / "src/deleted"):
        assert RULE in prompt(hub, folder, "Hello"), folder
    assert RULE not in prompt(hub, moved.with_name("library"), "Hello")


def test_a_project_outlasts_its_first_commit_its_first_push_and_a_new_address(hub, git, clone, user_home):
    folder = user_home / "code/shop"
    folder.mkdir(parents=True)
    namespace = hub.locate(folder)
    steps = [
        ["init"],
        ["commit", "--allow-empty", "-m", "Start"],
        ["commit", "--allow-empty", "--amend", "-m", "Begin"],
        ["remote", "add", "origin", SHOP],
        ["remote", "set-url", "origin", "git@example.test:acme/store.git"],
    ]
    for step in steps:
        assert hub.locate(git(folder, *step)) == namespace, step
    assert hub.locate(clone(folder, "old", SHOP)) == namespace
    assert hub.locate(clone(folder, "aliased", "work-account:acme/store")) == namespace


def test_a_shallow_clone_is_known_by_its_remote(hub, repository, git, user_home):
    full = git(repository("code/shop", SHOP), "commit", "--allow-empty", "-m", "More")
    git(user_home, "clone", "--depth=1", full.as_uri(), "shallow")
    assert hub.locate(git(user_home / "shallow", "remote", "set-url", "origin", SHOP)) == hub.locate(full)


def test_forks_and_namesakes_are_apart(hub, repository, clone):
    shop = repository("work/api", SHOP)
    folders = [
        shop,
        clone(shop, "forks/api", "git@example.test:jo/shopfront"),
        repository("a/api"),
        repository("b/api"),
    ]
    assert len({hub.locate(folder) for folder in folders}) == len(folders)


@pytest.mark.parametrize("remote", ["git@example.test:acme/other", None])
def test_another_repository_in_the_same_place_is_another_project(hub, repository, git, remote):
    first = repository("code/app", SHOP)
    namespace = hub.locate(first)
    moved = first.rename(first.with_name("app-old"))
    assert hub.locate(repository("code/app", remote)) != namespace
    assert hub.locate(moved) == namespace


def test_a_plain_folder_keeps_its_statements(hub, repository, user_home, prompt):
    (plain := user_home / "invoices").mkdir()
    prompt(hub, plain, "Remember that this project uses MongoDB for invoices.")
    assert "MongoDB" in prompt(hub, plain, "Does this project use MongoDB for invoices?")
    assert "MongoDB" not in prompt(hub, repository("code/blog"), "Does this project use MongoDB for invoices?")


def test_a_plain_folders_subfolder_is_the_same_project(home, user_home):
    (deep := user_home / "invoices/src/deep").mkdir(parents=True)
    top = identify_project(user_home / "invoices", home)
    assert identify_workspace([str(deep), str(user_home / "invoices")], home) == top
    (user_home / "invoices/package.json").touch()
    assert identify_project(deep, home) == top


@pytest.mark.parametrize("place", ["", "..", "Downloads", ".config/app", "AppData/Local/Chat"])
def test_a_place_that_is_nobodys_project(hub, git, user_home, place):
    git(user_home, "init")
    assert hub.locate(user_home / place) is None


def test_a_shell_in_a_plain_folder_finds_a_project_and_starts_none(hub, home, user_home):
    passing = identify_project(user_home / "notes", home, at_work=False)
    assert hub.locate(passing) is None
    assert hub.locate(user_home / "notes") == hub.locate(passing) is not None


def test_the_root_commit_is_asked_of_git_once(repository, home, monkeypatch):
    folder = repository("code/shop", SHOP)
    first = identify_project(folder, home)
    monkeypatch.setenv("PATH", "")
    assert len(first.root_commit) >= 40
    assert identify_project(folder, home) == first
    shutil.rmtree(home / "cache")
    assert identify_project(folder, home) == first._replace(root_commit="")


def test_namespaces_named_for_paths_are_adopted_and_their_names_still_work(hub, repository, clone, git, tmp_path):
    first = repository("code/shop", SHOP)
    second = git(clone(first, "code/copy", SHOP), "submodule", "add", repository("library"), "library")
    old = [path_namespace(each) for each in (first / ".git", second / ".git", second / ".git/modules/library")]
    statements = ["Payments go through Stripe", "Releases are cut on Tuesdays", "The parser has no dependencies"]
    for namespace, statement in zip(old, statements, strict=True):
        hub.remember(statement, namespace=namespace)
    hub.observe("Why is the banner blue?", old[1])
    secret = hub.create_token("ci", namespaces=[old[1]])[1]
    hub.add_projection(tmp_path / "AGENTS.md", old[1])
    hub.configure({"memory.default_namespace": old[1]})

    assert hub.locate(first) == hub.locate(second / "library") == old[0]
    for reader, name in [(hub, None), (hub.authenticate(secret), None), *((hub, each) for each in [*old, "shopfront"])]:
        assert {memory.content for memory in reader.memories(name)} == set(statements)
    assert hub.search_messages("banner", old[0])
    hub.remember("Logs are kept for a week")
    assert "Stripe" in (tmp_path / "AGENTS.md").read_text()
    assert hub.check() == []


def test_an_imported_transcript_goes_where_a_hook_would_put_it(hub, repository, clone):
    first = repository("code/shop", SHOP)
    rows = [{"text": "Remember that we deploy on Tuesdays.", "folder": str(clone(first, "copy", SHOP))}]
    assert hub.import_messages(rows).projects == [hub.locate(first)]
