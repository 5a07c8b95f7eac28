"""One turn in each real client: is it given a memory, are its words and its reply kept, and does its history import?

npm install --prefix FOLDER @qwen-code/qwen-code @github/copilot opencode-ai @kilocode/cli droid @google/gemini-cli
python -m benchmarks.real_hooks FOLDER [CLIENT...]

They run in a scratch HOME with a cleared environment, against a mock model on loopback. Gemini CLI goes through the
proxy, with no hooks. Qwen Code needs Node 22.
"""

import argparse
import contextlib
import json
import os
import pty
import re
import select
import signal
import sqlite3
import subprocess
import tempfile
import termios
import threading
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.mock_models import MockModel
from benchmarks.real_clients import Desk
from benchmarks.speed_service import COMMAND, serving
from memtether import Hub
from memtether.clients.hook import LOG_FILE

FACT, QUESTION, REPLY = "Our database backups run at 02:00", "When do our database backups run?", "At two, every night."
RULE = "Never push to main without a review"
PATIENCE_SECONDS = 150
QUIET = {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False}}


class Run(NamedTuple):
    command: list[str]
    settings: dict[str, dict]
    variables: dict[str, str]
    typing: tuple[tuple[str, str], ...] = ()  # what to wait for and then type, where a one-off run reports no prompt


def droid_request(method: str, **params: str) -> str:
    head = {"jsonrpc": "2.0", "factoryApiVersion": "1.0.0", "type": "request", "id": method}
    return json.dumps(head | {"method": f"droid.{method}", "params": params}) + "\n"


def runs(model: str, proxy: str, token: str) -> dict[str, Run]:
    def opencode(name: str) -> Run:
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": model}, "models": {"mock": {}}}
        off = {f"{name.upper()}_DISABLE_{part}": "1" for part in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS")}
        settings = {f".config/{name}/{name}.json": {"model": "mock/mock", "provider": {"mock": provider}}}
        return Run([name, "run", *QUESTION.split()], settings, off | {"KILO_TELEMETRY_LEVEL": "off"})

    def signed_in(kind: str) -> dict:
        return QUIET | {"security": {"auth": {"selectedType": kind}, "folderTrust": {"enabled": False}}}

    custom = {"model": "mock", "baseUrl": model, "apiKey": "mock", "provider": "generic-chat-completion-api"}
    return {
        "qwen-code": Run(
            ["qwen"],
            {".qwen/settings.json": signed_in("openai")},
            {"OPENAI_BASE_URL": model, "OPENAI_API_KEY": "mock", "OPENAI_MODEL": "mock"},
            (("Type your message", QUESTION), (QUESTION, "\r")),
        ),
        "copilot-cli": Run(
            ["copilot", "-p", QUESTION],
            {},
            {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": model, "COPILOT_MODEL": "mock"},
        ),
        "opencode": opencode("opencode"),
        "kilo-code": opencode("kilo"),
        "droid": Run(
            ["droid", "exec", "--input-format", "stream-jsonrpc", "--output-format", "stream-jsonrpc"],
            {".factory/settings.json": {"cloudSessionSync": False, "customModels": [custom]}},
            {"FACTORY_DROID_AUTO_UPDATE_ENABLED": "false"},
            (
                ("", droid_request("initialize_session", machineId="mock", cwd=".", modelId="custom:mock-0")),
                ('"result"', droid_request("add_user_message", text=QUESTION)),
            ),
        ),
        "gemini-cli": Run(
            ["gemini", "-m", "mock", "-p", QUESTION],
            {".gemini/settings.json": signed_in("gemini-api-key")},
            {"GOOGLE_GEMINI_BASE_URL": proxy, "GEMINI_API_KEY": token},
        ),
    }


def kept(home: Path, client: str) -> dict[str, list[str]]:
    queries = {
        "words": "SELECT text FROM messages WHERE source = ?",
        "reply": "SELECT replies.text FROM replies JOIN messages ON messages.id = message WHERE source = ?",
    }
    with contextlib.closing(sqlite3.connect(home / "memory.db")) as db:
        return {name: [text for (text,) in db.execute(query, (client,))] for name, query in queries.items()}


def converse(desk: Desk, client: str, run: Run) -> str:
    """Run a client in a terminal until it exits or its reply is kept. Returns what it showed."""
    (folder := desk.user / client).mkdir()
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, 120))
    variables = desk.environment | run.variables | {"TERM": "xterm-256color", "npm_config_offline": "true"}
    streams = {"stdin": theirs if run.typing else subprocess.DEVNULL, "stdout": theirs, "stderr": theirs}
    process = subprocess.Popen(run.command, cwd=folder, env=variables, start_new_session=True, **streams)
    screen, keys, deadline = "", list(run.typing), time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if select.select([ours], [], [], 2)[0]:
            screen += re.sub(r"\x1b\[[\d;?]*\w", "", os.read(ours, 2**16).decode(errors="ignore"))
        elif keys and keys[0][0] in screen:
            os.write(ours, keys.pop(0)[1].encode())
        elif run.typing and kept(desk.home, client)["reply"]:
            break
    time.sleep(3)  # a plugin's last hook can outlive its client
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    return screen


