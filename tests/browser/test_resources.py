"""The Resources tab: names first, votes, and links."""

import csv
import random
from collections import defaultdict

import pytest

import ersm
from ersm.frontend import voted_resources
from tests.browser.driver import browsing


@pytest.fixture
def films(tmp_path):
    with (tmp_path / "films.csv").open("w", newline="") as file:
        rows = [
            [260 + n, ["war", "love"][n % 2], f"https://example.org/{n}\x1b\\\x07", f"The film number {n}", "x" * 30]
            for n in range(100)
        ]
        csv.writer(file).writerows([["movieId", "genre", "url", "title", "note"], *rows])
    return tmp_path / "films.csv"


def links(b):
    return {segment.style.link for strip in b.strips for segment in strip if segment.style and segment.style.link}


async def test_a_name_comes_first_and_stays_in_view_with_the_id(films):
    async with browsing(films, id="movieId") as b:
        await b.press("2")
        assert b.line("▸").startswith("▸The film number 0 260 war")
        await b.press("l", "l")
        assert b.line("▸").startswith("▸The film number 0 260 xxx")


async def test_a_url_is_a_link_and_can_be_copied(films):
    async with browsing(films, id="movieId", size=(160, 24)) as b:
        await b.press("2", "z")
        assert {"https://example.org/0%1B%5C%07", "https://example.org/1%1B%5C%07"} <= links(b)
        await b.press("~")
        assert b.app.clipboard.startswith("https://example.org/0") and b.app.clipboard.isprintable()
        await b.press("enter", "j", "j", "~")
        assert b.app.clipboard == "war" and links(b) == {"https://example.org/0%1B%5C%07"}


async def test_a_file_of_a_folder_is_a_link(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    for name in ("a b.md", "c.md"):
        (folder / name).write_text("#idea\n")
    async with browsing(folder) as b:
        await b.press("2")
        assert links(b) == {(folder / "a b.md").as_uri(), (folder / "c.md").as_uri()}


async def test_rows_show_their_votes_and_can_be_ordered_by_mu(tmp_path):
    votes = {"star": (1, 9), "rapper": (6, 2), "novice": (2, 0), "other": (0, 3)}
    rows = [
        f"u{n},{name},{'rap' if n < yes else 'pop'}\n" for name, (yes, no) in votes.items() for n in range(yes + no)
    ]
    (tmp_path / "t.csv").write_text("user,resource,tag\n" + "".join(rows))
    async with browsing(tmp_path / "t.csv", "rap") as b:
        await b.press("2")
        assert b.line("▸").startswith("▸rapper 0.75 6 of 8") and b.line(" star ").startswith("star 0.10 1 of 10")
        assert "μ↓" in await b.press("o", "=mu", "enter")
        assert b.text.index("novice") < b.text.index("rapper") < b.text.index("star")


@pytest.mark.parametrize("epsilon", [0, 0.3])
def test_votes_agree_with_counting_users(tmp_path, epsilon):
    rng, users = random.Random(1), defaultdict(set)
    rows = [(f"u{rng.randrange(9)}", f"r{rng.randrange(25)}", rng.choice("abc")) for _ in range(300)]
    for user, resource, tag in rows:
        users[resource, tag].add(user)
        users[resource].add(user)
    (tmp_path / "t.csv").write_text("user,resource,tag,w\n" + "".join(f"{u},{r},{t},{r[1:]}1\n" for u, r, t in rows))
    ersm.build(tmp_path / "t.csv", 1, epsilon=epsilon, weight="w").save(tmp_path / "t.idx")
    lattice = ersm.open(tmp_path / "t.idx")
    for tags in ("a", "bc"):
        space = lattice.search(list(tags))
        voted = voted_resources(space, space.asked)
        assert space.card > 3
        for resource in space.resources():
            expected = min(len(users[resource.id, tag]) for tag in tags), len(users[resource.id])
            assert voted.vote(resource.id) == expected
