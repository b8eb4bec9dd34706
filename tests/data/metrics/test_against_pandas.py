"""Compiled metrics equal what pandas gives, on random stars and snowflakes with NULLs, orphans and empty tables."""

import random
import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import pytest

from iquery.data.metrics import SemanticLayer
from iquery.data.metrics.compiler import compile_metrics
from support.catalogs import opened

AGGREGATES = {
    "SUM({})": lambda values: values.sum(),
    "COUNT({})": lambda values: values.count(),
    "COUNT(DISTINCT {})": lambda values: values.nunique(),
    "AVG({})": lambda values: values.mean(),
    "MAX({})": lambda values: values.max(),
}
OPERATORS = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "/": lambda a, b: a / b if b else None,
}


def random_schema(dice):
    """Each table's parents: shared dimensions, some with a chain above them, and facts, some with details below."""
    parents = {f"dim{n}": [] for n in range(dice.randint(1, 3))}
    dimensions = list(parents)
    for table in dimensions:
        for _ in range(dice.randint(0, 2)):
            parents[table], parents[f"{table}up"], table = [f"{table}up"], [], f"{table}up"
    for fact in ("facta", "factb"):
        parents[fact] = dimensions
        if dice.random() < 0.5:
            parents[f"{fact}part"] = [fact]
    return parents


def random_rows(dice, table, parents):
    def cells(choices):
        return [dice.choice([None, *choices]) for _ in range(count)]

    count = dice.choice([0, 20, 20, 30, 30, 40]) if table.startswith("fact") else dice.randint(2, 6)
    columns = {"id": list(range(count)), "amount": cells(range(-3, 9)), "kind": cells("abc")}
    keys = {f"{parent}_id": cells(range(25 if parent.startswith("fact") else 6)) for parent in parents}
    return pd.DataFrame(columns | keys).astype({name: "str" if name == "kind" else float for name in columns | keys})


def write(connection, frames, parents):
    """The keys are not declared, as orphans break them. A semantic model defines them."""
    for table, frame in frames.items():
        keys = "".join(f", {parent}_id INTEGER" for parent in parents[table])
        connection.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, amount INTEGER, kind TEXT{keys})")
        rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        if rows:
            marks = ", ".join([f"({', '.join('?' * len(frame.columns))})"] * len(rows))
            connection.execute(f"INSERT INTO {table} VALUES {marks}", [cell for row in rows for cell in row])
    connection.commit()


def semantic_model(parents):
    datasets = [f"{{name: {table}, source: {table}}}" for table in parents]
    links = [
        f"{{from: {table}, to: {parent}, from_columns: [{parent}_id], to_columns: [id]}}"
        for table in parents
        for parent in parents[table]
    ]
    return f"semantic_model: [{{datasets: [{', '.join(datasets)}], relationships: [{', '.join(links)}]}}]"


def widened(table, frames, parents):
    """One row for each of the table's, with all that it refers to."""
    frame = frames[table].add_prefix(f"{table}.")
    for parent in parents[table]:
        above = widened(parent, frames, parents)
        frame = frame.merge(above, how="left", left_on=f"{table}.{parent}_id", right_on=f"{parent}.id")
    return frame


def by_group(frame, by, column, aggregate):
    groups = frame.fillna(dict.fromkeys(by, "null")).groupby(by) if by else [((), frame)]
    return {key: aggregate(rows[column]) for key, rows in groups}


@pytest.mark.parametrize("seed", range(30))
def test_compiled_metrics_equal_pandas(seed, tmp_path):
    dice = random.Random(seed)
    parents = random_schema(dice)
    frames = {table: random_rows(dice, table, parents[table]) for table in parents}
    engine, path = (duckdb, tmp_path / "star.duckdb") if seed % 5 == 0 else (sqlite3, tmp_path / "star.sqlite")
    with closing(engine.connect(path)) as connection:
        write(connection, frames, parents)
    wide = {table: widened(table, frames, parents) for table in parents}

    with closing(opened(path, semantic_model(parents), suffix=".yaml")) as dataset:
        for _ in range(8):
            tables = [dice.choice([*filter(lambda name: "fact" in name, parents), "dim0"]) for _ in range(2)]
            shared = sorted(set.intersection(*({name for name in wide[each] if "kind" in name} for each in tables)))
            by, filtered = dice.sample(shared, dice.randint(0, min(2, len(shared)))), dice.choice([None, *shared])
            functions, operator = dice.choices(list(AGGREGATES), k=2), dice.choice(list(OPERATORS))
            parts = [function.format(f"{table}.amount") for function, table in zip(functions, tables, strict=True)]

            sides = []
            for function, table in zip(functions, tables, strict=True):
                rows = wide[table][wide[table][filtered] != "a"] if filtered else wide[table]
                sides.append(
                    (
                        by_group(rows, by, f"{table}.amount", AGGREGATES[function]),
                        AGGREGATES[function](pd.Series(dtype=float)),
                    )
                )
            expected = {
                key: OPERATORS[operator](*(groups.get(key, of_nothing) for groups, of_nothing in sides))
                for key in {*sides[0][0], *sides[1][0]}
            }

            where = filtered and f"{filtered} <> 'a' OR {filtered} IS NULL"
            sql = compile_metrics(SemanticLayer.of(dataset.primary), [f" {operator} ".join(parts)], by, where).sql
            result = dataset.primary.source.query(sql).rows
            found = {tuple(cell or "null" for cell in row[:-1]): row[-1] for row in result}
            assert len(found) == len(result)
            assert found == pytest.approx({key: None if pd.isna(v) else v for key, v in expected.items()}), sql
