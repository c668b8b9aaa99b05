"""Sources that change under the browser."""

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
