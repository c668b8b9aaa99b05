"""What a stranger sees first, and after each step."""

import pytest

import ersm
from ersm_tui.lines import shortened
from tests.browser.driver import browsing
from tests.conftest import PENGUINS


async def test_the_panel_has_plain_steps_and_says_what_comes_along():
    async with browsing(PENGUINS, size=(160, 48)) as b:
        assert not any(word in b.text for word in ("has ", "card", "hits", "δ", "marked", " any"))
        assert b.line("+ species=Gentoo").startswith("+ species=Gentoo ⇒ Biscoe 124")
        assert "has bill_length_mm" in await b.press("n")
        await b.press("n", "/", "=Gentoo", "enter")
        assert b.line("○ island=Biscoe").startswith("○ island=Biscoe 168")
        assert " 1 of 344" in await b.click("all but 1: flipper_length_mm=200..235", times=2)


async def test_an_index_lists_the_steps_that_its_file_does(tmp_path):
    ersm.build(PENGUINS, 100).save(tmp_path / "p.idx")
    for space in ("", "Gentoo", "Dream, male"):
        async with browsing(PENGUINS, space) as file, browsing(tmp_path / "p.idx", space) as index:
            assert file.text == index.text


async def test_a_folded_column_has_counts_or_a_histogram(data):
    async with browsing(data / "tables/telco.csv") as b:
        assert "Male 3,555 Female 3,488" in b.line("▹ gender")
        assert "0 ▇▄▃" in b.line("▹ tenure")


async def test_a_step_starts_at_the_top_and_a_list_tells_where_it_is(tmp_path):
    rows = [f"r{n},{tag}\n" for n in range(200) for tag in ("rock" if n % 3 else "rap", f"t{n % 50}", f"u{n % 6}")]
    (tmp_path / "t.csv").write_text("resource,tag\n" + "".join(rows) + "r0,rock\n")
    async with browsing(tmp_path / "t.csv") as b:
        assert "lines 1-17/58" in await b.press("1")
        await b.press("/", "=rap", "enter")
        assert b.browser.row.text == "rap"


async def test_an_empty_operation_leads_to_the_nearest():
    async with browsing(PENGUINS, "Chinstrap") as b:
        assert "The nearest takes a larger δ" in await b.press("m")
        nearest = b.browser.row.space
        assert f" {nearest.card} of 344" in await b.press("enter") and b.browser.state.space == nearest


async def test_lift_ranks_by_evidence(tmp_path):
    rows = [f"a,{'x' if n < 80 else 'y'},p{n if n < 9 else 'z'}\n" for n in range(100)]
    rows += [f"b,{'x' if n < 60 else 'y'},pz\n" for n in range(300)]
    (tmp_path / "t.csv").write_text("side,mark,plane\n" + "".join(rows))
    async with browsing(tmp_path / "t.csv", "side=a", facets="side,mark,plane") as b:
        await b.press("o", "=lift", "enter")
        assert b.browser.row.text == "mark=x" and "×2.3" in b.line("×") and "×4.0" in b.text


@pytest.mark.parametrize(("word", "command"), [("pivot", "grid"), ("group by", "axes"), ("value_counts", "facets")])
async def test_the_palette_knows_the_words_of_other_tools(word, command):
    async with browsing(PENGUINS) as b:
        await b.press(":", f"={word}")
        assert b.browser.row.text == command


@pytest.mark.parametrize("width", range(16, 27))
def test_cut_names_can_be_told_apart(width):
    columns = ["sched_dep_time", "sched_arr_time", "StreamingTV", "StreamingMovies", "Main Source", "Main Green Source"]
    names = [f"+ {column}=1500..2000" for column in columns]
    cut = [shortened(name, width, names) for name in names]
    assert len(set(cut)) == len(names) and max(map(len, cut)) <= width


async def test_what_nearly_all_have_keeps_its_value_and_is_not_taken_for_the_few(tmp_path):
    rows = [f"{'ab'[n % 2]},{'on' if n else 'off'},{'no' if n % 3 else 'yes'}\n" for n in range(100)]
    (tmp_path / "t.csv").write_text("side,a switch with a very long name,won\n" + "".join(rows))
    async with browsing(tmp_path / "t.csv") as b:
        assert "…=on" in b.line("all but 1: ")
        assert "all but" not in await b.press("*", "=side=a", "enter", "tab", "z")
        assert b.line("+ not a switch with a very long name=on").split()[-2] == "100%"


async def test_a_comparison_is_not_told_back_as_a_range():
    async with browsing(PENGUINS, "body_mass_g>5900") as b:
        assert "species=Gentoo" in b.line("also true") and "body_mass_g" not in "".join(b.browser.also_true.value)
        await b.press("0", "/", "=!Gentoo, body_mass_g>=4500", "enter")  # that they end at 5000 is news
        assert "body_mass_g=4500..5000" in b.browser.also_true.value


async def test_a_column_that_is_no_facet_is_listed_and_can_become_one(data):
    async with browsing(data / "tables/titanic.csv", "Pclass=3") as b:
        assert "C compare" in b.text
        assert "Not facets" in await b.press("G") and b.browser.row.text == "Cabin"
        await b.press("enter", "enter")
        assert "Cabin=G6" in b.browser.state.lattice.schema.names and b.query == "Pclass=3"


async def test_help_starts_with_questions_and_has_each_heading_once():
    async with browsing(PENGUINS, "Gentoo, male", size=(80, 130)) as b:
        assert "Gentoo, male" in b.text.split("\n")[-2]
        await b.press("?")
        assert b.line("differ from others") == "C How do these rows differ from others?"
        assert b.where("Rules  ")[1] > b.where("against the marked one")[1] > b.where("the target is highest")[1]
