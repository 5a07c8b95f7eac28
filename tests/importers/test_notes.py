import pytest

from memtether.formats import open_export, preview
from memtether.formats.projection import BEGIN, END
from memtether.home.projects import path_namespace


@pytest.fixture
def read(save, kept):
    return lambda text, name="notes.md": [memory.content for memory in kept(save(name, text))]


NOTES = f"""---
description: front matter
---
# AGENTS.md

This file provides guidance to Codex when working with code in this repository.

@docs/style.md

## Style

- Use **tabs** in `src/**/*.py`
- Testing
  - Run pytest
- [x] 回答用中文

Never:

1. commit secrets

This paragraph was wrapped by an editor somewhere near the edge of the
window.

<!-- a comment -->

## Services

| Name | Port |
|---|---|
| api | 8000 |

## Empty

{BEGIN}
- A projected memory
{END}
"""


@pytest.mark.parametrize("saved", [NOTES.encode(), NOTES.replace("\n", "\r\n").encode("utf-8-sig")])
def test_notes_become_statements_that_stand_alone(save, kept, saved):
    memories = kept(save("AGENTS.md", saved))
    assert [memory.content for memory in memories] == [
        "Style: Use tabs in `src/**/*.py`",
        "Style / Testing: Run pytest",
        "Style: 回答用中文",
        "Style / Never: commit secrets",
        "Style: This paragraph was wrapped by an editor somewhere near the edge of the window.",
        "Services: Name: api; Port: 8000",
    ]
    assert memories[0].tags == ("Style",)


@pytest.mark.parametrize("heading", ["Things you must never do", "Anti-patterns", "禁止事项", "Niemals", "Staging"])
@pytest.mark.parametrize(
    "layout",
    ["## {}\n- X y", "# {}\n\nX y", "**{}**\n\n- X y", "{}\n- X y", "{}:\nX y", "{}\n---\n* X y", "<{0}>\nX y\n</{0}>"],
)
def test_an_item_keeps_whatever_stands_above_it(read, heading, layout):
    assert read(layout.format(heading)) == [f"{heading}: X y"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Never\n### Git\n- Push\n## Always\n- Lint", ["Never / Git: Push", "Always: Lint"]),
        ("# Files\n## CHANGELOG.md\n- Never edit it", ["Files / CHANGELOG.md: Never edit it"]),
        ("<never_do>\n## Git\n- Push\n</never_do>\nLint", ["never do / Git: Push", "Lint"]),
        ("Don't:\n- Push\nDo:\n- Lint", ["Don't: Push", "Do: Lint"]),
        ("不要\n- 推送\n必须\n- 测试", ["不要: 推送", "必须: 测试"]),
        ("Never do any of these.\n\n- Push\n\nLint first", ["Never do any of these: Push", "Lint first"]),
        ("Forbidden:\n\nIn production:\n- Deletes", ["Forbidden / In production: Deletes"]),
        ("## Release\n1. Bump\n2. Tag", ["Release: 1. Bump", "Release: 2. Tag"]),
        ("## Always indent with tabs\n## Git\n- Rebase", ["Always indent with tabs", "Git: Rebase"]),
        ("\x1b[32m- Use pnpm\x1b[0m\0", ["Use pnpm"]),
        ("<details>\nUse pnpm\n</details>", ["Use pnpm"]),
    ],
)
def test_a_heading_or_lead_in_reaches_as_far_as_it_should(read, text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    "whole",
    [
        "Always run before committing:\n```sh\nmake lint\n\nmake test\n```",
        "Use this layout.\n```yaml\nsteps:\n  - a\n<x>\n</x>\n```",
        "Wrap each call to the API in a retry\n- except uploads\n- at most twice",
    ],
)
def test_a_lead_in_stays_with_its_code_or_sub_list(read, whole):
    assert read("- " + whole.replace("\n", "\n  ")) == [whole]
    if "```" in whole:
        assert read(whole.replace("\n", "\n\n", 1)) == [whole]


def test_code_under_a_heading_is_kept_unless_it_is_too_long(read):
    assert read("## Build\n```\nmake\n```") == ["Build:\n```\nmake\n```"]
    assert read(f"See the dump.\n```\n{'x' * 9000}\n```") == ["See the dump."]


def test_a_rule_file_may_have_a_rule_a_line_and_be_indented(read):
    assert read("Use tabs\nPrefer pnpm\n", ".cursorrules") == ["Use tabs", "Prefer pnpm"]
    assert read("\n    Naming\n    - Use dashes\n", ".cursorrules") == ["Naming: Use dashes"]


@pytest.mark.parametrize(
    ("front_matter", "lead"),
    [
        ("description: React\nglobs: *.tsx,src/**/*.{js,jsx}\nalwaysApply: false", "For *.tsx, src/**/*.{js,jsx}: "),
        ('paths:\n  - "api/**"', "For api/**: "),
        ("description: When writing SQL\nglobs:\nalwaysApply: false", "When writing SQL: "),
        ("description: React\nglobs: *.tsx\nalwaysApply: true", ""),
    ],
)
def test_a_rule_keeps_the_scope_of_its_file(read, front_matter, lead):
    assert read(f"---\n{front_matter}\n---\n- Be brief", "a.mdc") == [f"{lead}Be brief"]


def test_only_rule_files_are_standing(save, kept):
    for name in (".claude/rules/git.md", "api/AGENTS.md", "diary.md", ".github/copilot-instructions.md"):
        save(name, "- Rebase")
    found = [(each.content, each.standing) for each in kept(save("CLAUDE.md", "- Lint").parent)]
    assert found == [("Lint", True), ("Rebase", False), ("Rebase", True), ("Rebase", True), ("In api/: Rebase", True)]


def test_a_folder_of_notes_leaves_out_dependencies_and_names_an_unreadable_file(save, kept):
    save("node_modules/x/README.md", "- theirs")
    save("paper.md", b"%PDF-1.7")
    folder = save("mine.md", "- mine").parent
    assert [memory.content for memory in kept(folder)] == ["mine"]
    assert "paper.md is a PDF" in next(iter(preview(open_export(folder)).skipped))


def test_rules_reach_a_new_chat_in_order_and_never_expire_as_progress(keyword_hub, clock, save):
    rules = ["Never push to main", "We finished the task only when the tests passed", "Answer briefly"]
    minor = "".join(f"- Name the handler number {number} after its route and its verb\n" for number in range(60))
    keyword_hub.import_file(save("CLAUDE.md", "".join(f"- {rule}\n" for rule in rules) + minor))
    clock.advance(days=45)
    block = keyword_hub.context("Explain DNS").text
    assert sorted(rules, key=block.index) == rules
    assert {memory.type for memory in keyword_hub.memories()}.isdisjoint({"progress"})


def test_a_repositorys_rules_go_to_its_project(keyword_hub, save):
    repository = save(".git/HEAD", "ref: refs/heads/main\n").parent.parent
    summary = keyword_hub.import_file(save("AGENTS.md", "- Run the tests with bun"))
    assert keyword_hub.memories() == []
    assert len(keyword_hub.memories(path_namespace(repository / ".git"))) == 1
    assert summary.projects == [path_namespace(repository / ".git")]


def test_our_markdown_gives_back_a_memory_of_several_lines(keyword_hub, kept, tmp_path):
    content = "Before committing:\n```sh\nmake lint\n\n  make test\n```"
    keyword_hub.remember(content, "constraint")
    keyword_hub.export(tmp_path / "out.md", "markdown")
    assert [(each.content, each.type) for each in kept(tmp_path / "out.md")] == [(content, "constraint")]
