import json

from memtether.clients.service_link import ask_service
from memtether.home.discovery import SERVICE_FILE, announced
from memtether.server.mcp.forwarding import ToolCall, forward


def test_the_first_service_is_still_found_when_a_second_stops(keyword_hub, serve, home):
    with serve(keyword_hub) as first:
        with serve(keyword_hub) as second:
            assert json.loads((home / SERVICE_FILE).read_bytes())["url"] == second.url
        assert json.loads((home / SERVICE_FILE).read_bytes())["url"] == first.url
        assert ask_service(home, "/health")["ok"]
        with announced(home, second.url, "left by a crash"):
            assert ask_service(home, "/health")["ok"]
            assert forward(home, ToolCall("search", {"query": "tea"}, "zed"))
    assert ask_service(home, "/health") is None and not (home / SERVICE_FILE).exists()
