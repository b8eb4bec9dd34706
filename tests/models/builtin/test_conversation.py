"""The analyst inside the real graph."""

import json
import re
from contextlib import closing
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from iquery import IQueryAgent
from iquery.app.evaluation import evaluate
from iquery.data.saved import SavedQueries
from iquery.models.builtin import BuiltinAnalyst
from iquery.records import Step
from support.catalogs import sqlite_file
from support.needs import shared


@pytest.fixture
def agent_for():
    agents = []

    def make(*args, **options):
        agents.append(IQueryAgent(*args, **options))
        return agents[-1]

    yield make
    for agent in agents:
        agent.close()


@pytest.fixture
def librarian(on_sqlite, agent_for):
    return lambda **options: agent_for(db=on_sqlite[0], dictionary=on_sqlite[1], **options)


def answer_of(turn):
    """Every answer must pass the checks, the figure check among them."""
    assert (turn.status, turn.warnings) == ("answered", []), turn.answer
    return turn.answer


def test_a_plain_question_is_one_query_then_a_sentence_a_table_and_the_reading(librarian):
    turn = librarian().ask("How many crime books are there?")
    assert ([step.tool for step in turn.steps], turn.usage.model_calls, turn.model) == (["sql_inter"], 2, "builtin")
    assert answer_of(turn).split("\n\n") == [
        "The number of books that match is **3**.",
        "| count |\n| --- |\n| 3 |",
        "*Read as:* the number of rows in `book`, where `genre` is `Crime`.",
    ]


def test_the_answer_is_in_the_language_of_the_question(librarian):
    assert answer_of(librarian().ask("犯罪图书有多少？")).startswith("符合条件的图书数量为 **3**。")


def test_a_chosen_language_beats_the_questions(librarian):
    agent = librarian(language="zh")
    assert agent.ask("pages by genre").pending.options[0] == "pages 的平均值，按 genre 分组"
    assert "问题理解为" in answer_of(agent.resume(None, "reply", "1"))


def test_a_ranking_names_the_winner_and_tells_of_a_tie(librarian):
    assert "**Ada Quill** comes first: the number of books is 3." in answer_of(
        librarian().ask("Which author has the most books?")
    )
    assert "a tie of 2" in answer_of(librarian().ask("Which genre is least common?"))


@pytest.mark.parametrize(
    ("question", "is_left_out"),
    [
        ("How many books does each author have?", True),  # Di Moss has none.
        ("number of books by country", True),
        ("number of books with more than 250 pages by genre", True),
        ("number of books by genre", False),
        ("number of loans by year", False),
        ("Which author has the most books?", False),
    ],
)
def test_an_answer_says_when_it_lacks_the_groups_that_have_no_rows(librarian, question, is_left_out):
    assert ("no matching rows are left out" in answer_of(librarian().ask(question))) == is_left_out


def test_cell_text_cannot_become_markup(librarian):
    assert r"| Moss \| \<b\>Stone\</b\> |" in answer_of(librarian().ask("List the books"))


def test_a_long_result_is_cut_and_says_so(agent_for):
    answer = agent_for().ask("List the customers with tenure above 10").answer
    assert "cut after 1,000 rows" in answer and "Only the first rows" in answer
    assert len(answer.splitlines()) < 30


@pytest.mark.parametrize(
    ("question", "word"), [("How many readers in Narnia?", "Narnia"), ("有多少逾期的借阅", "逾期")]
)
def test_a_refusal_names_the_word_and_offers_questions_that_work(librarian, question, word):
    agent = librarian()
    turn = agent.ask(question)
    assert (turn.status, turn.steps) == ("declined", [])
    assert f"`{word}`" in turn.answer and "OPENAI_API_KEY" in turn.answer
    offered = re.findall(r"^- (.+)", turn.answer, re.MULTILINE)
    assert len(offered) >= 3 and all(answer_of(agent.ask(example)) for example in offered)


@pytest.mark.parametrize(
    ("question", "nearest"),
    [
        ("How many crime books are in Narnia?", "How many crime books?"),
        ("Count the authors by contry", "Count the authors by country"),
        ("standard deviation of pages by genre", "What is the average pages by genre?"),
        ("有多少逾期的借阅", "有多少借阅"),
    ],
)
def test_a_refusal_offers_the_nearest_question_first(librarian, question, nearest):
    assert re.findall(r"^- (.+)", librarian().ask(question).answer, re.MULTILINE)[0] == nearest


