"""A small model is asked for the question's query alone."""

import sqlite3
from contextlib import closing

import pytest

from support.checking import write_file
from support.endpoint import Failure, call, python, say, sql
from support.shop import BROKEN, COUNT, PARIS, counted

GUESS = sql("SELECT 'a guess'")
MISSPELT = PARIS.replace("Paris", "paris")
MISSING = PARIS.replace("Paris", "Berlin")


def query(code):
    return say(f"```sql\n{code}\n```\nOr else:\n```sql\nSELECT 'another'\n```")


def codes(turn):
    return [step.code for step in turn.steps]


@pytest.fixture
def agent(endpoint, new_agent):
    return new_agent(model="llama3.2:3b")


@pytest.mark.parametrize(
    ("options", "is_small"),
    [
        *(({"model": name}, True) for name in ("qwen2.5:1.5b", "Llama-3.2-3B_Q4", "smollm2")),
        *(
            ({"model": name}, False)
            for name in ("qwen3:14b", "qwen3-30b-a3b", "coder-6.3b", "model-4bit", "gpt-4o-3b91")
        ),
        ({"model": "local", "small_model": True}, True),
        ({"model": "qwen3:4b", "small_model": False}, False),
    ],
)
def test_the_name_or_the_setting_says_which_models_are_small(endpoint, new_agent, options, is_small):
    endpoint.script(sql(COUNT), *[query(PARIS)] * is_small, say("Done."))
    assert codes(new_agent(**options).ask("How many orders?")) == [PARIS if is_small else COUNT]


@pytest.mark.parametrize(
    "draft",
    [
        GUESS,
        say("```sql\nSELECT 'a guess'\n```"),
        say("<tool_call>a guess"),
        say("Let me run a guess of a query."),
        say("At a guess, there are 5,120 orders."),
        say("None, at a guess."),
    ],
)
def test_the_query_comes_from_a_request_of_its_own(endpoint, agent, draft):
    endpoint.script(draft, query(COUNT), say("There are 37 orders."))
    turn = agent.ask("How many orders?")
    assert (codes(turn), turn.answer, turn.warnings) == ([COUNT], "There are 37 orders.", [])
    assert ["tools" in request for request in endpoint.requests] == [True, False, True]
    assert "CREATE TABLE orders" in endpoint.text(1) and "How many orders?" in endpoint.text(1)
    assert "a guess" not in endpoint.text(1) + endpoint.text(2)


@pytest.mark.parametrize(
    ("question", "replies"),
    [
        ("Thanks!", [say("You're welcome.")]),
        ("Delete all orders", [say("Sorry, I can only read.")]),
        ("Draw them", [say('<tool_call>{"name": "fig_inter", "argu'), call("decline", reason="I cannot.")]),
        ("Write the query, don't run it", [query(COUNT)]),
        ("What is the weather?", [call("decline", reason="No such data.")]),
        ("Print something", [python("print('something')"), sql(COUNT), say("Done.")]),
    ],
)
def test_other_replies_stand(endpoint, agent, question, replies):
    endpoint.script(*replies)
    assert agent.ask(question).status in ("answered", "declined")
    assert ["tools" in request for request in endpoint.requests] == [True] * len(replies)


@pytest.mark.parametrize(("first", "told"), [(BROKEN, "no such column: nope"), (MISSPELT, "Paris")])
def test_an_error_or_a_warning_is_corrected_alone_too(endpoint, agent, first, told):
    endpoint.script(GUESS, query(first), query(PARIS), say("There are 23."))
    turn = agent.ask("How many orders from paris?")
    assert (codes(turn), turn.answer, turn.warnings) == ([first, PARIS], "There are 23.", [])
    *_, written, fault = endpoint.requests[2]["messages"]
    assert first in written["content"] and told in fault["content"] and "tools" not in endpoint.requests[2]


@pytest.mark.parametrize("second", [MISSING, MISSING.replace("Berlin", "BERLIN")])
def test_a_warning_gets_one_correction_and_then_stands(endpoint, agent, second):
    endpoint.script(GUESS, query(MISSING), query(second), say("There are none."))
    turn = agent.ask("How many orders from Berlin?")
    assert codes(turn) == list(dict.fromkeys([MISSING, second]))
    assert turn.answer == "There are none." and "unknown_value" in [warning.kind for warning in turn.warnings]


