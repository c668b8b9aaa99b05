import logging
import os

import pytest

import ersm
from tests.conftest import require
from tests.sql.databases import ENGINES, SAME_ENGINE, SERVER_VARIABLES, database_at

pytest.register_assert_rewrite("tests.sql.agreement")


def on(*engines):
    """Runs a test on these engines only. PostgreSQL is also reached through PgBouncer, and MySQL includes MariaDB."""
    others = [server for server, engine in SAME_ENGINE.items() if engine in engines and server not in engines]
    return pytest.mark.parametrize("database", [*engines, *others], indirect=True)


@pytest.fixture(params=ENGINES)
def database(request, tmp_path):
    found = database_at(request.param, tmp_path, os.environ)
    require(found, f"a server; set {SERVER_VARIABLES.get(request.param)}")
    yield found
    if request.param in SERVER_VARIABLES:
        found.drop_all()


@pytest.fixture
def live(database):
    """Opens a table, and closes it before it is dropped."""
    opened = []

    def open_live(table, **options):
        opened.append(ersm.open(database.url, table=table, **options))
        return opened[-1]

    yield open_live
    for lattice in opened:
        lattice.close()


@pytest.fixture
def queries(caplog):
    """Gives the queries that `show_sql` has shown since it was last called."""
    caplog.set_level(logging.INFO, "ersm.sql")

    def since():
        shown = [record.getMessage() for record in caplog.records if record.name == "ersm.sql"]
        caplog.clear()
        return shown

    return since
