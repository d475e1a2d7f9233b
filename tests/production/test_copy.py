"""What `antiphon copy` refuses. That the copy serves the same is in test_formats.py."""

import sqlite3
from contextlib import closing

import pytest

from tests.production.forked import Node, antiphon
from tests.production.formats.stored import unpack
from tests.support.postgres import fetch

pytestmark = pytest.mark.postgres

TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"


@pytest.fixture
def source(tmp_path):
    unpack(tmp_path)
    return tmp_path / "antiphon.db"


@pytest.fixture
def target(cluster, stack):
    url = cluster.create()
    stack.callback(cluster.drop, url)
    return url


def edit(source, sql):
    with closing(sqlite3.connect(source, isolation_level=None)) as database:
        database.execute(sql)


def refusal(source, target):
    done = antiphon("copy", target, data_dir=source.parent)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr


def test_many_rows_and_large_ones_all_arrive_and_the_source_is_unchanged(source, target):
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2500)"
    edit(source, f"{numbers} INSERT INTO server_secret SELECT 'many' || i, i FROM n")
    edit(source, "UPDATE image SET content = randomblob(9000000)")
    edit(source, """UPDATE attachment SET data = '{"b": 1e23, "a": [-0.0, 1.5e-300, "\\u00e9"]}'""")
    before = source.read_bytes()

    done = antiphon("copy", target, data_dir=source.parent)

    assert done.returncode == 0, done.stderr
    assert len(fetch(target, "SELECT 1 FROM server_secret WHERE name LIKE 'many%'")) == 2500
    assert fetch(target, "SELECT length(content) FROM image")[0][0] == 9_000_000
    assert source.read_bytes() == before


def test_a_target_that_holds_data_is_refused(source, target):
    assert antiphon("token", "create", "zoe", database=target).returncode == 0

    assert "has tables already" in refusal(source, target)
    assert [row["name"] for row in fetch(target, "SELECT name FROM account")] == ["zoe"]


def test_a_source_that_a_server_is_using_is_refused(source, target, model):
    with Node(data_dir=source.parent, models={"default": {"name": "scripted", "url": model.url}}):
        assert "Another server is using" in refusal(source, target)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("UPDATE item SET text = 'a' || char(0)", "0x00"),
        ("DELETE FROM turn", "foreign key"),
        # PostgreSQL would silently cut off the spaces that do not fit.
        ("UPDATE network_grant SET domain = printf('%-300s', domain)", "differ when they are read back"),
        ("UPDATE tortoise_migrations SET name = '9999_later' WHERE id = 1", "newer release"),
    ],
)
def test_a_copy_that_fails_says_why_and_leaves_the_target_empty(source, target, damage, cause):
    edit(source, damage)

    assert cause in refusal(source, target)
    assert fetch(target, TABLES) == []


def test_a_target_that_does_not_exist_is_named_without_its_password(source, cluster):
    message = refusal(source, cluster.url("typo").replace("@", ":hunter2@"))

    assert '"typo" does not exist' in message
    assert "hunter2" not in message