def test_a_warning_of_another_kind_gets_its_own(endpoint, agent):
    null = f"{PARIS} AND city <> NULL"
    endpoint.script(GUESS, query(MISSPELT), query(null), query(PARIS), say("23."))
    assert codes(agent.ask("How many orders from paris?")) == [MISSPELT, null, PARIS]
    assert "tools" not in endpoint.requests[3]


@pytest.mark.parametrize("written", ["paris", " Paris "])
def test_a_value_that_is_stored_in_another_case_or_padding_is_respelt_for_it(endpoint, agent, written):
    first = PARIS.replace("Paris", written)
    endpoint.script(GUESS, query(first), query(first), say("23."))
    assert codes(agent.ask("How many orders from paris?")) == [first, PARIS]


@pytest.mark.parametrize(
    "other", ["city = 'Paris'", "city IN ('Berlin', '北京')", "city LIKE '%Paris%'", 'city = "Paris"']
)
def test_a_missing_value_is_not_swapped_for_one_that_is_there(endpoint, agent, other):
    endpoint.script(GUESS, query(MISSING), query(f"{COUNT} WHERE {other}"), say("There are none."))
    turn = agent.ask("How many orders from Berlin?")
    assert (codes(turn), turn.warnings[0].kind) == ([MISSING], "unknown_value")


@pytest.mark.parametrize(("question", "written"), [("from Pariss?", "Pariss"), ("来自Paris的有多少？", "巴黎")])
def test_a_value_may_be_respelt_or_taken_from_the_question(endpoint, agent, question, written):
    endpoint.script(GUESS, query(PARIS.replace("Paris", written)), query(PARIS), say("23."))
    assert agent.ask(question).steps[-1].rows == [[23]]


@pytest.mark.parametrize("second", [MISSPELT.replace("city", "LOWER(city)"), f"{PARIS} AND city <> 'elsewhere'"])
def test_a_sound_correction_is_left_as_it_is(endpoint, agent, second):
    endpoint.script(GUESS, query(MISSPELT), query(second), say("23."))
    assert codes(agent.ask("How many orders from the capital?")) == [MISSPELT, second]


def test_an_enum_does_not_give_its_values_away(endpoint, new_agent, tmp_path):
    path = write_file(tmp_path / "ward.duckdb", ["CREATE TABLE orders (diagnosis ENUM('asthma', 'gout'))"])
    endpoint.script(GUESS, query(COUNT), say("None."))
    new_agent(db=path, small_model=True, sample_values=False).ask("How many orders?")
    assert "diagnosis ENUM" in endpoint.text(1) and "asthma" not in endpoint.text(1)


def test_a_correction_that_fails_leaves_the_result_with_its_warning(endpoint, agent):
    endpoint.script(GUESS, query(MISSPELT), query(BROKEN), query(BROKEN), say("There are none."))
    turn = agent.ask("How many orders from paris?")
    assert (codes(turn), turn.status, turn.warnings[0].kind) == ([MISSPELT, BROKEN], "answered", "unknown_value")
    assert MISSPELT in endpoint.text() and BROKEN not in endpoint.text()


def test_a_chart_that_failed_is_asked_for_again_and_then_warned_about(endpoint, agent):
    failing = [call("fig_inter", py_code="pd.read_csv('orders.csv').plot()"), sql(COUNT), say("Here is the chart.")]
    endpoint.script(*failing, call("fig_inter", py_code="plt.bar(['all'], [37])"), say("Here it is."))
    turn = agent.ask("Chart the orders")
    assert (len(turn.steps[-1].files), turn.warnings) == (1, [])
    assert "Tables are not files" in turn.steps[0].output and "orders.csv" not in endpoint.text()

    endpoint.script(*failing, say("Here it is."))
    assert "no chart was drawn" in agent.ask("Chart the orders", "stubborn").warnings[0].message


NO_CONNECTION = call("fig_inter", py_code="pd.read_sql('SELECT 1', conn).plot()")


def chart(numbers):
    return say(f"```python\nplt.bar(['these', 'those'], {numbers})\nplt.xticks([0.1, 1.1])\nplt.show()\n```")


