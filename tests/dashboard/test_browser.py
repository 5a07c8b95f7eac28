"""The literal command, `streamlit run dashboard`, in Chromium."""

import contextlib
import csv
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import TimeoutError as PatienceLost
from playwright.sync_api import expect, sync_playwright

from memtether.analytics.labels import LANGUAGES, catalogue
from memtether.home import bundled
from memtether.models import ImportedMemory

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
PATIENCE_MS = 120_000

BLANK_CHARTS = """() => [...document.querySelectorAll("[data-testid=stPlotlyChart]")]
    .filter(chart => !chart.querySelector(".plot .trace path, .overplot .trace path"))
    .map(chart => chart.closest("[class*=st-key-]").className)"""
# Buttons beyond either edge, and figures or their labels that are cut short. Tabs scroll by design.
OUT_OF_VIEW = """() => [...document.querySelector("[data-testid=stMain]")
        .querySelectorAll("button:not([role=tab]), [data-testid=stMetric] p")]
    .filter(each => {
        const box = each.getBoundingClientRect();
        const isCut = each.tagName === "P" && each.scrollWidth > each.clientWidth + 1;
        return box.width > 0 && (box.left < 0 || box.right > innerWidth || isCut);
    })
    .map(each => each.textContent)"""

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture
def address(person):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "streamlit", "run", "dashboard", f"--server.port={port}", "--server.headless=true"]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2]) as server:
        try:
            while not is_listening(port):
                assert server.poll() is None
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def page(address):
    """A tab in which a request for anything but the dashboard's own files is stopped, and fails the test."""
    strays = []

    def stop(route):
        strays.append(route.request.url)
        route.abort()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        page = browser.new_page(base_url=address, timezone_id="UTC", viewport={"width": 1400, "height": 1200})
        page.set_default_timeout(PATIENCE_MS)
        page.route(re.compile(rf"^(?!{re.escape(address)}/)|/planted"), stop)
        yield page
        expect(page.get_by_test_id("stException")).to_have_count(0)
        browser.close()
    assert strays == []


