"""Sources that change under the browser."""

import sqlite3

from tests.browser.driver import browsing


async def test_a_file_that_is_gone_is_not_called_read(tmp_path):
    (table := tmp_path / "t.csv").write_text("kind,size\na,big\na,small\nb,big\n")
    async with browsing(table, "a", size=(160, 24)) as b:
        table.unlink()
        screen = await b.press("r")
        assert "is gone" in screen and "read again" not in screen and "2 of 3" in screen


async def test_a_term_that_is_gone_is_named_and_the_history_still_works(tmp_path):
    (table := tmp_path / "t.csv").write_text("kind,size\na,big\na,small\nb,big\nb,big\n")
    async with browsing(table, "kind=a") as b:
        await b.press("/", "=big", "enter")
        table.write_text("kind,size\nc,big\nc,small\nb,big\nb,big\n")
        assert "no longer has it: kind=a" in await b.press("r")
        assert b.query == "size=big"
        assert "4 of 4" in await b.press("u")


async def test_a_live_table_that_changes_is_counted_again(tmp_path):
    database = sqlite3.connect(tmp_path / "t.db", isolation_level=None)
    database.execute("CREATE TABLE t (kind TEXT, size TEXT)")
    database.executemany("INSERT INTO t VALUES (?, ?)", [("ab"[n % 2], ["big", "small"][n % 3 > 0]) for n in range(12)])
    async with browsing(tmp_path / "t.db") as b:
        assert "12 of 12" in b.text
        database.executemany("INSERT INTO t VALUES ('a', 'big')", [()] * 20)
        screen = await b.press("/", "=kind=a", "enter")
        assert "26 of 32" in screen and "counted again" in screen
    database.close()


async def test_notes_that_change_the_meaning_show_on_opening(tmp_path):
    (tmp_path / "t.csv").write_text("size,kind\n" + "".join(f"{n},a\n" for n in range(200)) + "huge,b\n")
    async with browsing(tmp_path / "t.csv") as b:
        assert "Note" in b.text and "huge" in b.text
        assert "Note" not in await b.press("j")
        assert "huge" in await b.press("i")
