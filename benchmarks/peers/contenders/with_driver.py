"""The bare query: the engine's own driver on an open connection. Its question is the SQL."""

from serve import serve


def start(engine, db):
    if engine == "duckdb":
        import duckdb

        connection = duckdb.connect(db, read_only=True)
    else:
        import sqlite3

        connection = sqlite3.connect(db)
    return lambda question, thread: connection.execute(question).fetchall()


serve(start)
