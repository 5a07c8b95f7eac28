"""A service and three homes, each in processes of its own: Ann's desktop and laptop, and her teammate Bob's machine."""

import json
import ssl

import httpx

from memtether import MemoryClient

REMOTE = "example.com/acme/shopfront"
RULE = "From now on always run the tests with bun run test:unit."
ASKED = "Help me design the schema for subscriptions. Customers can change plan in the middle of a month."
ANSWERED = (
    "I suggest one row for each billing period in a subscription_periods table, with the plan copied onto the row. "
    "A plan change closes the open period and starts another. Next, write the migration and backfill the old rows."
)
PRIVATE = "Remember that I have narcolepsy, so I never review code after lunch."
OFFLINE = ["Remember that refunds over 500 euros need a second approval.", "What about partial refunds?"]
OFFLINE_REPLIES = ["Noted: refunds over 500 euros need a second approval.", "Partial refunds add up to that limit."]


def test_one_memory_across_two_devices_and_a_teammate(server, machine, mcp_client):
    desktop, laptop, bob = machine("desktop"), machine("laptop"), machine("bob")
    at_desk, on_train = (
        desktop.clone("shop", f"git@{REMOTE.replace('/', ':', 1)}.git"),
        laptop.clone("src", f"https://{REMOTE}"),
    )
    with MemoryClient(f"http://127.0.0.1:{server.port}", server.token) as admin:
        join_both(server, admin, desktop, laptop)
        hand_off(desktop, at_desk, laptop, on_train)
        survive_a_kill(server, desktop, at_desk, laptop, on_train)
        bob.join(server.run("invite", "bob", "--project", "shopfront"), "thinkpad")
        folder = bob.clone("work", f"ssh://git@{REMOTE}.git")
        with mcp_client(bob.mcp_server(folder)) as mcp:
            keep_a_remark_private(server, bob, folder, mcp, own=laptop)
            admin.remove_person("bob")
            assert "has been removed" in mcp.refusal("search", query="refunds")
    assert bob.say("codex", "b2", folder, "Do refunds need approval?") == ""
    assert b"refunds" not in bob.stored().lower()

    for each in (desktop, laptop, bob):
        assert not list(each.home.rglob("*.db")) and not list(each.home.rglob("*.onnx"))
    laptop.run("leave")
    assert [each["name"] for each in json.loads(desktop.run("devices", "--json"))["devices"]] == ["desktop"]


def join_both(server, admin, desktop, laptop):
    line = server.run("invite").strip()
    assert "another certificate" in desktop.refusal(*line.split()[1:-1], "0" * 64)
    assert "as desktop" in desktop.join(line, "desktop")  # the refusal did not use the code up
    assert "used already" in laptop.refusal(*line.split()[1:])
    laptop.run("join", f"https://127.0.0.1:{server.port}", "--token", server.token, "--name", "laptop", "--yes")
    assert server.token.encode() not in laptop.stored()
    assert [each.name for each in admin.devices()] == ["desktop", "laptop"]


def hand_off(desktop, at_desk, laptop, on_train):
    desktop.say("claude-code", "d0", at_desk, RULE, "Understood.")
    desktop.say("claude-code", "d0", at_desk, PRIVATE, "I will keep your narcolepsy in mind.")
    desktop.say("claude-code", "d1", at_desk, ASKED, ANSWERED)
    assert RULE in laptop.hook("start", "codex", "l1", on_train, source="startup")
    assert "subscription_periods" in laptop.say("codex", "l1", on_train, "Continue where we left off.")
    assert "subscription_periods" in laptop.run("handoff", "subscriptions", cwd=on_train)


def survive_a_kill(server, desktop, at_desk, laptop, on_train):
    server.kill()
    assert RULE in laptop.say("codex", "l2", on_train, OFFLINE[0], OFFLINE_REPLIES[0])
    assert laptop.say("codex", "l2", on_train, OFFLINE[1], OFFLINE_REPLIES[1]) == ""
    spooled = {path: path.read_bytes() for path in (laptop.home / "device/spool").iterdir()}
    server.start()
    laptop.hook("start", "codex", "l3", on_train, source="startup")
    for path, content in spooled.items():  # as if the service had died before it could answer
        assert not path.exists()
        path.write_bytes(content)
    laptop.hook("start", "codex", "l4", on_train, source="startup")
    assert server.texts("messages") == [RULE, PRIVATE, ASKED, "Continue where we left off.", *OFFLINE]
    assert server.texts("replies")[-3:] == [ANSWERED, *OFFLINE_REPLIES]
    assert "500 euros" in desktop.say("claude-code", "d2", at_desk, "Do refunds need an approval?")


def keep_a_remark_private(server, bob, folder, mcp, own):
    question = "Who has narcolepsy and never reviews code after lunch?"
    assert "narcolepsy" in own.run("search", question)
    seen = [
        bob.hook("start", "claude-code", "d0", folder, source="resume"),  # under the very name of Ann's session
        bob.say("claude-code", "d0", folder, "When can code be reviewed? Do refunds need an approval?", "Perhaps."),
        bob.say("claude-code", "b1", folder, "Continue where we left off."),
        mcp.call("search", query=question),
        mcp.call("search", query="reviewing code after lunch", messages=True),
        mcp.call("context", message=question),
        mcp.call("list_episodes"),
        mcp.call("list_suggestions"),
        mcp.call("list_conflicts"),
        bob.run("export", "-", "--format", "csv"),
        bob.run("project", "AGENTS.md", cwd=folder) + (folder / "AGENTS.md").read_text(encoding="utf-8"),
        *through_rest(server, bob),
        bob.stored().decode(errors="replace"),
    ]
    assert "500 euros" in seen[1] and "500 euros" in seen[-1 - len(READS) - 1]
    assert [text for text in seen if "narcolepsy" in text or "subscription_periods" in text] == []


READS = ["memories", "digest", "standing", "suggestions", "conflicts", "episodes", "forgotten", "imports", "export"]


def through_rest(server, bob):
    token = json.loads((bob.home / "device/joined.json").read_bytes())["token"]
    trust = ssl.create_default_context(cafile=server.home / "tls/certificate.pem")
    options = {"base_url": f"https://localhost:{server.port}", "headers": {"Authorization": f"Bearer {token}"}}
    with httpx.Client(verify=trust, trust_env=False, **options) as http:
        places = ("shopfront", "personal")
        return ["".join(http.get(f"/{path}", params={"namespace": each}).text for each in places) for path in READS]
