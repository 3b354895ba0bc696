from tests.support.api import CWD, Api, ok


def test_the_routes_answer_where_the_setting_says_and_still_need_a_token(api, run_jobs):
    api.tool("knowledge_note", title="Refunds", finding="Finance checks each refund first.")
    run_jobs()
    assert [each["title"] for each in api.items("/api/knowledge", cwd=CWD)] == ["Refunds"]

    api.configure("knowledge", {"http": {"path": "/kb/"}})
    assert len(ok(api.get("/kb/search", cwd=CWD, q="refund"))["hits"]) == len(api.items("/kb")) == 1
    assert [api.get(path).status_code for path in ("/api/knowledge", "/kbx", "/kb/nothing")] == [404] * 3
    assert Api("").get("/kb").status_code == 401
    assert api.patch("settings/knowledge", {"http": {"path": "kb?x"}}).status_code == 422

    api.configure("knowledge", {"http": {"path": ""}})
    assert (api.get("/kb").status_code, api.get("knowledge/documents").status_code) == (404, 200)
