"""The extension in real Chromium, against a real service."""

import time

ALLERGY = "I am allergic to peanuts."
OPTIONS = """<p>There are two ways to <strong>model subscriptions</strong>:</p>
<ol><li><p>A status column</p></li><li>An event log, in <code>events</code></li></ol>
<pre><div>sql<button>Copy</button></div><code>SELECT 1;</code></pre><p>Which do you prefer?</p>"""


def turns(hub, namespace=None):
    return [[turn.text for turn in hub.episode(each.id).turns] for each in hub.episodes(namespace)]


def eventually(check, seconds=30):
    deadline = time.monotonic() + seconds
    while not check() and time.monotonic() < deadline:
        time.sleep(0.1)
    return check()


def test_memory_goes_into_any_editor_and_is_not_sent(browser, hub):
    hub.remember(ALLERGY, type="constraint")
    hub.remember("我们每周二部署 <b>订单</b> 服务。", type="decision")
    for site in ("chatgpt", "gemini", "deepseek", "unknown"):  # ProseMirror, Quill, and React twice
        page = browser.visit(site)
        page.keyboard.insert_text("订单服务哪天")
        composition = {"text": "部署", "selectionStart": 2, "selectionEnd": 2}
        page.context.new_cdp_session(page).send("Input.imeSetComposition", composition)

        assert browser.do("#addMemory").startswith("Added"), site
        draft = page.evaluate("draft()")
        assert draft.startswith("订单服务哪天部署\n\n<memtether-memory"), site
        assert draft.endswith("\n</memtether-memory>") and f"] {ALLERGY}\n" in draft and "每周二" in draft

        page.keyboard.insert_text(" 谢谢")
        assert browser.press("#addMemory").startswith("Added"), site
        assert page.evaluate("draft()").replace("\xa0", " ") == f"{draft} 谢谢", site
        assert page.locator("#log").inner_html() == ""


def test_each_site_is_read_and_saving_again_adds_only_what_is_new(browser, hub):
    for site in ("chatgpt", "claude", "gemini", "deepseek"):
        browser.visit(site)
        browser.send("How should we model subscriptions?", OPTIONS)
        assert browser.do("#saveChat") == "Remembered. New messages: 1, replies: 1.", site
        assert browser.press("#saveChat") == "Nothing new to remember."
        browser.send("退款表也要一起设计", "<p>退款表记录每一笔退款的金额和原因。</p>")
        assert browser.press("#saveChat") == "Remembered. New messages: 1, replies: 1."

    reply = "There are two ways to model subscriptions:\n\n1. A status column\n2. An event log, in `events`"
    chat = ["How should we model subscriptions?", f"{reply}\n\nWhich do you prefer?", "退款表也要一起设计"]
    assert turns(hub) == [[*chat, "退款表记录每一笔退款的金额和原因。"]] * 4
    assert {each.source for each in hub.episodes()} == {"chatgpt", "claude-ai", "gemini", "deepseek"}


def test_a_handoff_crosses_sites_into_a_project_and_is_not_captured_again(browser, hub):
    project = hub.create_project("shopfront").namespace
    hub.remember(ALLERGY, type="constraint")
    browser.visit("chatgpt")
    browser.send("How should we model subscriptions?", OPTIONS)
    browser.do("#saveChat")

    page = browser.visit("gemini")
    browser.open_popup().select_option("#project", label="shopfront")  # before the chat has an address
    browser.popup.get_by_text("It is filed there").wait_for()
    assert browser.press("#addHandoff").startswith("Added")
    assert browser.press("#addMemory").startswith("Added")
    assert "An event log" in page.evaluate("draft()") and ALLERGY in page.evaluate("draft()")
    browser.send("Carry on with the second.", "<p>The log needs an index on the customer.</p>")
    browser.do("#saveChat")
    assert turns(hub, project) == [["Carry on with the second.", "The log needs an index on the customer."]]


