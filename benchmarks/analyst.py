"""
The built-in analyst on every question set, through `iquery eval`: how much it answers, and how much of that is right.

    python -m benchmarks.analyst [--output FOLDER] [SET ...]

Needs the public test data in ../shared/data. A set's misses are written to its own folder under --output.
"""

import argparse
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.tidy_copy import tidy_copy
from iquery.app.evaluation import evaluate
from iquery.data.demo import demo_dictionary, write_demo

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
QUESTIONS = Path(__file__).parent / "questions"


def with_databases(questions, sources, make, folder):
    """The questions in a folder of their own, with a database made of each source."""
    (folder / "databases").mkdir(parents=True)
    for source in sources:
        make(source, folder / "databases" / f"{source.stem}.sqlite")
    return shutil.copy(questions, folder)


def run_script(script, target):
    with closing(sqlite3.connect(target)) as connection:
        connection.executescript(script.read_text(encoding="utf-8"))


def question_sets(scratch):
    # The rule for holding out was fixed before any question was read: the 2nd, 5th and 8th in alphabetical order.
    spider = sorted((path.stem for path in (DATA / "spider" / "databases").glob("*.sqlite")), key=str.lower)
    held_out = spider[1::3]
    telco = scratch / "telco.sqlite"
    write_demo(f"sqlite:///{telco}", DATA / "telco" / "Telco-Customer-Churn.csv")
    originals, scripts = (DATA / "spider" / "databases").glob("*.sqlite"), (QUESTIONS / "invented").glob("*.sql")
    tidied = with_databases(DATA / "spider" / "questions.jsonl", originals, tidy_copy, scratch / "tidied")
    invented = with_databases(QUESTIONS / "invented" / "questions.jsonl", scripts, run_script, scratch / "scripts")
    return {
        "spider-tuned": (DATA / "spider" / "questions.jsonl", {"only_db": [db for db in spider if db not in held_out]}),
        "spider-held-out": (DATA / "spider" / "questions.jsonl", {"only_db": held_out}),
        "spider-tidied": (tidied, {}),
        "invented": (invented, {}),
        "defog": (DATA / "defog" / "questions.jsonl", {}),
        "defog-unanswerable": (DATA / "defog" / "unanswerable.jsonl", {}),
        "bird": (DATA / "bird" / "questions_sqlite.jsonl", {}),
        "telco-zh": (QUESTIONS / "telco_zh.jsonl", {"db": telco, "dictionary": demo_dictionary()}),
        "penguins-zh": (QUESTIONS / "penguins_zh.jsonl", {"db": DATA / "files" / "gbk_penguins.csv"}),
    }


def row(name, total):
    answered = total.correct + total.wrong
    cells = [
        name,
        total.answerable,
        f"{answered} ({answered / total.answerable:.0%})" if total.answerable else "",
        f"{total.correct} ({total.correct / answered:.1%})" if answered else "",
        total.asked,
        total.declined,
        total.failed,
        f"{total.unanswerable_declined} of {total.unanswerable}" if total.unanswerable else "",
    ]
    return f"| {' | '.join(map(str, cells))} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--output", type=Path)
    arguments = parser.parse_args()
    print("| set | answerable | answered | right | asked | declined | failed | unanswerable declined |")
    print("| --- " * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name, (file, options) in question_sets(scratch).items():
            if name in arguments.sets or not arguments.sets:
                output = (arguments.output or scratch) / name
                report = evaluate(file, model="builtin", output=output, fresh=True, home=scratch, **options)
                print(row(name, report.summary), flush=True)


if __name__ == "__main__":
    main()
