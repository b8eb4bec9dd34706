"""How often the schema text of a wide database holds every table that a question needs, with its columns.

python benchmarks/retrieval.py [--data FOLDER] [--misses]
"""

import argparse
import json
import sqlite3
import statistics
import tempfile
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import sqlglot
from sqlglot import exp

from iquery.data.dataset import open_dataset
from iquery.data.describe import schema_context
from iquery.settings import load_settings


@dataclass(frozen=True)
class Question:
    group: str
    text: str
    tables: frozenset[str]


def read_questions(path):
    for line in path.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        if (path.parent / "databases" / f"{row['db']}.sqlite").exists():
            tree = sqlglot.parse_one(row["sql"], read="sqlite")
            names = {table.name.lower() for table in tree.find_all(exp.Table)}
            names -= {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
            yield row["db"], row["question"], names


def spider_questions(data):
    """The weights were tuned on every second database, in the order of their names."""
    rows = list(read_questions(data / "spider" / "questions.jsonl"))
    tuning = sorted({db for db, _, _ in rows})[::2]
    return [
        Question(
            "Spider, tuning" if db in tuning else "Spider, held out",
            text,
            frozenset(f"{db}__{n}".lower() for n in names),
        )
        for db, text, names in rows
    ]


def copy_tables(source, target, rename):
    """With their rows and declared keys."""
    with closing(sqlite3.connect(f"file:{source}?mode=ro", uri=True)) as old, closing(sqlite3.connect(target)) as new:
        new.execute("BEGIN")
        for (table,) in old.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"):
            columns = old.execute("SELECT name, type, pk FROM pragma_table_info(?)", [table]).fetchall()
            references = old.execute('SELECT "from", "table", "to" FROM pragma_foreign_key_list(?)', [table])
            parts = [f'"{name}" {kind}' for name, kind, _ in columns]
            if key := ", ".join(f'"{name}"' for name, _, in_key in columns if in_key):
                parts.append(f"PRIMARY KEY ({key})")
            parts += [f'FOREIGN KEY ("{own}") REFERENCES "{rename(to)}" ("{other}")' for own, to, other in references]
            new.execute(f'CREATE TABLE "{rename(table)}" ({", ".join(parts)})')
            insert = f'INSERT INTO "{rename(table)}" VALUES ({", ".join("?" * len(columns))})'
            new.executemany(insert, old.execute(f'SELECT * FROM "{table}"'))
        new.commit()


def with_other_databases(data, target):
    """Defog's and BIRD's databases, rows and all, among Spider's tables. Some have near twins there."""
    copy_tables(data / "spider" / "wide.sqlite", target, str)
    questions = []
    for group, path in (("Defog", data / "defog/questions.jsonl"), ("BIRD", data / "bird/questions_sqlite.jsonl")):
        rows = list(read_questions(path))
        databases = sorted({db for db, _, _ in rows})
        tuning = databases[1::2]
        for db in databases:
            copy_tables(path.parent / "databases" / f"{db}.sqlite", target, lambda name, db=db: f"{db}2_{name}")
        questions += [
            Question(
                f"{group}, {'tuning' if db in tuning else 'held out'}",
                text,
                frozenset(f"{db}2_{name}" for name in names),
            )
            for db, text, names in rows
        ]
    return questions


def without_prefixes(data, target):
    """Spider's tables under their own names, numbered, so that only keys tell what belongs together."""
    names, used = {}, Counter()

    def rename(table):
        if table.lower() not in names:
            own = table.partition("__")[2].lower()
            used[own] += 1
            names[table.lower()] = f"{own}{used[own]}"
        return names[table.lower()]

    copy_tables(data / "spider" / "wide.sqlite", target, rename)
    return [
        replace(question, group="Spider, no prefixes", tables=frozenset(names[table] for table in question.tables))
        for question in spider_questions(data)
    ]


def measure(database, questions, home, show_misses):
    settings = load_settings(home=home)
    dataset = open_dataset(database, settings=settings)
    hits, totals, sizes, seconds = Counter(), Counter(), [], []
    for question in questions:
        started = time.process_time()
        context = schema_context(dataset, question.text, [], settings.schema_chars)
        seconds.append(time.process_time() - started)
        shown = {name.lower() for name in context.tables}
        lacking = [
            name
            for name in question.tables
            if name not in shown
            or any(column.name not in context.text for column in dataset.primary.table(name).columns)
        ]
        totals[question.group] += 1
        hits[question.group] += not lacking
        sizes.append(len(context.text))
        if lacking and show_misses:
            print(f"  {question.group}: {question.text} {lacking}")
    for group, total in sorted(totals.items()):
        print(f"{group}: {hits[group]} of {total} ({hits[group] / total:.1%})")
    print(
        f"  {len(dataset.primary.tables)} tables; at most {max(sizes)} characters; "
        f"CPU {seconds[0]:.2f} s for the first question, then a median of {statistics.median(seconds) * 1000:.0f} ms"
    )
    dataset.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared" / "data")
    parser.add_argument("--misses", action="store_true", help="list the questions that lack a table")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        measure(options.data / "spider" / "wide.sqlite", spider_questions(options.data), home, options.misses)
        for build in (without_prefixes, with_other_databases):
            database = home / f"{build.__name__}.sqlite"
            measure(database, build(options.data, database), home, options.misses)


if __name__ == "__main__":
    main()
