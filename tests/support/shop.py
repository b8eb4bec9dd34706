"""A tiny database whose answers are easy to see, and replies that fit it."""

import sqlite3
from contextlib import closing

from support.endpoint import say, sql

COUNT = "SELECT COUNT(*) AS n FROM orders"
PARIS = "SELECT COUNT(*) AS n FROM orders WHERE city = 'Paris'"
BROKEN = "SELECT nope FROM orders"


def make_shop(path):
    """37 orders: 23 from Paris and 14 from 北京."""
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, city TEXT, amount REAL)")
        rows = [(number, "Paris" if number <= 23 else "北京", number * 2.5) for number in range(1, 38)]
        connection.executemany("INSERT INTO orders VALUES (?, ?, ?)", rows)
    return path


def counted():
    """The two replies of a plain question."""
    return sql(COUNT), say("There are 37 orders.")