def settle(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    # A widget's script loads on first use. Until then a shorter skeleton stands in, and what lies below it will move.
    expect(page.locator("[data-testid*=Skeleton]")).to_have_count(0)


def go_to(page, title):
    page.get_by_test_id("stSidebarNavLink").filter(has_text=title).dispatch_event("click")  # the sidebar may be shut
    expect(page.get_by_role("heading", level=1)).to_have_text(title)
    settle(page)


def expect_none(page, faults, place):
    """Wait until a script in the page finds no fault, since charts and tables lay themselves out late."""
    with contextlib.suppress(PatienceLost):
        page.wait_for_function(f"({faults})().length === 0", timeout=PATIENCE_MS / 4)
    assert page.evaluate(faults) == [], place


@pytest.mark.parametrize("width", [1280, 420])
def test_every_page_draws_its_charts_and_keeps_its_buttons_in_view(demo, page, width):
    page.set_viewport_size({"width": width, "height": 900})
    for language in LANGUAGES.values():
        page.goto(f"/?lang={language}")
        expect(page.get_by_role("heading", level=1)).to_be_visible()
        titles = page.locator("[data-testid=stSidebarNavLink] p").all_text_contents()
        assert len(titles) == len(list((bundled("dashboard") / "app_pages").glob("*.py")))
        charts = 0
        for title in titles:
            go_to(page, title)
            expect(page.get_by_test_id("stException")).to_have_count(0)
            expect_none(page, BLANK_CHARTS, title)
            expect_none(page, OUT_OF_VIEW, title)
            charts += page.get_by_test_id("stPlotlyChart").count()
        assert charts >= 8


def test_the_tab_and_the_theme_are_kept(page):
    page.goto("/conflicts?state=Decided")
    settle(page)
    page.get_by_text("中文", exact=True).click()
    expect(page.get_by_role("tab", selected=True)).to_have_text(catalogue("zh")["Decided"])
    page.get_by_test_id("stMainMenuButton").click()
    page.get_by_role("menuitemradio", name="Dark").click()
    page.goto("/history")
    expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", "dark")


def test_ticks_show_the_selection_and_a_heading_sorts_every_page(owner, page):
    owner.import_records(ImportedMemory(f"Locker {number:03} is free.", "fact", settled=True) for number in range(101))
    page.goto("/memories")
    grid = page.get_by_test_id("stDataFrame")
    page.get_by_text("Select all 101").click()
    expect(page.get_by_text("101 selected")).to_be_visible()
    settle(page)
    grid.click(position={"x": 16, "y": 52}, delay=100)  # the first row's tick
    expect(page.get_by_text("100 selected")).to_be_visible()
    expect(page.get_by_role("checkbox", name="Select all")).not_to_be_checked()
    for sort, first in (("content", "Locker 000"), ("-content", "Locker 100")):
        settle(page)
        grid.click(position={"x": 200, "y": 17}, delay=100)
        expect(page).to_have_url(re.compile(f"sort={sort}"))
        expect(grid.locator("tbody tr").first).to_contain_text(first)
    page.get_by_role("button", name="Archive").click()
    expect(page.get_by_text("Memories changed: 100 of 100.")).to_be_visible()
    assert len(owner.memories()) == 1


def test_a_merge_closes_its_form_and_a_new_token_stays_in_view(owner, conflict, page):
    other = owner.remember("I live in Leeds.")
    owner.as_client("codex").correct(other.id, "I live in York.")
    page.goto("/conflicts")
    page.get_by_role("button", name="Merge").first.click()
    page.get_by_test_id("stPopoverBody").get_by_role("button", name="Merge").click()
    expect(page.get_by_text("Waiting for you: 1.")).to_be_visible()
    expect(page.get_by_test_id("stPopoverBody")).to_have_count(0)

    go_to(page, "Setup")
    page.get_by_role("button", name="New token").click()
    page.get_by_placeholder("cherry-studio").fill("cherry")
    page.get_by_role("button", name="Create").dblclick()
    secret = page.get_by_role("dialog").locator("code")
    expect(secret).to_be_in_viewport()
    assert owner.authenticate(secret.inner_text()).caller.name == "cherry"
    page.get_by_role("button", name="I have copied it").click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_visitor_behind_a_proxy_signs_in_and_a_changed_token_stops_a_fragment(owner, page):
    page.set_extra_http_headers({"X-Forwarded-For": "127.0.0.1"})
    page.goto("/tuning")
    page.get_by_label("Token", exact=True).fill(owner.settings.http.access_token)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("slider").first.press("End")
    expect(page.get_by_role("button", name="Apply")).to_be_enabled()
    settle(page)
    before = owner.settings.memory
    owner.configure({"http.access_token": "mt_sk_another"})
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_label("Token", exact=True)).to_be_visible()
    assert owner.settings.memory == before


def test_a_conflict_time_travel_and_a_threshold(expired_key, owner, conflict, page):
    owner.observe("I am allergic to peanuts.")
    page.goto("/conflicts?ns=personal")
    expect(page.locator("mark")).to_have_text(["Tuesdays", "Fridays"])
    page.get_by_role("button", name="Keep newer").click()
    expect(page.get_by_text("No conflicts here")).to_be_visible()
    assert owner.get(conflict.old.id).status == "superseded"

    go_to(page, "History")
    expect(page).to_have_url(re.compile("ns=personal"))
    expect(page.locator("mark")).to_have_text(["is valid", "has expired"])
    page.locator(".st-key-known_at").get_by_role("spinbutton").nth(2).click()
    page.keyboard.type("19")
    page.get_by_role("heading", level=1).click()
    expect(page.get_by_text("No difference")).to_be_visible()
    expect(page).to_have_url(re.compile("known_at=2025-09-19"))

    go_to(page, "Tuning")
    page.get_by_role("button", name="Keep").first.click()
    expect(page.get_by_text("So far: 1 keep")).to_be_visible()
    page.get_by_role("slider").first.press("End")
    expect(page.get_by_test_id("stMetric").filter(has_text="Lost")).to_contain_text("1")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("These are the settings in force")).to_be_visible()
    assert owner.settings.memory.confidence_threshold == 1


