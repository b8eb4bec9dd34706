"""Scratch databases on this machine's MariaDB and PostgreSQL, each dropped after use."""

import os
import uuid
from collections.abc import Callable
from contextlib import closing, contextmanager
from dataclasses import dataclass

import psycopg
import pymysql

from support.needs import missing

MYSQL_USER = os.environ.get("TEST_MYSQL_USER", "root")
MYSQL_PORT = int(os.environ.get("TEST_MYSQL_PORT", "3306"))  # tests/mysql_suite.py puts Oracle's MySQL in its place.
POSTGRES_USER = os.environ.get("TEST_POSTGRES_USER", "postgres")


@dataclass
class Scratch:
    name: str
    url: str
    connect: Callable

    def run(self, *statements):
        """Run statements with the right to write, and return the last one's rows."""
        with closing(self.connect()) as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []


def _mariadb(name):
    def connect():
        return pymysql.connect(host="127.0.0.1", port=MYSQL_PORT, user=MYSQL_USER, database=name, autocommit=True)

    return Scratch(name, f"mysql://{MYSQL_USER}@127.0.0.1:{MYSQL_PORT}/{name}", connect)


def _postgres(name):
    url = f"postgresql://{POSTGRES_USER}@127.0.0.1:5432/{name}"
    return Scratch(name, url, lambda: psycopg.connect(url, autocommit=True))


@contextmanager
def _scratch(server, admin_database, create, drop):
    name = f"iquery_test_{uuid.uuid4().hex[:10]}"
    admin = server(admin_database)
    try:
        admin.run(create.format(name))
    except (pymysql.OperationalError, psycopg.OperationalError) as error:
        missing(f"no database server to test on: {error}")
    try:
        yield server(name)
    finally:
        admin.run(drop.format(name))


def scratch_mariadb():
    return _scratch(_mariadb, "mysql", "CREATE DATABASE {} CHARACTER SET utf8mb4", "DROP DATABASE {}")


def scratch_postgres():
    return _scratch(_postgres, "postgres", "CREATE DATABASE {}", "DROP DATABASE {} WITH (FORCE)")