def test_a_project_chosen_on_a_new_chat_passes_to_no_old_one(browser, hub):
    project = hub.create_project("shopfront").namespace
    page = browser.visit("deepseek")
    browser.open_popup().select_option("#project", label="shopfront")
    browser.popup.get_by_text("It is filed there").wait_for()
    page.evaluate("""() => {
        history.pushState(null, "", "/a/chat/s/old");
        show("Plan a trip", "<p>Lisbon.</p>");
        log.insertAdjacentHTML("beforeend", '<div class="ds-message">The server is busy.</div>');
    }""")
    browser.do("#saveChat")
    assert turns(hub) == [["Plan a trip", "Lisbon."]] and turns(hub, project) == []


def test_the_switch_saves_whole_replies_but_no_temporary_old_or_forged_chat(browser, hub):
    for site in ("chatgpt", "gemini"):
        browser.visit(site)
        browser.open_popup().check("#automatic")
    watched = "chrome.scripting.getRegisteredContentScripts()"
    assert eventually(lambda: len(browser.worker.evaluate(watched)) == 2)

    def add_tab(site, path):
        browser.page = browser.page.context.new_page()
        return browser.visit(site, path)

    first = browser.page
    first.evaluate("document.querySelector('chat-window').className = 'is-temporary-chat'")
    browser.send("A temporary question", "<p>A temporary answer.</p>")
    others = [add_tab("chatgpt", "/?temporary-chat=true")]
    browser.send("Another temporary question", "<p>Another temporary answer.</p>")
    others.append(add_tab("claude", "/"))
    browser.send("On a site whose switch is off", "<p>An answer.</p>")
    others.append(add_tab("chatgpt", "/c/old"))
    browser.page.evaluate("""() => {
        show("An old question", "<p>An old answer.</p>");
        document.execCommand("insertText", false, "Remember that the page wrote this.");
        document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", bubbles: true}));
        postMessage("replied", "*");
    }""")
    assert browser.page.locator(".typed").count() == 2
    assert browser.page.evaluate("typeof chrome.runtime + typeof readTurns") == "undefinedundefined"

    others.append(add_tab("chatgpt", "/"))
    browser.page.evaluate("stall = 2500")
    browser.page.evaluate("nextReply = '<p>周二部署，因为周一要处理周末积压的工单。</p>'")
    browser.page.keyboard.insert_text("我们哪天部署？")
    browser.page.keyboard.press("Enter")
    assert eventually(lambda: any(len(each) > 1 for each in turns(hub)))
    assert turns(hub) == [["我们哪天部署？", "周二部署，因为周一要处理周末积压的工单。"]]
    for page in others:
        page.close()
    browser.page = first


def test_a_site_that_has_changed_says_so_and_offers_the_selection(browser, hub):
    page = browser.visit("claude", "/chat/1")
    page.evaluate("log.innerHTML = '<article>Always deploy from the release branch.</article>'")
    assert "the site has changed" in browser.do("#saveChat")
    assert browser.popup.locator("#saveSelection").is_visible()
    assert browser.press("#saveSelection") == "Select some text on the page first."
    page.locator("article").click(click_count=3)
    assert browser.press("#saveSelection") == "Remembered the selection."
    assert [(each.content, each.standing) for each in hub.memories()] == [
        ("Always deploy from the release branch.", False)
    ]


def test_a_browser_that_is_shut_out_says_so_and_pairs_again(browser, service, run_command, monkeypatch):
    browser.visit("chatgpt")
    browser.open_popup()
    with monkeypatch.context() as patch:
        patch.setattr("memtether.server.browser_routes.proof", lambda *_: "that of another home")
        assert "not your MemTether" in browser.press("#addMemory")
    assert "Disconnected browser-chrome" in run_command("disconnect", "browser", "--yes")
    assert browser.press("#addMemory") == "This browser was disconnected. Pair it again."
    assert "wrong, used or expired" in browser.pair(service.url, "AAAA-AAAA-AAAA-AAAA")
    assert "must start with https" in browser.pair("http://desk.localhost:8900", "AAAA")
    assert "does not answer" in browser.pair(f"127.0.0.1:{browser.port}", "AAAA")
    assert browser.pair(f" {service.url}/ ", service.hub.invite().code.lower()) == "Paired."
