"""How much the checks catch, how often they cry wolf, and what they cost.

    python benchmarks/checks.py [literals] [gold] [figures] [cost] [--part tuning|held-out] [--show] [--seed N]

Every second database, in order of name, was held out while the rules were first tuned; docs/checks.md says more.
"""

import argparse
import json
import random
import sqlite3
import statistics
import string
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from planted_answers import KINDS, answers_for
from sqlglot import exp

from iquery.checks import check_query, check_step, trace_figures, unresolved_warnings
from iquery.data.catalog import Catalog
from iquery.data.dataset import open_dataset
from iquery.data.describe import schema_context
from iquery.data.sources.guard import parse_query
from iquery.errors import ToolError
from iquery.records import Step
from iquery.settings import load_settings
from iquery.tools.sql.tool import run_query

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
QUESTION_FILES = ("spider/questions.jsonl", "bird/questions_sqlite.jsonl", "defog/questions.jsonl")
LARGE_ROWS = 10_000_000


@dataclass
class Gold:
    part: str
    catalog: Catalog
    schema: str
    question: str
    step: Step


class Tally:
    def __init__(self, show):
        self.show, self.counts = show, defaultdict(Counter)

    def add(self, label, part, hit, detail=None):
        for column in (part, "all"):
            self.counts[label].update({(column, "of"): 1, (column, "hit"): int(hit)})
        if detail and self.show:
            print(f"  [{label}] {detail}")

    def print(self):
        for label, counts in self.counts.items():
            cells = [
                f"{part} {counts[part, 'hit']}/{counts[part, 'of']} ({counts[part, 'hit'] / counts[part, 'of']:.1%})"
                for part in ("tuning", "held-out", "all")
                if counts[part, "of"]
            ]
            print(f"{label:44}" + "".join(f"{cell:30}" for cell in cells))


def gold_queries(settings, only_part):
    """Each different gold query that runs, with its result and findings."""
    questions = defaultdict(dict)
    for name in QUESTION_FILES:
        for item in map(json.loads, (DATA / name).read_text(encoding="utf-8").splitlines()):
            if (path := (DATA / name).with_name("databases") / f"{item['db']}.sqlite").exists():
                questions[path].setdefault(item["sql"], item["question"])
    for position, path in enumerate(sorted(questions, key=lambda path: path.name)):
        part = "held-out" if position % 2 else "tuning"
        if only_part not in (None, part):
            continue
        dataset = open_dataset(path, settings=settings)
        for sql, question in questions[path].items():
            schema = schema_context(dataset, question, [], settings.schema_chars).text
            try:
                yield Gold(
                    part,
                    dataset.primary,
                    schema,
                    question,
                    check_step(run_query(dataset.primary, sql, settings), dataset),
                )
            except ToolError:
                continue


def measure_gold(golds, tally):
    for gold in golds:
        if gold.step.rows:
            found = defaultdict(list)
            for finding in gold.step.warnings:
                found[finding.kind].append(finding.message)
            tally.add("gold: unknown_value or fan_out", gold.part, "unknown_value" in found or "fan_out" in found)
            for kind in ("unknown_value", "fan_out", "text_as_number", "integer_division", "null_in_not_in"):
                tally.add(
                    f"gold: {kind}", gold.part, kind in found, kind in found and f"{gold.step.code}\n{found[kind]}"
                )


def is_stored(catalog, column, text):
    """Asked of every column of that name, without the resolver that is being measured."""
    source, literal = catalog.source, exp.Literal.string(text).sql("sqlite")
    return any(
        source.query(f"SELECT 1 FROM {source.table_sql(table)} WHERE {source.quote(column)} = {literal} LIMIT 1").rows
        for table in catalog.tables
        if table.column(column)
    )


def spoilings(text, chance):
    place = chance.choice([place for place, letter in enumerate(text) if letter.isalpha()])
    letter, swap = chance.choice(string.ascii_lowercase), min(place, len(text) - 2)
    yield "case", text.lower() if text != text.lower() else text.title()
    yield "case", text.upper()
    yield "typo", text[:place] + letter + text[place + 1 :]
    yield "typo", text[:place] + letter + text[place:]
    if len(text) > 2:
        yield "typo", text[:place] + text[place + 1 :]
        yield "typo", text[:swap] + text[swap + 1] + text[swap] + text[swap + 2 :]


def measure_literals(golds, tally, settings, chance):
    for gold in golds:
        tree = parse_query(gold.step.code, "sqlite").copy()
        for test in list(tree.find_all(exp.EQ, exp.NEQ, exp.In)):
            for node in test.expressions or [test.expression]:
                is_text = node and (node.is_string or (isinstance(node, exp.Column) and node.this.args.get("quoted")))
                if not (is_text and isinstance(test.this, exp.Column) and any(map(str.isalpha, node.name))):
                    continue
                if not is_stored(gold.catalog, test.this.name, node.name):
                    continue
                for kind, spoilt in spoilings(node.name, chance):
                    if is_stored(gold.catalog, test.this.name, spoilt):
                        continue
                    stand_in = node.replace(exp.Literal.string(spoilt))
                    step = run_query(gold.catalog, tree.sql("sqlite"), settings)
                    step.warnings = check_query(
                        gold.catalog, step.code, row_count=len(step.rows), truncated=step.truncated, rows=step.rows
                    )
                    stand_in.replace(node)
                    said = [f.message.partition("The nearest stored: ")[2] for f in step.warnings]
                    right = exp.Literal.string(node.name).sql("sqlite")
                    caught = any(right in message for message in said)
                    detail = not caught and f"{right} as {spoilt!r}: {step.warnings}"
                    tally.add(f"{kind}: caught, right value suggested", gold.part, caught, detail)
                    tally.add(f"{kind}: right value first", gold.part, any(text.startswith(right) for text in said))


