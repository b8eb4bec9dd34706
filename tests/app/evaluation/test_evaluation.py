import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from iquery import IQueryAgent
from iquery.app.evaluation import evaluate
from iquery.errors import ModelError, SetupError, UsageError
from support.cli import iquery
from support.endpoint import Failure, call, say, sql

COUNT = "SELECT COUNT(*) FROM pets"
NAMES = "SELECT name FROM pets ORDER BY age"


def question(id, gold=COUNT, **more):
    return {"id": id, "db": "zoo", "question": f"Question {id}?", "sql": gold, **more}


def answering(query):
    return sql(query), say("Here it is.")


@pytest.fixture
def write(tmp_path):
    (tmp_path / "databases").mkdir()
    with closing(sqlite3.connect(tmp_path / "databases" / "zoo.sqlite")) as connection:
        connection.executescript(
            "CREATE TABLE pets (name TEXT, age INTEGER); INSERT INTO pets VALUES ('Rex', 9), ('Tom', 2), ('Kit', 4)"
        )

    def written(*questions):
        path = tmp_path / "questions.jsonl"
        path.write_text("".join(json.dumps(each) + "\n" for each in questions))
        return path

    return written


def verdicts(report):
    return {outcome.id: outcome.verdict for outcome in report.outcomes}


def test_each_kind_of_outcome_is_counted_and_each_miss_is_written(write, endpoint):
    file = write(
        question("right", evidence="Pets are animals."),
        question("other form", NAMES, sql_alternatives=["SELECT age FROM pets"]),
        question("order", NAMES),
        question("declined"),
        question("asked"),
        question("no query"),
        question("unanswerable", None),
        question("made up", None),
        question("bad gold", "SELECT colour FROM pets"),
        question("absent", db="farm"),
    )
    endpoint.script(
        *answering("SELECT 'pets', COUNT(name) FROM pets"),
        *answering("SELECT age FROM pets ORDER BY name"),
        *answering(NAMES + " DESC"),
        call("decline", reason="No such data."),
        call("ask_user", question="Which pets?", options=["Cats", "Dogs"]),
        say("A few."),
        call("decline", reason="No such data."),
        *answering(COUNT),
    )
    seen = []
    report = evaluate(file, on_progress=lambda outcome, done, total: seen.append((done, total)))
    assert list(verdicts(report).values()) == [
        *("correct", "correct", "wrong", "declined", "asked", "wrong"),
        *("correct", "wrong", "gold_failed", "no_database"),
    ]
    summary = json.loads(json.dumps(report.to_dict()))
    assert (summary["accuracy"], summary["accuracy_when_answered"]) == (2 / 6, 2 / 4)
    assert (summary["unanswerable"], summary["unanswerable_declined"]) == (2, 1)
    assert summary["model_calls"] == len(endpoint.requests) == 12
    assert summary["input_tokens"] > 0 < summary["seconds"]
    assert summary["by_database"]["farm"]["no_database"] == 1
    assert seen == [(done, 10) for done in range(1, 11)]
    assert "Pets are animals." in endpoint.text(0)
    misses = report.misses_file.read_text()
    assert f"{NAMES}\n" in misses
    assert f"{NAMES} DESC\n" in misses
    assert "another order" in misses
    assert "Question right" not in misses


def test_a_result_past_the_row_cap_is_compared_whole(write, endpoint):
    endpoint.script(*answering(NAMES), *answering("SELECT IIF(age = 9, 'x', name) FROM pets ORDER BY age"))
    report = evaluate(write(question("same", NAMES), question("last differs", NAMES)), max_rows=2)
    assert verdicts(report) == {"same": "correct", "last differs": "wrong"}


def test_a_stopped_run_resumes_and_asks_again_only_what_failed_or_changed(write, endpoint):
    questions = [question(id) for id in "abcde"]
    endpoint.script(*answering(COUNT))
    endpoint.otherwise = Failure(500)
    with pytest.raises(ModelError, match="resumes"):
        evaluate(write(*questions), output="out", model_retries=0)
    with Path("out/results.jsonl").open("a") as results:
        results.write('{"id": "cut sho')
    endpoint.script(*answering(COUNT) * 4)
    report = evaluate(write(*questions), output="out")
    assert (report.resumed, report.summary.correct) == (1, 5)

    endpoint.script(*answering(COUNT))
    report = evaluate(write(question("a", NAMES), *questions[1:]), output="out")
    assert (report.resumed, report.summary.correct) == (4, 4)

    endpoint.script(*answering(COUNT) * 2)
    first = evaluate(write(question("absent", db="farm"), *questions), output="out", limit=1, fresh=True)
    assert (verdicts(first), first.resumed) == ({"a": "correct"}, 0)
    assert evaluate(write(*questions), output="out", limit=1, model="another").resumed == 0


