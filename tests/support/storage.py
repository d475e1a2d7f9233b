"""Reaching past the API, to put a database in a state that would take days to come about."""

import sqlite3
from contextlib import closing
from uuid import UUID

from tests.support.postgres import fetch


def sql(place, statement):
    if place["database"]:
        return [tuple(row) for row in fetch(place["database"], statement)]
    with closing(
        sqlite3.connect(place["data_dir"] / "antiphon.db", isolation_level=None, timeout=30)
    ) as connection:
        return connection.execute(statement).fetchall()


def row_id(public_id):
    return UUID(public_id.partition("_")[2])
