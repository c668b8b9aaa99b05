import datetime
import os

import pytest

import ersm
from tests.conftest import SAMPLES, run_json
from tests.readers.support import named_views, refused

NOTES = SAMPLES / "notes"


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def found(lattice, text):
    return sorted(resource.id for resource in lattice.search(text).resources())


def tags_of(tmp_path, text):
    [(_, view)] = named_views(write(tmp_path / "one", {"a.md": text}))
    return {name.removeprefix("tags=") for name in view if name.startswith("tags=")}


def test_the_sample_notes():
    lattice = ersm.open(NOTES)
    assert found(lattice, "tags=plant") == ["garden/basil.md", "garden/beans.md", "kitchen/pesto.md"]
    assert found(lattice, "todo, status=growing") == ["garden/beans.md"]
    assert found(lattice, "folder=kitchen, kind=txt") == ["kitchen/shopping.txt"]
    assert (run_json("search", NOTES)["card"], lattice.caveats) == (5, [])


def test_folders_kinds_sizes_and_dates(tmp_path):
    root = write(tmp_path / "r", {"2023/01/a.JPG": bytes(2000), "2023/b.jpg": "", "NA/c": "x", "d.7z": ""})
    os.utime(root / "2023/b.jpg", (0, datetime.datetime(2020, 5, 17, 23, 30).timestamp()))
    lattice = ersm.open(root)
    assert found(lattice, "folder=2023") == found(lattice, "kind=jpg") == ["2023/01/a.JPG", "2023/b.jpg"]
    assert found(lattice, "folder=2023/01") == found(lattice, "size>1000") == ["2023/01/a.JPG"]
    assert (found(lattice, "modified=2020-05-17"), found(lattice, "folder=NA")) == (["2023/b.jpg"], ["NA/c"])


def test_links_hidden_files_and_pipes_are_skipped_and_told(tmp_path):
    outside = write(tmp_path / "outside", {"secret.md": "#secret"})
    root = write(tmp_path / "r", {"a.md": "#a", ".git/config": "", "sub/.hidden.md": "#hidden"})
    (root / "file.md").symlink_to(outside / "secret.md")
    (root / "folder").symlink_to(outside)
    (root / "loop").symlink_to(root)
    os.mkfifo(root / "pipe.md")
    lattice = ersm.open(root)
    assert found(lattice, "") == ["a.md"]
    assert all(name in "".join(lattice.caveats) for name in (".git", "sub/.hidden.md", "file.md", "folder", "pipe.md"))


def test_what_cannot_be_read_is_told(tmp_path, monkeypatch):
    files = {
        "a.md": "---\nx: [\n---\n#kept\n",
        "b.md": b"\0\1\2\xff",
        "locked.md": "",
        "shut/c.md": "",
        "e.md": "#kept",
    }
    root, scandir = write(tmp_path / "r", files), os.scandir
    monkeypatch.setattr(os, "access", lambda path, _: "locked" not in path)  # root may read anything
    monkeypatch.setattr(os, "scandir", lambda path: scandir(path / "absent" if path.name == "shut" else path))
    lattice = ersm.open(root, format="folder")
    assert (found(lattice, ""), found(lattice, "kept")) == (["a.md", "b.md", "e.md"], ["a.md", "e.md"])
    assert all(name in "".join(lattice.caveats) for name in ("a.md, line", "b.md", "locked.md", "shut/"))


def test_a_name_that_is_not_utf8(tmp_path):
    root = write(tmp_path / "r", {os.fsdecode(b"caf\xe9.md"): "#a", os.fsdecode(b"caf\xe8.md"): "#a"})
    assert len(set(found(ersm.open(root), "tags=a"))) == 2


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("#one, (x) #two-2. #été\n- #three/sub", {"one", "two-2", "été", "three/sub"}),
        (
            "# Title\n## Sub\nsee #12, #1f77b4, a#b, https://x.org/#top, [a](#b), [[n #h]] &#38; #real\n[c]: #d",
            {"real"},
        ),
        ("```c\n#include <a>\n```\n`a #b`\n\n    #define X\n<!-- #c --><i x=' #d'>\n    - #real", {"real"}),
        ("---\ntags: a, b c\n---\n", {"a", "b c"}),
        ("---\r\nTags:\r\n  - '#a'\r\n  - 2024\r\n---\r\n#a #b", {"a", "2024", "b"}),
        ('+++\ntags = ["a"]\ndraft = true\n+++\n', {"a"}),
        ("---\nJust a rule.\n---\n#a", {"a"}),
    ],
)
def test_the_tags_of_a_note(tmp_path, text, tags):
    assert tags_of(tmp_path, text) == tags


def test_front_matter_gives_columns(tmp_path):
    note = "---\nkind: essay\nwith: {pen: blue}\ndate: 2024-01-15\nempty:\n---\n"
    lattice = ersm.open(write(tmp_path / "r", {"a.md": note, "b.md": note, "c.md": ""}))
    assert found(lattice, "kind=md, note.kind=essay, with.pen=blue, date=2024-01") == ["a.md", "b.md"]


def test_a_folder_where_a_file_is_needed():
    assert "is a directory" in refused([["a"]], schema=NOTES)
    assert "not a folder" in refused(NOTES / "ideas.md", format="folder")