def test_it_neither_uses_nor_adds_to_what_the_user_has(write, endpoint, tmp_path, monkeypatch, postgres):
    monkeypatch.setenv("IQUERY_SAVED_QUERIES", str(tmp_path / "team.sql"))
    monkeypatch.setenv("IQUERY_THREADS", postgres.url)
    saved = f"-- question: Question a?\n{COUNT} AS saved_one;\n"
    (tmp_path / "team.sql").write_text(saved)
    endpoint.script(*answering(NAMES))
    assert verdicts(evaluate(write(question("a")))) == {"a": "wrong"}
    assert "saved_one" not in endpoint.text()
    assert (tmp_path / "team.sql").read_text() == saved
    assert postgres.run("SELECT COUNT(*) FROM pg_tables WHERE schemaname = 'public'") == [(0,)]
    with IQueryAgent(threads="") as agent:
        assert agent.threads() == []


def test_a_dictionary_beside_the_questions_is_used_and_not_the_environments(write, endpoint, tmp_path, monkeypatch):
    (tmp_path / "own.md").write_text("About another database.")
    monkeypatch.setenv("IQUERY_DICTIONARY", str(tmp_path / "own.md"))
    endpoint.script(*answering(COUNT) * 2)
    evaluate(write(question("a")))
    assert "another database" not in endpoint.text()
    (tmp_path / "dictionaries").mkdir()
    (tmp_path / "dictionaries" / "zoo.md").write_text("Ages are in dog years.")
    assert evaluate(write(question("a"))).resumed == 0
    assert "dog years" in endpoint.text()


@pytest.mark.parametrize("server", ["mariadb", "postgres"])
def test_gold_of_another_dialect_runs_on_a_server(write, endpoint, request, server):
    scratch = request.getfixturevalue(server)
    scratch.run("CREATE TABLE pets (age INTEGER)", "INSERT INTO pets VALUES (9), (2)")
    endpoint.script(*answering("SELECT COUNT(*) FROM pets WHERE age > 5"))
    file = write(question("a", "SELECT SUM(IIF(age > 5, 1, 0)) FROM pets", dialect="sqlite"))
    assert verdicts(evaluate(file, db=scratch.url)) == {"a": "correct"}


def test_the_builtin_analyst_needs_no_endpoint(write):
    report = evaluate(write({"db": "zoo", "question": "How many pets are there?", "sql": COUNT, "evidence": "Zzz."}))
    assert (report.model, verdicts(report)) == ("builtin", {"line-1": "correct"})


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("", "no questions"),
        ("question,sql", "Line 1 .* not JSON"),
        ('{"sql": "SELECT 1"}', '"question"'),
        ('{"question": "Why?"}', '"sql"'),
        ('{"question": "Why?", "sql": 1}', "must be text"),
        ('{"question": "Why?", "sql": null, "db": "../zoo"}', "not a path"),
        ('{"id": 1, "question": "Why?", "sql": null}\n' * 2, "Line 2 .* repeats"),
    ],
)
def test_a_bad_file_is_refused_before_any_question(tmp_path, line, says):
    (tmp_path / "bad.jsonl").write_text(line)
    with pytest.raises(UsageError, match=says):
        evaluate(tmp_path / "bad.jsonl")


def test_a_choice_that_leaves_nothing_to_run_is_refused(write):
    file = write(question("a"), question("b", db="farm"))
    with pytest.raises(UsageError, match="farm, zoo"):
        evaluate(file, only_db=["zo"])
    with pytest.raises(SetupError, match="give --db"):
        evaluate(file, only_db=["farm"])
    with pytest.raises(UsageError, match="output folder"):
        evaluate(file, output=file)


def test_the_command(write, endpoint):
    file = write(question("a"), question("b", NAMES), question("c", db="farm"))
    endpoint.script(*answering(COUNT) * 2)
    first = iquery("eval", file)
    assert first.status == 0
    assert "accuracy 50.0% (1 of 2)" in first.out
    assert "1 with no database" in first.out
    assert first.err.splitlines() == ["1/3 a: correct", "2/3 b: wrong"]
    again = iquery("eval", file, "--json").json
    assert (again["accuracy"], again["resumed"], again["misses"][0]["gold_sql"]) == (0.5, 2, NAMES)
    assert iquery("eval", "absent.jsonl").status == 2


def test_a_careful_run_judges_the_answers_own_query_and_reuses_no_plain_outcome(write, endpoint):
    path, other = write(question(1)), sql("SELECT 99")
    endpoint.script(*answering(COUNT), *answering(COUNT), other, other, say("Here it is."))
    evaluate(path, output="out")
    (outcome,) = evaluate(path, output="out", careful=True).outcomes
    assert (outcome.verdict, outcome.warnings) == ("correct", ["disagreement"])
