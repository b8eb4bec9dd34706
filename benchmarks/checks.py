"""How often the checks warn about the queries that real models wrote, and what they cost.

    python benchmarks/checks.py [default] [careful] [cost] [--db NAME ...] [--show]

Each question goes through the whole agent. A stand-in for the model gives the question's first recorded query, and
each further request for a query gets the next sample. It never corrects itself, so every warning stands.
"""

import argparse
import json
import sqlite3
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from iquery import IQueryAgent
from iquery.app.evaluation.compare import is_ordered, same_result
from iquery.checks import check_query
from iquery.tools.sql.tool import run_query

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
LARGE_ROWS = 5_000_000
LARGE_QUERIES = {
    "a filter": "SELECT SUM(price) FROM lines WHERE colour = 'Red' AND day LIKE '2024%'",
    "a ranking of sums": "SELECT colour, SUM(price) FROM lines GROUP BY 1 ORDER BY 2 DESC LIMIT 1",
    "a range of days": "SELECT colour, COUNT(*) FROM lines WHERE day BETWEEN '2024-01-01' AND '2024-09-30' GROUP BY 1",
    "a join along a key": "SELECT total, SUM(price) FROM lines JOIN orders ON order_id = id GROUP BY 1",
    "risk: <> on a column that may be NULL": "SELECT day, COUNT(*) FROM lines WHERE colour <> 'Blue' GROUP BY 1",
    "risk: a filter in the wrong case": "SELECT SUM(price) FROM lines WHERE LOWER(colour) = 'Red'",
    "risk: a join that repeats": "SELECT colour, SUM(total) FROM orders JOIN lines ON order_id = id GROUP BY 1",
}


class Recording(BaseChatModel):
    samples: list[str] = []  # noqa: RUF012 (pydantic copies it)

    @property
    def _llm_type(self):
        return "recording"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        if any(isinstance(message, ToolMessage) for message in messages):
            reply = AIMessage("The result is shown above.")
        else:
            call = {"name": "sql_inter", "args": {"sql_query": self.samples.pop(0)}, "id": f"call{len(self.samples)}"}
            reply = AIMessage("", tool_calls=[call])
        return ChatResult(generations=[ChatGeneration(message=reply)])


def measure(mode, home, names, show):
    questions = defaultdict(list)
    for item in map(json.loads, (DATA / "recorded" / "samples.jsonl").read_text(encoding="utf-8").splitlines()):
        if not names or Path(item["db"]).stem in names:
            questions[item["db"]].append(item)
    asked, warned, by_kind = Counter(), Counter(), defaultdict(Counter)
    for db, items in sorted(questions.items()):
        model = Recording()
        with IQueryAgent(DATA / db, model=model, careful=mode == "careful", home=home) as agent:
            for item in items:
                gold, first = agent.sql(item["sql"]), agent.sql(item["samples"][0])
                if gold.status != "ok" or first.status != "ok":
                    continue
                model.samples = list(item["samples"])
                agent.reset()
                warnings = agent.ask(item["question"]).warnings
                verdict = "right" if same_result(gold.rows, first.rows, is_ordered(gold.code, "sqlite")) else "wrong"
                for part in (Path(db).stem, "all"):
                    asked[part, verdict] += 1
                    warned[part, verdict] += bool(warnings)
                for kind in {warning.kind for warning in warnings}:
                    by_kind[kind][verdict] += 1
                if show and (verdict == "right") == bool(warnings):
                    print(f"[{verdict}] {item['question']}\n  {first.code}\n  {[each.message for each in warnings]}")
    print(f"{mode:34}{'wrong, warned about':24}right, warned about")
    for part in [*sorted({part for part, _ in asked} - {"all"}), "all"]:
        counts = [(warned[part, verdict], asked[part, verdict]) for verdict in ("wrong", "right")]
        print(f"  {part:32}" + "".join(f"{f'{some} of {of} ({some / max(of, 1):.1%})':24}" for some, of in counts))
    for kind, counts in sorted(by_kind.items()):
        print(f"  {kind:32}{counts['wrong']:<24}{counts['right']}")


def measure_cost(home):
    path = home / "large.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"""
            CREATE TABLE orders (id INTEGER PRIMARY KEY, total REAL);
            CREATE TABLE lines (order_id INTEGER, colour TEXT, price REAL, day DATE);
            WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {LARGE_ROWS - 1})
            INSERT INTO lines SELECT i / 10, IIF(i % 3, 'Red', 'Blue'), i % 977 / 7.0, DATE(2460311 + i % 360) FROM n;
            INSERT INTO orders SELECT DISTINCT order_id, order_id % 9 FROM lines;
        """)
    for label, sql in LARGE_QUERIES.items():
        with IQueryAgent(path, home=home) as agent:
            catalog = agent.dataset().primary
            started = time.process_time()
            step = run_query(catalog, sql, agent.settings)
            ran = time.process_time()
            kinds = [finding.kind for finding in check_query(catalog, step)]
            query, checks = ran - started, time.process_time() - ran
        print(f"{label:42}query {query:.2f} s, checks {checks:.3f} s of CPU ({checks / query:.1%}) {kinds}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measures", nargs="*", default=["default", "careful", "cost"])
    parser.add_argument("--db", action="append", help="only this database, such as pets_1")
    parser.add_argument("--show", action="store_true", help="print each miss, and each right query with a warning")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        for name in options.measures:
            if name == "cost":
                measure_cost(Path(home))
            else:
                measure(name, Path(home), options.db, options.show)


if __name__ == "__main__":
    main()
