import json
import re

import pytest


def test_store_list_and_search(api):
    statement = {
        "namespace": "work",
        "type": "progress",
        "content": "支付模块已完成，下一步做退款回调",
        "confidence": 0.9,
    }
    stored = api.post("/memories", json=statement).json()
    assert statement.items() <= stored.items()
    assert api.get("/memories?namespace=work&limit=10&include_archived=false").json() == [stored]
    assert api.get("/memories?namespace=&limit=&include_archived=").json() == []
    (hit,) = api.post("/search", json={"query": "那个跟钱有关的功能", "namespace": "work", "top_k": 3}).json()
    assert hit["memory"] == stored
    assert sum(hit["parts"].values()) == pytest.approx(hit["score"], abs=1e-3)


def test_the_header_picks_a_namespace_unless_the_request_names_one(api):
    headers = {b"X-MemTether-Namespace": "工作".encode()}
    by_header = api.post("/memories", json={"content": "We deploy on Tuesdays."}, headers=headers).json()
    by_body = api.post("/memories", json={"content": "I like tea.", "namespace": "home"}, headers=headers).json()
    assert (by_header["namespace"], by_body["namespace"]) == ("工作", "home")
    assert api.get("/memories", headers=headers).json() == [by_header]


def test_the_expired_key_on_both_clocks(api, clock):
    key = api.post("/memories", json={"content": "The API key is valid"}).json()
    clock.advance(days=17)
    api.post(f"/memories/{key['id']}/correct", json={"content": "The API key is expired", "valid_from": "2026-09-15"})

    def found(**times):
        (hit,) = api.post("/search", json={"query": "API key", **times}).json()
        assert api.get("/memories", params=times).json() == [hit["memory"]]
        return hit["memory"]["content"], hit["memory"]["valid_to"]

    assert found(valid_at="2026-09-16") == ("The API key is expired", None)
    assert found(valid_at="2026-09-16", known_at="2026-09-16") == ("The API key is valid", None)


def test_a_stale_version_gets_409_and_changes_nothing(api):
    path = "/memories/" + api.post("/memories", json={"content": "Backups run at 02:00"}).json()["id"]
    first = api.post(f"{path}/correct", json={"content": "Backups run at 03:00", "expected_version": 1})
    second = api.post(f"{path}/correct", json={"content": "Backups run at 04:00", "expected_version": 1})
    assert (first.status_code, second.status_code) == (200, 409)
    assert second.json()["error"]["type"] == "StaleVersion"
    assert api.post(f"{path}/retire", json={"expected_version": 1}).status_code == 409
    assert api.get(path).json() == first.json()
    assert api.post(f"{path}/retire").json()["status"] == "retired"
    assert api.delete(path).json()["memories"] == 1
    assert api.get(path).status_code == 404


def test_bad_requests_name_the_cause(api):
    as_json = {"Content-Type": "application/json"}
    for request, status, cause in [
        ({"json": {"content": "x", "namspace": "work"}}, 422, "`namspace`"),
        ({"json": {"type": "fact"}}, 422, "`content`"),
        ({"json": {"content": "x", "type": "rumour"}}, 422, "preference"),
        ({"json": {"content": "x", "valid_from": "soon"}}, 422, "not a time"),
        ({"json": {"content": "x" * 10_001}}, 413, "10,000"),
        ({"content": '{"content": "x",}', "headers": as_json}, 422, "not valid JSON"),
        ({"content": '{"content": "x", "confidence": NaN}', "headers": as_json}, 422, "from 0 to 1"),
        ({"content": '{"content": "我"}'.encode("gbk"), "headers": as_json}, 400, "JSON"),
        ({"data": {"content": "x"}}, 422, "Content-Type"),
    ]:
        response = api.post("/memories", **request)
        assert (response.status_code, cause in response.json()["error"]["message"]) == (status, True), response.text
    assert api.get("/memories").json() == []


def test_json_saved_with_a_byte_order_mark_is_read(api):
    body = json.dumps({"content": "我住在北京"}, ensure_ascii=False).encode("utf-8-sig")
    response = api.post("/memories", content=body, headers={"Content-Type": "application/json"})
    assert response.json()["content"] == "我住在北京"


def test_export(api, hub):
    hub.remember("我住在北京")
    assert "我住在北京" in api.get("/export?format=markdown").text
    assert all(json.loads(line) for line in api.get("/export").text.splitlines())
    assert api.get("/export?namespace=nowhere").status_code == 422


def test_settings_change_and_revert(api, hub):
    assert api.patch("/config", json={"memory.confidence_threshold": 0.9}).status_code == 204
    assert hub.settings.memory.confidence_threshold == 0.9
    assert api.patch("/config", json={"memory.confidence_threshold": 9}).status_code == 422
    assert api.post("/config/revert").json() == {"memory.confidence_threshold": 0.75}


@pytest.mark.filterwarnings("ignore:open_binary is deprecated")
def test_the_docs_page_loads_nothing_from_elsewhere(api, service):
    urls = re.findall(r'https?://[^"\s]+', api.get("/docs").text)
    assert urls
    assert all(url.startswith(service.url) and api.get(url).is_success for url in urls)


def test_the_examples_on_the_docs_page_work(api):
    spec = api.get("/openapi.json").json()
    for path in ("/memories", "/observe", "/search", "/context", "/turns", "/import", "/tokens"):
        name = spec["paths"][path]["post"]["requestBody"]["content"]["application/json"]["schema"]["$ref"]
        (example,) = spec["components"]["schemas"][name.rpartition("/")[2]]["examples"]
        assert api.post(path, json=example).status_code == 200, path


def test_every_route_but_health_and_joining_needs_a_token(api):
    paths = api.get("/openapi.json").json()["paths"]
    routes = [(method, path.replace("{id}", "1")) for path in paths for method in paths[path]]
    routes += [("post", "/mcp"), ("post", "/mcp/forwarded")]
    for token in ("Bearer mt_sk_wrong", ""):
        answers = {path: api.request(method, path, headers={"Authorization": token}) for method, path in routes}
        assert [path for path, response in answers.items() if response.status_code != 401] == [
            "/invitations/accept",
            "/health",
        ]