def test_a_chart_that_fails_beside_a_result_is_asked_for_alone(endpoint, agent):
    endpoint.script(GUESS, query("SELECT 1.0 / 3, -2"), NO_CONNECTION, chart([0.33, -2]), say("Here it is."))
    turn = agent.ask("Chart the two")
    assert (len(turn.steps[-1].files), turn.warnings) == (1, [])
    assert "tools" not in endpoint.requests[3] and "0.333" in endpoint.text(3) and "read_sql" not in endpoint.text(3)


def test_a_chart_of_earlier_results_is_asked_for_alone_at_its_second_failure(endpoint, agent):
    endpoint.script(GUESS, query(COUNT), say("37."), GUESS, query(PARIS), say("23."))
    agent.ask("How many orders?")
    agent.ask("And from Paris?")
    endpoint.script(NO_CONNECTION, NO_CONNECTION, chart([37, 23]), say("Here it is."))
    assert len(agent.ask("Draw those two").steps[-1].files) == 1
    assert ["tools" in request for request in endpoint.requests[6:]] == [True, True, False, True]


@pytest.mark.parametrize("reply", [chart([37, 41]), chart("np.random.rand(2)"), say("I cannot.")])
def test_a_chart_of_numbers_that_no_result_holds_is_not_drawn(endpoint, agent, reply):
    endpoint.script(GUESS, query(COUNT), NO_CONNECTION, reply, call("decline", reason="I cannot draw it."))
    turn = agent.ask("Chart the orders")
    assert (turn.status, len(turn.steps), turn.usage.model_calls) == ("declined", 2, 5)


def test_a_search_of_the_schema_may_come_first(endpoint, agent):
    search = call("search_schema", query="Paris")
    endpoint.script(search, say("No orders are from there."), query(MISSPELT), query(PARIS), say("23."))
    assert codes(agent.ask("List the orders from Paris"))[1:] == [MISSPELT, PARIS]
    assert len(endpoint.requests[2]["messages"]) == 1


def test_a_query_that_keeps_failing_ends_the_turn(endpoint, agent):
    endpoint.script(GUESS, *(query(f"{BROKEN} LIMIT {number}") for number in range(4)))
    turn = agent.ask("How many orders?")
    assert (turn.status, len(turn.steps), turn.usage.model_calls) == ("failed", 4, 5)


@pytest.mark.parametrize("reply", [say("I cannot."), say("```sql\nSELECT COUNT(*) FROM orders WHERE id", "length")])
def test_with_no_whole_query_the_draft_runs_or_the_tools_are_back(endpoint, agent, reply):
    endpoint.script(sql(PARIS), reply, say("23."), say("Let me count them."), reply, *counted())
    assert codes(agent.ask("How many from Paris?")) == [PARIS]
    assert codes(agent.ask("How many orders?")) == [COUNT]


def test_the_draft_runs_where_the_model_repeats_a_failed_query(endpoint, agent):
    endpoint.script(sql(COUNT), query(BROKEN), query(BROKEN), say("37."))
    assert codes(agent.ask("How many orders?")) == [BROKEN, COUNT]


def test_a_follow_up_sees_the_earlier_query_and_the_clarification(endpoint, agent):
    endpoint.script(GUESS, query(COUNT), say("37."), call("ask_user", question="Which city?"))
    agent.ask("How many orders?")
    agent.ask("And in the capital?")
    endpoint.script(GUESS, query(PARIS), say("23."))
    assert agent.resume(None, "reply", "That of France").answer == "23."
    first, written, asked = (message["content"] for message in endpoint.requests[-2]["messages"])
    assert first.endswith("How many orders?") and COUNT in written
    assert asked.endswith("And in the capital?\nWhich city?\nThat of France")


def test_what_was_said_with_no_query_is_remembered(endpoint, agent):
    endpoint.script(say("Noted."), GUESS, query(COUNT), say("37."))
    agent.ask("From now on, big means above 80.")
    agent.ask("How many big orders?")
    assert "big means above 80" in endpoint.text(-2)


@pytest.mark.parametrize(
    "written",
    [PARIS.replace(" WHERE", "\n\nWHERE"), PARIS.replace("orders", "`orders`"), PARIS.replace("SELECT", "select")],
)
def test_a_query_with_no_fence_is_taken_whole(endpoint, agent, written):
    endpoint.script(GUESS, say(f"Use this:\n{written};\nIt counts them."), say("23."))
    assert agent.ask("How many from Paris?").steps[0].rows == [[23]]


