from types import SimpleNamespace

from memoryhub.accounts import rate, tokens
from tests.support.api import Api


def test_a_token_past_its_rate_is_told_when_to_return_and_others_go_on(api, site, settings, monkeypatch):
    settings.REQUESTS_A_MINUTE, clock = 6, [1000.0]
    monkeypatch.setattr(rate, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    answers = [api.get("sessions") for _ in range(9)]
    assert [each.status_code for each in answers] == [200] * 6 + [429] * 3
    assert answers[-1]["Retry-After"] == "10"
    assert "6 requests a minute" in answers[-1].json()["error"]
    assert Api(tokens.issue(api.user, "another")[1]).get("sessions").status_code == 200
    assert site.get("/api/v1/sessions").status_code == 200

    clock[0] += 10
    assert [api.get("sessions").status_code for _ in range(2)] == [200, 429]
    settings.REQUESTS_A_MINUTE = 0
    assert api.get("sessions").status_code == 200


def test_the_api_and_mcp_share_the_limit(stopped_server, migrated):
    stopped_server.copy_database(migrated)
    stopped_server.env["MEMORYHUB_RATE_LIMIT"] = "1"
    server = stopped_server.start()
    assert server.get("sessions").status_code == 200
    refused = server.post("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    assert refused.status_code == 429
    assert 0 < int(refused.headers["Retry-After"]) <= 60
    assert server.get("/healthz").status_code == 200