def test_a_misspelling_is_suggested_and_never_assumed(librarian):
    turn = librarian().ask("Count the authors by contry")
    assert turn.status == "declined" and "Did you mean `country`?" in turn.answer


@pytest.mark.parametrize(("reply", "crime"), [("1", 300), ("2", 900), ("sum", 900), ("highest pages by genre", 400)])
def test_a_clarification_is_settled_by_another_agent_and_holds_for_follow_ups(librarian, reply, crime):
    turn = librarian().ask("pages by genre", thread_id="t")
    assert (turn.pending.kind, len(turn.pending.options), turn.steps) == ("clarification", 2, [])
    assert librarian().resume("t", "reply", reply).steps[0].rows[0] == ["Crime", crime]
    assert librarian().ask("only crime", thread_id="t").steps[0].rows == [["Crime", crime]]


@pytest.mark.parametrize(("reply", "status"), [("1", "answered"), ("yes", "answered"), ("2", "declined")])
def test_a_loose_reading_is_confirmed_first(agent_for, reply, status):
    script = (
        "CREATE TABLE old_cargo_ship (gross_tonnage INT); INSERT INTO old_cargo_ship VALUES (5); CREATE TABLE x (y)"
    )
    agent = agent_for(db=sqlite_file(script))
    turn = agent.ask("average tonnage of cargo")
    assert turn.status == "waiting" and "gross_tonnage" in turn.pending.options[0]
    assert agent.resume(turn.thread_id, "reply", reply).status == status


def test_follow_ups_build_on_each_other_and_pass_over_one_that_was_declined(librarian):
    agent = librarian()
    agent.ask("average pages of crime books")
    assert agent.ask("and for opera?").status == "declined"
    assert agent.ask("Will it rain?").status == "declined"
    assert agent.ask("and for poetry?").steps[0].rows == [[100]]
    assert agent.ask("what about price?").steps[0].rows == [[9.5]]


def test_an_edited_query_is_shown_as_it_ran_and_is_not_built_on(librarian):
    agent = librarian(confirm=True)
    thread = agent.ask("How many crime books?").thread_id
    answer = answer_of(agent.resume(thread, "edit", "SELECT COUNT(*) AS n FROM reader"))
    assert "as you edited it" in answer and "| 4 |" in answer and "Crime" not in answer
    assert agent.ask("and for poetry?").status == "declined"


def test_feedback_changes_the_query(librarian):
    agent = librarian(confirm=True)
    thread = agent.ask("How many books?").thread_id
    agent.resume(thread, "revise", "Leave out books that are poetry")
    assert agent.resume(thread, "approve").steps[-1].rows == [[4]]


@pytest.mark.parametrize("expert", [False, True])
def test_a_failed_step_is_not_repeated(librarian, expert):
    agent = librarian(confirm=True, expert=expert)
    turn = agent.resume(agent.ask("How many books?").thread_id, "edit", "SELECT nothing_here FROM book")
    assert (turn.status, len(turn.steps)) == ("declined", 1) and "nothing_here" in turn.answer


def test_a_saved_query_is_presented_as_such(librarian):
    agent = librarian()
    SavedQueries(agent.dataset(), agent.settings).add("How is the shelf?", "SELECT MAX(pages) AS thickest FROM book")
    answer = answer_of(agent.ask("How is the shelf?"))
    assert "saved" in answer and "| 400 |" in answer


def test_after_another_model_failed_it_writes_its_own_query(dataset):
    failed = Step("sql_inter", {"sql_query": "SELECT oops"}, "error", "No such column.")
    messages = [
        HumanMessage("How many books?"),
        AIMessage("", tool_calls=[{"name": failed.tool, "args": failed.args, "id": "other"}]),
        ToolMessage(failed.output, tool_call_id="other", artifact=failed.to_dict()),
    ]
    reply = BuiltinAnalyst(dataset=dataset).bind_tools([{"function": {"name": "sql_inter"}}]).invoke(messages)
    assert reply.tool_calls[0]["args"] == {"sql_query": "SELECT COUNT(*) AS count FROM book"}


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What is this database about?", "Typed in at the desk."),
        ("Where does the data in the book table come from?", "Copied from the publishers' lists."),
        ("读者表的数据来源是什么？", "From the sign-up form."),
        ("Are there missing values?", "| reader | email | 2 |"),
        ("图书表有没有缺失值？", "| book | price | 1 |"),
        ("Are there duplicate rows?", "There are no duplicates."),
        ("Are there duplicate last names?", "| reader | last_name | 4 | 1 |"),
        ("Do author and reader have the same number of rows?", "the same number of rows: **4**"),
        ("Do all tables have the same row count?", "The row counts differ."),
        ("Do book and loan have the same book ids?", "| book | loan | 2 |"),
    ],
)
def test_questions_about_the_data(on_each_engine, agent_for, question, expected):
    assert expected in answer_of(agent_for(db=on_each_engine[0], dictionary=on_each_engine[1]).ask(question))


