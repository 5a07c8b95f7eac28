"""The demo: a fictional person's six months, played through the real engine into a home of their own."""

import json
import os
import shutil
from collections.abc import Callable
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from typing import Any

from memtether.analytics import Audit
from memtether.errors import InvalidInput
from memtether.home import DEFAULT_HOME, bundled, find_home
from memtether.home.config import keep_apart
from memtether.hub import Hub

_MARKER = "DEMO"
_FINISHED = "This home holds MemTether's demo. Everything in it is fictional, and it is safe to delete.\n"
_CAPTURES_WITH = """SELECT c.id FROM capture_log c JOIN messages m ON m.id = c.message
    WHERE contains(m.text[span_start + 1 : span_end], ?)"""


def is_demo(home: Path) -> bool:
    return (home / _MARKER).is_file()


def demo_home(home: Path | None = None) -> Path:
    """Where a home's demo goes: beside it."""
    home = find_home(home)
    return home if is_demo(home) else home.with_name(f"{home.name}-demo")


def build_demo(
    home: str | os.PathLike[str] | None = None, on_progress: Callable[[int, int], None] = lambda done, total: None
) -> Path:
    """Play the script unless that is done, and return the home. A folder that holds anything else is refused."""
    target = find_home(home) if home else demo_home()
    if is_demo(target):
        if (target / _MARKER).read_text(encoding="utf-8") == _FINISHED:
            return target
        shutil.rmtree(target)
    elif target == find_home(DEFAULT_HOME) or target.is_file() or (target.exists() and any(target.iterdir())):
        raise InvalidInput(f"{target} is a real home, or not empty. Give the demo a new folder.")
    target.mkdir(mode=0o700, parents=True, exist_ok=True)
    (target / _MARKER).touch()
    lines = (bundled("sample_data") / "conversations.jsonl").read_text(encoding="utf-8").splitlines()
    steps = [json.loads(line) for line in lines]
    player = _Player(datetime.now(UTC).astimezone() - timedelta(days=steps[-1]["day"] + 1))
    with Hub.open(keep_apart(target), clock=lambda: player.now, client="cli") as hub, Audit(target) as audit:
        # The demo's logs cover its whole span.
        hub.configure(
            {"storage.log_retention": "1y", "storage.message_retention": "1y", "storage.reply_retention": "1y"}
        )
        hub.warm_up()
        for name in sorted({step.get("namespace") for step in steps} - {None, hub.default_namespace}):
            hub.create_project(name)
        for done, step in enumerate(steps, 1):
            player.play(hub, audit, step, done)
            on_progress(done, len(steps))
    (target / _MARKER).write_text(_FINISHED, encoding="utf-8")
    return target


class _Player:
    def __init__(self, first_day: datetime) -> None:
        self._first_day = first_day
        self._ids: dict[str, str] = {}  # by the script's labels
        self.now = self._at(0)

    def play(self, hub: Hub, audit: Audit, step: dict[str, Any], number: int) -> None:
        self.now = self._at(step["day"], step["at"])
        since = self._at(step["valid_from_day"]) if "valid_from_day" in step else None
        match step["do"]:
            case "say":
                client = hub.as_client(step["client"])
                project = None if step["namespace"] == hub.default_namespace else step["namespace"]
                client.turn(step["text"], key=str(number), conversation=step["conversation"], project=project)
                self.now += timedelta(seconds=hub.settings.extraction.batch_window_seconds)
                hub.capture_pending()
                if "reply" in step:
                    client.notice_reply(step["conversation"], step["reply"])
            case "remember":
                extras = {"tags": step.get("tags", ()), "pinned": step.get("pinned", False)}
                client = hub.as_client(step["client"], model=False)
                self._ids[step["label"]] = client.remember(step["text"], step["type"], step["namespace"], **extras).id
            case "correct":
                hub.correct(self._ids[step["label"]], step["text"], since)
            case "retire":
                hub.retire(self._ids[step["label"]])
            case "feedback":
                for hit in hub.search(step["query"], step["namespace"], top_k=1):
                    hub.feedback(hit.memory.id, step["reward"])
            case "approve" | "dismiss":
                review = hub.approve if step["do"] == "approve" else hub.dismiss
                for suggestion in hub.suggestions(hub.namespaces()):
                    if step["words"] in suggestion.content:
                        review(suggestion.id)
            case "keep" | "junk":
                for id in audit.sql(_CAPTURES_WITH, [step["words"]])["id"].tolist():
                    hub.label_capture(id, keep=step["do"] == "keep")

    def _at(self, day: int, clock_time: str = "00:00") -> datetime:
        date = self._first_day.date() + timedelta(days=day)
        return datetime.combine(date, time.fromisoformat(clock_time), self._first_day.tzinfo)