def test_back_returns_to_the_trial(owner, page):
    page.goto("/tuning?tune=Recall")
    page.get_by_role("slider").first.press("Home")
    expect(page.get_by_role("button", name="Apply")).to_be_visible()
    go_to(page, "Latency")
    page.go_back()
    expect(page.get_by_role("tab", selected=True)).to_have_text("Recall")
    expect(page.get_by_test_id("stCode")).to_contain_text("relevance_gate: 0.0")


def test_stored_markup_renders_nothing_and_fetches_nothing(owner, page):
    markup = '=1+1 ![x](/planted.png) <img src="/planted.gif"> **bold** [link](/planted)'
    client = owner.as_client(markup, model=False)
    memory = client.remember(markup, "constraint", markup, tags=[markup], attributes={markup: markup})
    owner.as_client(markup).correct(memory.id, f"{markup} again")
    client.context(markup, markup)
    client.feedback(memory.id, 1)
    client.turn(markup, key="1", conversation="chat")
    client.notice_reply("chat", markup)
    page.goto("/conversations")
    page.locator(".scatterlayer .point").click(force=True)  # Plotly takes the click on a layer above the dot
    expect(page.get_by_test_id("stChatMessage").get_by_text(markup, exact=True).first).to_be_visible()
    expect(page.locator("[href*=planted], [src*=planted]")).to_have_count(0)
    page.context.grant_permissions(["clipboard-read"])
    page.get_by_role("tab", name="Hand-off").click()
    expect(page.locator(".st-key-copyable_handoff code")).to_contain_text("carry on")  # it is drawn after the button
    page.locator(".st-key-copy_handoff button").click()
    assert page.evaluate("navigator.clipboard.readText()").strip() == owner.handoff(episode=1).strip()
    for title in ("Conflicts", "Conversations", "Recalls", "Q-values", "Growth", "Latency", "Memories"):
        go_to(page, title)
        expect(page.locator("[href*=planted], [src*=planted]")).to_have_count(0)

    page.get_by_test_id("stDataFrame").click(position={"x": 55, "y": 88}, delay=100)  # the second row's button
    expect(page.get_by_role("dialog").get_by_text(markup, exact=True).first).to_be_visible()
    expect(page).to_have_url(re.compile(f"memory={memory.id}"))
    page.keyboard.press("Escape")

    go_to(page, "Setup")
    page.get_by_text("CSV", exact=True).click()
    expect(page.get_by_text("No cell runs as a formula")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export every namespace").click()
    cells = [cell for row in csv.reader(download.value.path().read_text("utf-8-sig").splitlines()) for cell in row]
    assert f"'{markup}" in cells
    assert not any(cell.startswith("=") for cell in cells)


def test_the_inbox_is_worked_by_keyboard(owner, suggest, page):
    for text in ("The job queue runs on Redis", "Our main office is in Leeds"):
        suggest(owner, text)
    first, second = owner.suggestions()
    page.goto("/inbox")
    card = page.locator(".st-key-inbox_card mark")
    for key, before, after in (("d", first, second), ("u", second, first)):
        expect(card).to_have_text(before.content)
        settle(page)
        page.keyboard.press(key)
        expect(card).to_have_text(after.content)
    settle(page)
    page.keyboard.press("e")
    expect(page.get_by_role("textbox", name="Statement")).to_be_focused()
    page.keyboard.type(" and so on")  # with letters that are shortcuts
    page.keyboard.press("Control+Enter")
    expect(card).to_have_text(second.content)
    assert [each.content for each in owner.memories()] == [f"{first.content} and so on"]