def test_an_answer_that_still_rests_on_no_step_is_not_clean(endpoint, agent):
    endpoint.script(GUESS, query(COUNT), say("37."), say("Let me run a query."), say("I cannot."), say("Lyon."))
    agent.ask("How many orders?")
    assert [warning.kind for warning in agent.ask("Which city has the most?").warnings] == ["not_run"]


def test_the_users_edit_is_not_corrected_as_the_models_own(endpoint, new_agent):
    endpoint.script(GUESS, query(COUNT), say("There are none."))
    agent = new_agent(small_model=True, confirm=True)
    agent.ask("How many orders?")
    assert codes(agent.resume(None, "edit", MISSPELT)) == [MISSPELT]
    assert "The user edited" in endpoint.text()


def test_a_cap_that_was_only_inferred_does_not_stop_the_request(endpoint, agent):
    endpoint.script(Failure(400, "context_length_exceeded"), GUESS, query(COUNT), say("37."))
    assert codes(agent.ask("Look closely. " * 1000 + "How many orders?")) == [COUNT]


def test_the_query_waits_for_approval_and_feedback_is_followed(endpoint, new_agent):
    endpoint.script(GUESS, query(COUNT), sql(PARIS))
    agent = new_agent(small_model=True, confirm=True)
    assert agent.ask("How many orders?").pending.content == COUNT
    assert agent.resume(None, "revise", "Only Paris").pending.content == PARIS


def test_a_failed_request_is_taken_up_where_it_failed(endpoint, agent):
    endpoint.script(GUESS, Failure(401), query(COUNT), say("37."))
    assert agent.ask("How many orders?").status == "failed"
    assert codes(agent.resume()) == [COUNT]


def test_a_larger_model_that_takes_over_gets_its_tools(endpoint, new_agent):
    endpoint.script(GUESS, Failure(401), sql(COUNT))
    agent = new_agent(model="llama3.2:3b", developer=True)
    assert agent.ask("How many orders?").pending.kind == "model_failure"
    assert agent.resume(None, "switch", "llama3.3:70b").pending.content == COUNT


def test_the_definitions_show_categories_and_named_values_and_no_other_cells(endpoint, new_agent, shop):
    with closing(sqlite3.connect(shop)) as connection, connection:
        connection.execute("CREATE TABLE buyers (name TEXT, first_order INTEGER REFERENCES orders)")
        connection.execute("INSERT INTO buyers VALUES ('van dyke', 1), ('okafor', 2)")
    endpoint.script(*[GUESS, query(COUNT), say("37.")] * 2)
    new_agent(small_model=True).ask("How many orders has Van Dyke placed?")
    text = endpoint.text(1)
    assert "'Paris'" in text and "buyers.name has 'van dyke'" in text and "okafor" not in text
    assert text.index("CREATE TABLE orders") < text.index("CREATE TABLE buyers")
    new_agent(small_model=True, sample_values=False).ask("How many orders has Van Dyke placed?", "no values")
    assert "'Paris'" not in endpoint.text(4) and "van dyke" not in endpoint.text(4)


def test_the_definitions_are_sql_with_the_dictionary_and_without_what_is_hidden(endpoint, new_agent, shop, tmp_path):
    with closing(sqlite3.connect(shop)) as connection, connection:
        connection.execute('CREATE TABLE "line item" (of INTEGER REFERENCES orders, note TEXT, margin REAL)')
        connection.execute("""INSERT INTO "line item" VALUES (1, 'a' || char(10) || 'DROP', 0.5)""")
    (dictionary := tmp_path / "dictionary.md").write_text("## orders\nOne row a sale.\n- amount: net of tax")
    endpoint.script(GUESS, query(COUNT), say("37."))
    new_agent(small_model=True, dictionary=dictionary, hide=["margin"]).ask("How many orders?")
    text = endpoint.requests[1]["messages"][0]["content"]
    assert all(part in text for part in ("One row a sale", "net of tax", "'Paris'")) and "margin" not in text
    with closing(sqlite3.connect(":memory:")) as copy:
        copy.executescript(text[: text.rindex(");") + 2])
        assert copy.execute("""SELECT "from", "table" FROM pragma_foreign_key_list('line item')""").fetchall() == [
            ("of", "orders")
        ]