def is_in_result(figure, step):
    """A wrong figure can equal another cell, as a count of 2 planted in place of a 1 often does."""
    digits = "".join(mark for mark in figure if mark in "-.0123456789")
    decimals = len(digits.partition(".")[2])
    return any(isinstance(cell, int | float) and f"{cell:.{decimals}f}" == digits for row in step.rows for cell in row)


def measure_figures(golds, tally, chance):
    def reported(gold, answer):
        figures = trace_figures(answer, [gold.step], question=gold.question, dictionary=gold.schema)
        return [figure for figure in figures if figure.origin == "unsupported"], figures

    for gold in golds:
        for answer in answers_for(gold.step, chance):
            alarms, _ = reported(gold, answer.text())
            tally.add(
                "right answers with a false alarm", gold.part, bool(alarms), alarms and f"{answer.text()!r} {alarms}"
            )
            for kind in KINDS:
                if planted := answer.with_wrong_figure(kind, chance):
                    text, wrong = planted
                    found, figures = reported(gold, text)
                    caught = any(figure not in alarms for figure in found)
                    detail = not caught and f"{wrong} in {text!r} {[f for f in figures if f.text in wrong]}"
                    tally.add(f"wrong figure caught: {kind}", gold.part, caught, detail)
                    tally.add("wrong figure caught: all kinds", gold.part, caught)
                    if not is_in_result(wrong, gold.step):
                        tally.add("wrong figure caught: no cell has its value", gold.part, caught)
                    size = "one or two digits" if sum(map(str.isdigit, wrong)) < 3 else "three digits or more"
                    tally.add(f"wrong figure caught: {size}", gold.part, caught)


def measure_warm_cost(settings):
    with closing(open_dataset(settings=settings)) as dataset:
        question = "How many senior men are there?"
        schema, times = schema_context(dataset, question, [], settings.schema_chars).text, []
        for number in range(200):  # A new text each time, so that no cache of queries helps.
            sql = f"SELECT COUNT(*) AS n{number} FROM user_demographics WHERE SeniorCitizen = 1 AND gender = 'Male'"
            rows = [list(row) for row in dataset.primary.source.query(sql).rows]
            started = time.process_time()
            findings = check_query(dataset.primary, sql, row_count=1, truncated=False, rows=rows)
            steps = [Step("sql_inter", {"sql_query": sql}, columns=["n"], rows=rows, warnings=findings)]
            figures = trace_figures(f"There are {rows[0][0]} senior men.", steps, question=question, dictionary=schema)
            assert not unresolved_warnings(steps, figures)
            times.append(time.process_time() - started)
    print(f"all checks of a warm plain question: {statistics.median(times) * 1000:.2f} ms of CPU")


def measure_large_cost(settings):
    path = settings.home / "large.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"""
            CREATE TABLE orders (id INTEGER PRIMARY KEY, total REAL);
            CREATE TABLE lines (order_id INTEGER, colour TEXT, price TEXT);
            WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {LARGE_ROWS - 1})
            INSERT INTO lines SELECT i / 10, IIF(i % 3, 'Red', 'Blue'), IIF(i % 500, i % 977, ' ') FROM n;
            INSERT INTO orders SELECT DISTINCT order_id, 9.5 FROM lines;
        """)
    for sql in (
        "SELECT COUNT(*) FROM lines WHERE colour = 'Red'",
        "SELECT COUNT(*) FROM lines WHERE colour = 'red'",
        "SELECT AVG(price) FROM lines",
        "SELECT SUM(total) FROM orders JOIN lines ON order_id = id",
    ):
        with closing(open_dataset(path, settings=settings)) as dataset:
            started = time.process_time()
            rows = dataset.primary.source.query(sql).rows
            ran = time.process_time()
            findings = check_query(dataset.primary, sql, row_count=1, truncated=False, rows=rows)
            checked = time.process_time()
        kinds = [finding.kind for finding in findings]
        print(f"{LARGE_ROWS:,} rows: query {ran - started:.2f} s, checks {checked - ran:.3f} s of CPU {kinds}: {sql}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", default=["literals", "gold", "figures", "cost"])
    parser.add_argument("--part", choices=["tuning", "held-out"])
    parser.add_argument("--show", action="store_true", help="print each miss and each false alarm")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        settings, tally = load_settings(home=home), Tally(options.show)
        golds = list(gold_queries(settings, options.part)) if options.measures != ["cost"] else []
        if "literals" in options.measures:
            measure_literals(golds, tally, settings, random.Random(options.seed))
        if "gold" in options.measures:
            measure_gold(golds, tally)
        if "figures" in options.measures:
            measure_figures(golds, tally, random.Random(options.seed))
        tally.print()
        if "cost" in options.measures:
            measure_warm_cost(settings)
            measure_large_cost(settings)


if __name__ == "__main__":
    main()
