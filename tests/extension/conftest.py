"""The extension in Chromium, on pages that are served from loopback as chatgpt.localhost and so on."""

import json
import os
import re
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from memtether.cli.browser import EXTENSION

HERE = Path(__file__).parent
ESBUILD = shutil.which("esbuild", path=HERE.parents[1] / "node_modules/.bin")
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
PATIENCE_MS = 30_000
PAGE = """<!doctype html><meta charset="utf-8"><title>Chat</title>
<style>.typed, [contenteditable] {white-space: pre-wrap} .sr-only {position: absolute; clip: rect(0 0 0 0)}
#box {border: 1px solid} textarea {width: 99%; height: 12em}</style>
<chat-window><div id="log"></div><div id="box"></div></chat-window><script src="/chat.js"></script>"""


class AnyPathIsTheChat(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        return super().translate_path(path if path == "/chat.js" else "/index.html")

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def pages_port(request, tmp_path_factory):
    if not (ESBUILD and shutil.which("node") and CHROMIUM):
        give_up = pytest.fail if request.config.getoption("require_node") else pytest.skip
        give_up("tests of the browser extension need Chromium, Node.js and `npm ci`")
    folder = tmp_path_factory.mktemp("pages")
    (folder / "index.html").write_text(PAGE, encoding="utf-8")
    subprocess.run([ESBUILD, HERE / "chat-page.js", "--bundle", "--minify", f"--outfile={folder}/chat.js"], check=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(AnyPathIsTheChat, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


def local_copy(folder, *, granted=True):
    """With the sites at local names. A test can click neither the toolbar nor a prompt, so access is `granted`."""
    shutil.copytree(EXTENSION, folder)
    for path in (folder / "sites.js", folder / "manifest.json"):
        local = re.sub(r"https://(?:chat\.)?(\w+)[\w.]+", r"http://\1.localhost", path.read_text(encoding="utf-8"))
        path.write_text(local, encoding="utf-8")
    manifest = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
    if granted:
        manifest["host_permissions"] = ["http://*.localhost/*"]
    (folder / "manifest.json").write_text(json.dumps(manifest), encoding="utf-8")
    return folder


class Browser:
    """One tab for a chat, and behind it one for the popup, which acts on the tab in front."""

    def __init__(self, context, port):
        self.port = port
        self.worker = next(iter(context.service_workers), None) or context.wait_for_event("serviceworker")
        self.popup, self.page = context.new_page(), context.new_page()

    def visit(self, site, path="/"):
        self.page.goto(f"http://{site}.localhost:{self.port}{path}")
        self.page.locator("textarea, [contenteditable=true]").first.click()
        return self.page

    def open_popup(self):
        self.page.bring_to_front()
        self.popup.goto(self.worker.url.replace("background.js", "popup.html"))
        self.popup.locator("#pairing:visible, #actions:visible, #retry:visible").wait_for()
        return self.popup

    def press(self, button):
        """What the popup, which is open, then says."""
        self.popup.locator(button).dispatch_event("click")
        expect(self.popup.locator("#status")).not_to_be_empty(timeout=PATIENCE_MS)
        return self.popup.locator("#status").text_content()

    def do(self, button):
        self.open_popup()
        return self.press(button)

    def pair(self, address, code):
        popup = self.open_popup()
        popup.fill("#address", address)
        popup.fill("#code", code)
        return self.press("[type=submit]")

    def send(self, message, reply):
        self.page.evaluate("reply => { nextReply = reply }", reply)
        self.page.keyboard.insert_text(message)
        self.page.keyboard.press("Enter")
        self.page.wait_for_function("window.isStreaming === false")


@pytest.fixture(scope="module")
def chromium(pages_port, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chromium")
    options = [
        f"--load-extension={local_copy(folder / 'extension')}",
        "--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--disable-gpu",
    ]
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            folder / "profile",
            executable_path=CHROMIUM,
            args=options,
            env=os.environ | {"LANGUAGE": "en"},
            ignore_default_args=["--disable-extensions"],
        )
        context.set_default_timeout(PATIENCE_MS)
        yield Browser(context, pages_port)
        context.close()


@pytest.fixture
def browser(chromium, service, run_command):
    """Paired, with what `memtether connect browser` prints."""
    printed = run_command("connect", "browser")
    assert chromium.pair(*re.findall(r"(?:Address|Code) +(\S+)", printed)) == "Paired."
    yield chromium
    if chromium.open_popup().locator("#unpair").is_visible():
        chromium.press("#unpair")