def test_charts(librarian):
    agent = librarian()
    agent.ask("各体裁的图书数量")
    for question, drawn, told in [
        ("画个图", "按genre的行数", "Crime"),
        ("as a pie chart", "Rows by genre", "Crime"),
        ("Chart the number of loans over time", "Rows by month", "2020-01"),
        ("Show the distribution of price", "Distribution of price", "averages 12"),
        ("Is price correlated with pages?", "pages against price", "**0.971**"),
    ]:
        turn = agent.ask(question)
        assert told in answer_of(turn) and drawn in turn.steps[-1].output
        assert Path(turn.steps[-1].files[0]).read_bytes().startswith(b"\x89PNG")


def test_a_study_is_planned_and_ranks_what_goes_with_the_target(on_each_engine, agent_for):
    agent = agent_for(db=on_each_engine[0], dictionary=on_each_engine[1], expert=True)
    turn = agent.ask("What drives price?")
    assert (turn.pending.kind, turn.steps) == ("plan", [])
    steps = [line.partition(". ")[2] for line in turn.pending.content.splitlines() if "Chart" not in line]
    steps += ["How many doorstops?", "Ring the printer"]
    edited = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    answer = answer_of(agent.resume(turn.thread_id, "edit", edited))
    assert (
        answer.startswith("`genre` has the strongest association")
        and "16.25 for `Crime`, against 6 for `Travel`" in answer
    )
    assert "show no cause" in answer and "match is **2**" in answer and "not run: `Ring the printer`" in answer


def test_the_demo_database(agent_for):
    agent = agent_for(expert=True)
    seniors = agent.sql("SELECT COUNT(*) FROM user_demographics WHERE SeniorCitizen = 1 AND gender = 'Male'").rows
    assert agent.ask("How many senior men are there?").steps[0].rows == seniors
    chart = agent.ask("Chart the churn rate by contract")
    assert "highest for **Month-to-month**" in answer_of(chart) and chart.steps[-1].files
    for request, finding in (
        ("影响客户流失的因素有哪些？", "`Contract` 的关联最强"),
        ("Profile this table", "| tenure | 0 |"),
    ):
        turn = agent.resume(agent.ask(request).thread_id, "approve")
        assert finding in answer_of(turn) and any(step.files for step in turn.steps)
        assert [step.plan_step for step in turn.steps] == sorted(step.plan_step for step in turn.steps)


def test_a_file_beside_a_database_is_asked_by_its_source(on_sqlite, agent_for, tmp_path):
    (tmp_path / "shelves.csv").write_text("floor,width\n1,80\n2,120\n")
    agent = agent_for(db=[on_sqlite[0], tmp_path / "shelves.csv"])
    assert [agent.ask(q).steps[0].rows for q in ("average width of shelves", "How many books?")] == [[[100]], [[5]]]


def test_the_real_telco_file_with_no_dictionary():
    with closing(IQueryAgent(db=shared("telco/Telco-Customer-Churn.csv"))) as agent:
        assert "**1,695**" in answer_of(agent.ask("How many customers have a Two year contract?"))
        assert "**574**" in answer_of(agent.ask("How many senior men are there?"))
        assert "**2,283.30**" in answer_of(agent.ask("What is the average TotalCharges?"))
        assert agent.ask("How many customers are in Texas?").status == "declined"


def test_it_answers_no_unanswerable_question():
    file = shared("defog/unanswerable.jsonl")
    summary = evaluate(file, model="builtin").summary
    assert summary.unanswerable_declined == len([json.loads(line) for line in file.read_text().splitlines()])
