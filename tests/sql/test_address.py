import os
import sqlite3
from contextlib import closing

import duckdb
import pytest

from ersm.sql.address import is_database, parse_address, public_address


@pytest.mark.parametrize(
    ("given", "public"),
    [
        ("postgresql://ann:hunter2@host:5432/shop", "postgresql://ann@host:5432/shop"),
        ("postgres://ann:hun%40ter2@[::1]:5432/shop?sslmode=require", "postgres://ann@[::1]:5432/shop?sslmode=require"),
        ("postgresql+psycopg://ann:hunter2@host/shop", "postgresql://ann@host/shop"),
        ("postgresql://ann:hun@ter/#2@host/shop", "postgresql://ann@host/shop"),
        ("postgresql://ann:hun@ter/x?y=2@host/shop", "postgresql://ann@host/shop"),
        ("postgresql://host/shop?password=hun@ter&2&user=ann", "postgresql://host/shop?user=ann"),
        ("postgresql://host:5432/shop?password=hun@ter/2", "postgresql://host:5432/shop"),
        ("postgresql:///shop?user=ann@corp&sslpassword=hunter2", "postgresql:///shop?user=ann@corp"),
        ("postgresql://host/shop?pass%77ord=hunter2", "postgresql://host/shop"),
        ("mysql://ann:hun?ter=2@host/shop", "mysql://ann@host/shop"),
        ("mysql://ann:12?hun=ter@host/shop", "mysql://ann@host/shop"),
        ("mariadb://:hunter2@host/shop", "mariadb://host/shop"),
        ("sc://host:443/;token=hunter2;use_ssl=true", "sc://host:443/;use_ssl=true"),
        ("sc://host/;x-api-key=hunter2", "sc://host/"),
    ],
)
def test_an_address_loses_its_secrets(given, public):
    assert is_database(given)
    assert public_address(given) == public_address(public) == public
    assert "hun" not in repr(parse_address(given))


def test_a_path_becomes_absolute(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert public_address("sqlite:///a.db") == f"sqlite:///{tmp_path}/a.db"
    assert public_address("duckdb:////data/a.duckdb") == "duckdb:////data/a.duckdb"


def test_a_file_is_told_by_its_content(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.csv")) as connection:
        connection.execute("CREATE TABLE t (x)")
    duckdb.connect(tmp_path / "b").close()
    (tmp_path / "c.db").write_text("species,DUCKS,GEESE,SWANS\n")
    os.mkfifo(tmp_path / "pipe")
    assert [parse_address(str(tmp_path / name)).engine for name in ("a.csv", "b")] == ["sqlite", "duckdb"]
    others = [tmp_path / "c.db", tmp_path / "pipe", tmp_path / "none", tmp_path, "https://host/a.db", [["a"]]]
    assert not any(map(is_database, others))
