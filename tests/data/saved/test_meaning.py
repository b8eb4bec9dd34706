import sqlite3
from contextlib import closing

import pytest

from iquery.data.dataset import open_dataset
from iquery.data.saved import Circumstances, SavedQueries
from iquery.data.saved.meaning import EarlierTurn
from iquery.errors import UsageError
from support.threads import query_step

SALES = """
CREATE TABLE sales (id INT, city TEXT, amount REAL, paid INT, sold DATE, week INTEGER, batch INTEGER, at INTEGER);
INSERT INTO sales VALUES (1, 'Paris', 5, 1, '2024-05-02', 18, 56, 0), (2, 'Lyon', 90, 0, '2024-05-09', 19, 57, 0);
"""
COUNT = "SELECT COUNT(*) FROM sales"
IN_PARIS = f"{COUNT} WHERE city = 'Paris'"
TERMS = "# Terms\n\n- A big sale is one with `amount > {}`.\n- A cheap sale is one with `amount < {}`.\n"


@pytest.fixture
def opened(tmp_path, settings):
    with closing(sqlite3.connect(tmp_path / "sales.db")) as connection:
        connection.executescript(SALES)
    datasets = []

    def saved_queries(dictionary=None):
        (tmp_path / "terms.md").write_text(dictionary or "")
        datasets.append(open_dataset(tmp_path / "sales.db", [tmp_path / "terms.md"] if dictionary else [], settings))
        datasets[-1].primary.profile("sales")
        return SavedQueries(datasets[-1], settings)

    yield saved_queries
    for dataset in datasets:
        dataset.close()


def after(question, *queries):
    return Circumstances([EarlierTurn("\n".join([question, *queries]), queries)])


@pytest.mark.parametrize(
    ("question", "condition", "runs"),
    [
        ("Sales in the latest month?", "sold >= '2024-05-01'", False),
        ("近7天的销量", "sold BETWEEN '2024-05-03' AND '2024-05-09'", False),
        ("Ventes du mois dernier", "sold LIKE '2024-04%'", False),
        ("Sales since Monday", "at > 1714953600", False),
        ("Sales in the month just gone", "strftime('%m', sold) = '04'", False),
        ("Sales of the newest week", "week = 19", False),
        ("Sales from 2024 until now", "sold >= '2024-01-01' AND sold <= '2024-05-09'", False),
        ("Sales in the latest month of 2024", "sold >= '2024-12-01' AND sold < '2025-01-01'", False),
        ("Sales the year before", "strftime('%Y', sold) = '2023'", False),
        ("Sales in 2024", "sold >= '2024-01-01' AND sold < '2025-01-01'", True),
        ("Sales in March 2024", "sold BETWEEN '2024-03-01' AND '2024-03-31 23:59:59'", True),
        ("Sales in Q2 2024", "sold >= '2024-04-01' AND sold < '2024-07-01'", True),
        ("2024年5月的销量", "strftime('%Y-%m', sold) = '2024-05'", True),
        ("Sales on 9 May 2024", "sold = '2024-05-09'", True),
        ("Sales in March", "strftime('%m', sold) = '03'", True),
        ("Sales in week 19", "week = 19", True),
        ("Sales in the last 7 days", "sold >= date('now', '-7 day')", True),
        ("Overdue sales", "julianday('now') - julianday(sold) > 30", True),
        ("Sales on the latest day", "sold = (SELECT MAX(sold) FROM sales)", True),
        ("Sales in the golden cohort", "amount >= 70", True),
    ],
)
def test_a_query_runs_again_only_if_its_question_gives_its_dates(opened, question, condition, runs):
    saved = opened()
    saved.add(question, f"{COUNT} WHERE {condition}")
    found = saved.lookup(question)
    assert (bool(found.exact), bool(found.notices), bool(found.similar)) == (runs, not runs, not runs)