def try_client(desk: Desk, client: str, run: Run) -> bool:
    for name, settings in run.settings.items():
        (desk.user / name).parent.mkdir(parents=True, exist_ok=True)
        (desk.user / name).write_text(json.dumps(settings), encoding="utf-8")
    if client != "gemini-cli":
        desk.run(COMMAND, "connect", client, "--yes", "--no-service")
    desk.model.reply, desk.model.requests = REPLY, []
    screen, stored = converse(desk, client, run), kept(desk.home, client)
    sent = json.dumps(desk.model.requests)
    outcomes = {"standing": RULE in sent, "recall": FACT in sent}
    outcomes |= {"words": stored["words"] == [QUESTION], "reply": stored["reply"] == [REPLY]}
    if client not in ("droid", "qwen-code"):
        found = json.loads(desk.run(COMMAND, "import", "--found", "--only", client, "--preview", "--json"))
        outcomes["history"] = (found["samples"], found["replies"]) == ([QUESTION], 1)
    print(f"{client}:", ", ".join(f"{name} {'yes' if is_right else 'NO'}" for name, is_right in outcomes.items()))
    if not all(outcomes.values()):
        print(stored, screen[-1500:], sep="\n")
    return all(outcomes.values())


def measure(desk: Desk, wanted: list[str]) -> bool:
    with Hub.open(desk.home, model="off") as hub:
        hub.remember(FACT)
        hub.remember(RULE, standing=True)
        upstream = {"name": "mock", "base_url": desk.model.url, "protocol": "gemini", "models": ["mock"]}
        hub.configure({"upstreams": [upstream], "proxy.recall_timeout_seconds": 60})
        token = hub.create_token("gemini-cli", shared=True)[1]
    desk.run(COMMAND, "connect", "claude-code", "vscode", "--yes", "--no-service")  # others run their hooks too
    with serving(desk.home, desk.environment) as (_, url, _, _):
        known = runs(f"{desk.model.url}/v1", url, token)
        passed = [try_client(desk, client, known[client]) for client in wanted or known]
    if (log := desk.home / LOG_FILE).exists():
        print(f"The hooks logged:\n{log.read_text(encoding='utf-8')}")
    return all(passed) and not any(kept(desk.home, other)["words"] for other in ("claude-code", "vscode"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("clients", nargs="*")
    options = parser.parse_args()
    folder = options.folder.absolute()
    with tempfile.TemporaryDirectory(dir=folder) as user, MockModel() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        passed = measure(Desk(Path(user), folder / "node_modules/.bin", model), options.clients)
        model.shutdown()
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
