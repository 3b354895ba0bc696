import re

import pytest

from tests.support.api import turn

HANG = "The checkout tests hang on CI"


def recall(base, prompt, session="now", **more):
    return base.api.context(prompt, session=session, **more)["recall"] or ""


def bash(command, ok=True):
    return {"name": "bash", "arguments": {"command": command}, "result": "", "ok": ok}


@pytest.fixture
def history(base):
    calls = [bash("ls src"), bash("make checkout-suite", ok=False), bash("make checkout-suite WORKERS=1")]
    base.add(
        turn(1, HANG, "I raised the **timeout** in `ci.yml`, because the runner may be slow."),
        turn(2, "Still hanging.", "The cause is a pool that `conftest.py` never closed.", tools=calls),
        turn(3, "导出报表的时候为什么中文乱码？", "因为 Excel 需要 BOM，已改用 `utf-8-sig` 编码。"),
    )
    return base


def test_the_turn_that_ended_a_problem_is_quoted_once_with_its_command(history):
    text = recall(history, "Why do the checkout tests hang again?")
    assert f"[s1-t2] {HANG} → The cause is a pool" in text
    assert "Worked: `make checkout-suite WORKERS=1`" in text
    assert not any(other in text for other in ("timeout", "ls src", "suite`", "BOM"))
    assert "pool" not in recall(history, "Why do the checkout tests hang again?")
    assert "utf-8-sig" in recall(history, "报表导出又乱码了")


def test_with_excerpts_off_knowledge_is_only_announced_and_the_log_speaks(history):
    assert "log" not in recall(history, HANG)
    history.configure(recall={"excerpts": False})
    given = history.api.context(HANG, session="other")
    assert "3 documents" in given["system"]
    assert given["recall"].startswith("## From today's log") and "[s1-t" not in given["recall"]
    assert recall(history, "yes", session="third") == ""


def test_an_excerpts_id_reads_the_whole_turn_and_its_budget_holds(history):
    assert (
        "never closed"
        in history.api.tool("knowledge_read", id=re.search(r"\[(.+?)]", recall(history, HANG))[1])["text"]
    )
    history.configure(recall={"excerptChars": 200})
    assert 0 < len(recall(history, HANG, session="other").partition("\n")[2]) <= 200


def test_unrelated_spanish_prompts_recall_no_spanish_entry(base):
    for title, text in (
        ("Despliegue de la tienda", "La tienda se despliega en el servidor por la noche, para que no haya cortes."),
        ("Copias de seguridad", "Las copias de la base se guardan en el disco de la oficina con una clave."),
    ):
        base.api.tool("memory_save", title=title, text=text)
    for prompt in ("¿Cuál es el color de la luna en el mar?", "Escribe un poema para una amiga que no se ríe"):
        assert recall(base, prompt) == "", prompt
    assert "servidor" in recall(base, "¿Cómo desplegamos las tiendas?")


def test_it_is_silent_without_a_known_subject(history):
    for prompt in ("yes", "继续", "fix the tests", "Add a dark theme to the settings page", "帮我写一个登录页面"):
        assert recall(history, prompt) == "", prompt


def test_a_session_hears_its_own_turns_only_after_compaction(history):
    assert recall(history, HANG, session="s1") == ""
    assert "conftest.py" in recall(history, HANG, session="s1", compacted=True)


def test_the_newer_of_two_answers_stays(base):
    for month, port in ((3, 4100), (1, 3000)):
        told = turn(1, "Which port does the preview server use?", f"The preview server uses port {port}.")
        base.add(told | {"time": f"2026-0{month}-05T12:00:00Z"}, session=f"m{month}")
    text = recall(base, "What port is the preview server on?")
    assert ("2026-03-05 [m3-t1]" in text, "4100" in text, "3000" in text) == (True, True, False)


def test_titles_name_the_subject_and_chatter_ranks_low(base, keep_all):
    base.add(("Migrate the invoice table", "Let me try again."), session="a")
    base.add(("yes", "## The invoice table is split by year\n\nOld rows **migrate** at night."), session="b")
    first, second = base.search("migrate invoice table")["hits"]
    assert (first["title"], first["snippet"]) == (
        "The invoice table is split by year",
        "yes Old rows migrate at night.",
    )
    assert second["session"] == "a"


def test_a_title_has_no_drawn_line_and_a_snippet_starts_with_a_whole_word(base, keep_all):
    base.add(("yes", f"`★ Tip {'─' * 20}`\nThe invoice table is split by year."), session="a")
    assert base.search("invoice")["hits"][0]["title"] == "The invoice table is split by year."
    base.add((f"Why is the parcel label {'so ' * 12}incomprehensibly wide?", "It has a margin."), session="b")
    [hit] = base.search("parcel")["hits"]
    assert hit["title"].endswith("…") and hit["snippet"].startswith("…wide?")


def test_other_languages_have_stems_and_stop_words(base, keep_all):
    base.add(
        ("Где хранятся миграции?", "В папке проекта."),
        ("¿Dónde se despliega la tienda?", "La desplegamos en el servidor."),
    )
    assert (base.ids("миграциями"), base.ids("para desplegar una")) == (["s1-t1"], ["s1-t2"])
    assert base.ids("el color de la luna en el mar") == []


def test_a_title_leaves_out_the_pleasantries(base):
    base.add(("Awesome, thanks! Why is the invoice export slow?", "It reads `orders` twice."))
    assert base.search("invoice")["hits"][0]["title"] == "Why is the invoice export slow?"


def test_headings_rulers_and_the_prompts_own_words_are_not_quoted(base):
    answer = "## Summary of Changes\n\nDone!\n\n★ ───────── The invoice export now streams from `orders_view`."
    base.add(("Speed up the invoice export. The invoice export is slow.", answer))
    assert recall(base, "The invoice export is slow").endswith("→ ★ The invoice export now streams from `orders_view`.")


@pytest.mark.parametrize(
    ("reply", "quoted"),
    [
        ("That made no difference.", "pool"),
        ("问题依旧", "pool"),
        ("Works now, thanks. Do we still get the nightly report?", "timeout"),
        ("Great. Unrelated: the mailer still fails on Sundays", "timeout"),
        ("效果还是不错的，再看看日报", "timeout"),
    ],
)
def test_only_a_complaint_gives_a_turns_place_to_the_next(base, keep_all, reply, quoted):
    base.add(turn(1, HANG, "I raised the timeout in `ci.yml`."), turn(2, reply, "That is the pool in `conftest.py`."))
    text = recall(base, "Why do the checkout tests hang again?")
    assert [word for word in ("timeout", "pool") if word in text] == [quoted]