@pytest.mark.parametrize(
    ("before", "question", "sql", "runs"),
    [
        (
            after("Sales in Paris?", IN_PARIS),
            "What is the total amount?",
            IN_PARIS.replace("COUNT(*)", "SUM(amount)"),
            False,
        ),
        (
            after("Paid sales?", f"{COUNT} WHERE paid = 1"),
            "How many sales in Lyon?",
            f"{COUNT} WHERE paid = 1 AND city = 'Lyon'",
            False,
        ),
        (after("只看巴黎", IN_PARIS), "一共有多少", IN_PARIS, False),
        (after("From now on, only the capital."), "How many sales?", IN_PARIS, False),
        (after("How many sales?", COUNT), "By city", "SELECT city, COUNT(*) FROM sales GROUP BY city", False),
        (after("Sales in Paris?", IN_PARIS), "Lyon?", f"{COUNT} WHERE city = 'Lyon'", False),
        (after("Sales in Paris?", IN_PARIS), "How many sales in Lyon?", f"{COUNT} WHERE city = 'Lyon'", True),
        (after("Sales in Paris?", IN_PARIS), "What is the total amount?", "SELECT SUM(amount) FROM sales", True),
        (after("How many sales?", COUNT), "Sales in the capital?", IN_PARIS, True),
        (
            Circumstances(steps=[query_step("SELECT city FROM sales ORDER BY amount", ["city"], [["Paris"]])]),
            "Sales in the worst city?",
            IN_PARIS,
            False,
        ),
        (
            Circumstances(steps=[query_step("SELECT DISTINCT city FROM sales", ["city"], [["Paris"]])]),
            "Sales in the capital?",
            IN_PARIS,
            True,
        ),
        (Circumstances(), "Sales in the newest batch?", f"{COUNT} WHERE batch = 57", False),
        (Circumstances(documents="Count only the capital."), "How many sales?", IN_PARIS, False),
    ],
)
def test_a_query_that_took_something_from_its_thread_does_not_run_in_another(opened, before, question, sql, runs):
    opened().add(question, sql, asked=before)
    assert bool(opened().lookup(question).exact) == runs


@pytest.mark.parametrize(
    ("before", "runs"),
    [
        (after("Total amount?", "SELECT SUM(amount) FROM sales"), True),
        (after("Amount in Paris?", "SELECT SUM(amount) FROM sales s WHERE s.city = 'Paris'"), True),
        (after("Paid sales?", f"{COUNT} WHERE paid"), False),
        (after("The five largest?", "SELECT id FROM sales ORDER BY amount DESC LIMIT 5"), False),
        (after("From now on, leave out unpaid sales."), False),
    ],
)
def test_a_conversation_that_may_narrow_the_question_makes_its_query_an_example(opened, before, runs):
    saved = opened()
    entry = saved.add("How many sales in Paris?", IN_PARIS)
    found = saved.lookup(entry.question, before)
    assert (found.exact, found.similar) == ((entry, []) if runs else (None, [entry]))


def test_a_query_that_leaned_does_not_replace_one_that_stands_alone(opened):
    saved = opened()
    entry = saved.add("How many sales?", COUNT)
    with pytest.raises(UsageError, match="earlier turn"):
        saved.add("How many sales?", IN_PARIS, asked=after("Paris?", IN_PARIS))
    assert saved.all() == [entry]


@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize(
    ("later", "runs"),
    [
        (TERMS.format(50, 10), True),
        (TERMS.format(50, 20) + "\nThe office is closed on Sundays.\n", True),
        (TERMS.format(80, 10), False),
        (TERMS.format("50 AND paid = 1", 10), False),
        ("# Terms\n\n- A big sale is one of the ten largest.\n", False),
    ],
)
def test_a_query_is_set_aside_when_its_term_changes(opened, later, runs, by_hand):
    saved = opened(TERMS.format(50, 10))
    entry = saved.add("How many big sales?", f"{COUNT} WHERE amount > 50")
    if by_hand:
        saved.path.write_text(f"-- question: {entry.question}\n{entry.sql};\n")
    found = opened(later).lookup(entry.question)
    assert (bool(found.exact), found.similar, len(found.notices)) == (runs, [], 0 if runs else 1)


def test_prose_about_the_question_counts_as_its_definition(opened):
    opened("## Takings\n\nAll amounts together.\n").add("What are the takings?", "SELECT SUM(amount) FROM sales")
    assert opened("## Takings\n\nAll amounts together.\n").lookup("What are the takings?").exact
    assert not opened("## Takings\n\nPaid amounts together.\n").lookup("What are the takings?").exact
