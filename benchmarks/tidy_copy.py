"""
A copy of a SQLite database in which a gold query does what its author meant.

Text is trimmed and compared without case, and a column of numbers stored as text holds numbers. No query is touched.
"""

import sqlite3
from contextlib import closing

NEARLY_ALL = 0.9


def tidy_copy(source, target):
    with closing(sqlite3.connect(f"file:{source}?mode=ro", uri=True)) as old, closing(sqlite3.connect(target)) as new:
        tables = old.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
        for (table,) in tables.fetchall():
            described = old.execute("SELECT name, type, pk FROM pragma_table_info(?)", [table]).fetchall()
            rows = old.execute(f'SELECT * FROM "{table}"').fetchall()
            columns = [tidy_column(kind, [row[at] for row in rows]) for at, (_, kind, _) in enumerate(described)]
            parts = [f'"{name}" {kind}' for (name, _, _), (kind, _) in zip(described, columns, strict=True)]
            key = [f'"{name}"' for name, _, place in sorted(described, key=lambda column: column[2]) if place]
            parts += [f"PRIMARY KEY ({', '.join(key)})"] if key else []
            references = old.execute('SELECT "from", "table", "to" FROM pragma_foreign_key_list(?)', [table])
            parts += [f'FOREIGN KEY ("{own}") REFERENCES "{other}" ("{its}")' for own, other, its in references]
            new.execute(f'CREATE TABLE "{table}" ({", ".join(parts)})')
            cells = zip(*(values for _, values in columns), strict=True)
            new.executemany(f'INSERT INTO "{table}" VALUES ({", ".join("?" * len(columns))})', cells)
        new.commit()


def tidy_column(kind, values):
    """Its type and its values. A code such as 007 stays text."""
    values = [value.strip() if isinstance(value, str) else value for value in values]
    texts = [value for value in values if isinstance(value, str) and value]
    if not texts:
        return kind, values
    if sum(map(is_number, texts)) < NEARLY_ALL * len(texts):
        return f"{kind} COLLATE NOCASE", values
    return "NUMERIC", [value if not isinstance(value, str) or is_number(value) else None for value in values]


def is_number(text):
    digits = text.removeprefix("-").replace(".", "", 1)
    return digits.isdecimal() and (text[0] != "0" or text == "0" or text.startswith("0."))
