"""
A language model through `iquery eval`, beside one bare prompt to the same model, on a seeded sample of Spider.

    python -m benchmarks.real_model BASE_URL MODEL OUTPUT_FOLDER

Needs the public test data in ../shared/data. serve.sh, beside this file, serves a small model. A run resumes.
"""

import json
import random
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from langchain_openai import ChatOpenAI

from benchmarks.analyst import DATA
from iquery.app.evaluation import evaluate
from iquery.app.evaluation.compare import is_ordered, same_result
from iquery.models.replies import Reply
from iquery.nodes.llm.unrun import first_query

# Try prompts on others, such as concert_singer, course_teach, employee_hire_evaluation and pets_1.
DATABASES = ("battle_death", "car_1", "cre_Doc_Template_Mgt", "flight_2")
QUESTIONS_EACH = 10
SECONDS = 3600


def sample(db):
    """Spider words most queries twice, so this takes one wording of each."""
    questions = map(json.loads, (DATA / "spider" / "questions.jsonl").read_text().splitlines())
    by_query = {question["sql"]: question for question in questions if question["db"] == db}
    return random.Random(1).sample(list(by_query.values()), QUESTIONS_EACH)


def through_iquery(db, base_url, model, folder):
    file = folder / "questions.jsonl"
    file.write_text("\n".join(map(json.dumps, sample(db))))
    path = DATA / "spider" / "databases" / f"{db}.sqlite"
    return evaluate(file, db=path, model=model, base_url=base_url, output=folder, model_timeout=SECONDS).outcomes


def bare_prompt(db, base_url, model, folder):
    """The tables' definitions and the question in one request, judged as `iquery eval` judges. Returns the verdicts."""
    chat = ChatOpenAI(model=model, base_url=base_url, api_key="none", timeout=SECONDS, use_responses_api=False)
    path = DATA / "spider" / "databases" / f"{db}.sqlite"
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
        schema = "\n".join(sql for (sql,) in connection.execute("SELECT sql FROM sqlite_master WHERE type = 'table'"))
        verdicts = []
        for question in sample(db):
            if not (kept := folder / f"bare-{question['id']}.txt").exists():
                asked = f"{schema}\n\nReply with one SQLite query that answers this: {question['question']}"
                kept.write_text(str(chat.invoke(asked).text))
            query = first_query(Reply(reply := kept.read_text())) or reply
            gold = connection.execute(question["sql"]).fetchall()
            try:
                rows = connection.execute(query).fetchall()
            except sqlite3.Error:
                rows = None
            verdicts.append(rows is not None and same_result(gold, rows, is_ordered(question["sql"], "sqlite")))
        return verdicts


def main(base_url, model, output):
    def on_each_database(measure):
        def run(db):
            (folder := Path(output, db)).mkdir(parents=True, exist_ok=True)
            return measure(db, base_url, model, folder)

        # Each database keeps one of the server's slots, which caches its schema.
        with ThreadPoolExecutor(len(DATABASES)) as pool:
            return [outcome for outcomes in pool.map(run, DATABASES) for outcome in outcomes]

    scores, bare = on_each_database(through_iquery), on_each_database(bare_prompt)
    wrong = [score for score in scores if score.verdict == "wrong"]
    print(f"{model}, {len(scores)} questions")
    print(f"one bare prompt: {sum(bare)} right")
    print(f"iQuery: {sum(score.verdict == 'correct' for score in scores)} right, {len(wrong)} wrong")
    print(f"  wrong with no warning: {sum(not score.warnings for score in wrong)}")
    print(f"  clean answers that rest on no step: {sum(not score.warnings and not score.sql for score in wrong)}")
    print(f"  model calls: {sum(score.usage.model_calls for score in scores)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
