import pytest

from memoryhub.knowledge.capture.salience import DEFAULT_MIN_SCORE, judge


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("run the tests", "12 passed"),
        ("How many tests pass now?", "All 12 tests passed in 3.2s, 0 failed."),
        ("run pytest tests/unit", "`pytest tests/unit`: 48 passed, 2 warnings"),
        ("跑一下测试", "12 个通过"),
        ("測試過了嗎？", "全部測試通過，耗時 3 秒。"),
        ("thanks", "You're welcome! Let me know if you need anything else."),
        ("Thanks, that's great!", "Glad I could help. Happy coding!"),
        ("谢谢", "不客气！如果还有其他问题，随时告诉我。"),
        ("hi", "Hello! How can I help you today?"),
        ("你好", "你好！有什么可以帮你的吗？"),
        ("commit and push it", "Done. Committed and pushed to main."),
        ("status?", "Still running."),
        ("is the build green?", "Yes."),
        ("continue", "OK"),
    ],
)
def test_status_and_small_talk_stay_out(question, answer):
    assert judge(question, answer, tool_calls=2).score < DEFAULT_MIN_SCORE


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("为什么构建挂了？", "lockfile 过期了 —— 依赖升级之后没有重新跑 `pnpm install`。"),
        ("Why did the build fail?", "The lockfile was stale."),
        ("Which port does staging use?", "8443."),
        ("Where is the retry logic?", "In `net/backoff.py`."),
        ("部署用哪个分支？", "用 release 分支。"),
        ("Remember that we never deploy on Fridays", "Noted."),
        ("thanks", "One more thing: the cache key omits the locale, so French users get English pages."),
        ("fix the flaky test", "Fixed by freezing the clock in conftest.py."),
    ],
)
def test_short_findings_are_kept(question, answer):
    assert judge(question, answer).score >= DEFAULT_MIN_SCORE
