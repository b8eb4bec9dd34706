"""
A language model through `iquery eval`, beside one bare prompt to the same model, on a seeded sample of Spider.

    python -m benchmarks.real_model BASE_URL MODEL OUTPUT_FOLDER

Needs the public test data in ../shared/data. serve.sh, beside this file, serves a small model. A run resumes.
"""

import json
import random
import sqlite3
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path

from langchain_openai import ChatOpenAI

from benchmarks.analyst import DATA
from iquery.app.evaluation import evaluate
from iquery.app.evaluation.compare import is_ordered, same_result
from iquery.models.replies import Reply
from iquery.nodes.llm.shown_code import first_query

# Try prompts on the other databases, or on the first `SET_ASIDE` questions of these in their seeded order.
DATABASES = ("car_1", "student_transcripts_tracking", "cre_Doc_Template_Mgt", "flight_2")
SET_ASIDE = 10
QUESTIONS_EACH = 12  # At most.
SECONDS = 3600


def path_of(db):
    return DATA / "spider" / "databases" / f"{db}.sqlite"


def rows_of(db, query):
    with closing(sqlite3.connect(f"{path_of(db).as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute(query).fetchall()


def sample(db):
    """No two with one result, as Spider words most questions twice. None with no result: wrong queries match that."""
    questions = map(json.loads, (DATA / "spider" / "questions.jsonl").read_text().splitlines())
    distinct = list({question["sql"]: question for question in questions if question["db"] == db}.values())
    chosen, results = [], []
    for place, question in enumerate(random.Random(1).sample(distinct, len(distinct))):
        rows = Counter(rows_of(db, question["sql"]))
        if place >= SET_ASIDE and rows not in results and any(map(any, rows)):
            chosen.append(question)
        results.append(rows)
    return chosen[:QUESTIONS_EACH]


def through_iquery(db, base_url, model, folder):
    file = folder / "questions.jsonl"
    file.write_text("\n".join(map(json.dumps, sample(db))))
    return evaluate(file, db=path_of(db), model=model, base_url=base_url, output=folder, model_timeout=SECONDS).outcomes


def bare_prompt(db, base_url, model, folder):
    """The tables' definitions and the question in one request, judged as `iquery eval` judges. Returns the verdicts."""
    chat = ChatOpenAI(model=model, base_url=base_url, api_key="none", timeout=SECONDS, use_responses_api=False)
    schema = "\n".join(sql for (sql,) in rows_of(db, "SELECT sql FROM sqlite_master WHERE type = 'table'"))
    verdicts = []
    for question in sample(db):
        if not (kept := folder / f"bare-{question['id']}.txt").exists():
            asked = f"{schema}\n\nReply with one SQLite query that answers this: {question['question']}"
            kept.write_text(str(chat.invoke(asked).text))
        try:
            rows = rows_of(db, first_query(Reply(reply := kept.read_text())) or reply)
        except sqlite3.Error:
            verdicts.append("failed")
        else:
            is_right = same_result(rows_of(db, question["sql"]), rows, is_ordered(question["sql"], "sqlite"))
            verdicts.append("correct" if is_right else "wrong")
    return verdicts


def main(base_url, model, output):
    def run(measure, db):
        (folder := Path(output, db)).mkdir(parents=True, exist_ok=True)
        return measure(db, base_url, model, folder)

    # Each database keeps one of the server's slots, which caches its schema.
    with ThreadPoolExecutor(len(DATABASES)) as pool:
        runs = [pool.map(partial(run, measure), DATABASES) for measure in (through_iquery, bare_prompt)]
        scores, bare = (list(chain.from_iterable(each)) for each in runs)

    wrong = [score for score in scores if score.verdict == "wrong"]
    right = Counter((score.verdict == "correct", other == "correct") for score, other in zip(scores, bare, strict=True))
    print(f"{model}, {len(scores)} questions")
    print(f"one bare prompt: {dict(Counter(bare))}")
    print(f"iQuery: {dict(Counter(score.verdict for score in scores))}")
    print(f"  wrong with no warning: {sum(not score.warnings for score in wrong)}")
    print(f"  clean answers that rest on no step: {sum(not score.warnings and not score.sql for score in wrong)}")
    print(f"  model calls: {sum(score.usage.model_calls for score in scores)}")
    print(f"right through iQuery alone: {right[True, False]}; by the bare prompt alone: {right[False, True]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
