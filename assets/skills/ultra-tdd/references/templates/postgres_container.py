"""Pytest fixtures for a real Postgres: one server per run, one schema per test."""

import os
import uuid
from collections.abc import Iterator

import psycopg
import pytest
from psycopg import sql
from psycopg.conninfo import make_conninfo
from testcontainers.community.postgres import PostgresContainer

IMAGE = "postgres:17-alpine"  # Match the version you deploy.


def migrate(dsn: str) -> None:
    """Build the schema. Replace the body with the project's real migrations."""
    with psycopg.connect(dsn) as connection:
        connection.execute(
            "CREATE TABLE orders ("
            " reference text PRIMARY KEY,"
            " quantity integer NOT NULL CHECK (quantity > 0))"
        )


@pytest.fixture(scope="session")
def postgres_url() -> Iterator[str]:
    """Start a container, unless TEST_DATABASE_URL names a server meant for tests."""
    if url := os.environ.get("TEST_DATABASE_URL"):
        yield url
        return
    with PostgresContainer(IMAGE, driver=None) as container:
        yield container.get_connection_url()


@pytest.fixture
def dsn(postgres_url: str) -> Iterator[str]:
    """Yield the connection string of a migrated schema that no other test sees.

    Hand it to the code under test, then read back on a second connection:
    only a write that was committed shows there.
    """
    name = f"test_{uuid.uuid4().hex}"
    schema = sql.Identifier(name)
    with psycopg.connect(postgres_url, autocommit=True) as admin:
        # A transaction that the test left open should fail the drop, not hang it.
        admin.execute("SET lock_timeout = '10s'")
        admin.execute(sql.SQL("CREATE SCHEMA {}").format(schema))
        try:
            scoped = make_conninfo(postgres_url, options=f"-c search_path={name}")
            migrate(scoped)
            yield scoped
        finally:
            admin.execute(sql.SQL("DROP SCHEMA {} CASCADE").format(schema))
