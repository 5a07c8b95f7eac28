import re
from datetime import UTC, datetime
from pathlib import Path

import pytest


@pytest.mark.parametrize("name", ["README.md", "README.zh.md"])
def test_the_story_gives_what_the_readme_shows(hub, clock, name):
    clock.now = datetime(2026, 12, 31, 9, tzinfo=UTC)
    story, shown = re.findall(r"```text\n(.*?)```", (Path(__file__).parents[2] / name).read_text("utf-8"), re.DOTALL)[
        :2
    ]
    _, *said, question = [re.sub(r"\n +", "\n", each).strip() for each in re.split(r"(?m)^\S.*?[:：]", story)]
    claude, project = hub.as_client("claude-code"), hub.create_project("shop").namespace
    for prompt, reply in zip(said[::2], said[1::2], strict=True):
        clock.advance(minutes=1)
        claude.turn(prompt, key=prompt, conversation="design", project=project)
        claude.notice_reply("design", reply)
    given = hub.as_client("codex").turn(question, key=question, conversation="later", project=project).text
    assert [part for part in shown.split("  …\n") if part not in given] == []
