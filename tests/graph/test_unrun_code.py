"""A reply that shows or announces code in place of running it is no answer."""

import json

import pytest

from support.endpoint import call, calls, say, sql
from support.shop import BROKEN, COUNT, PARIS, counted


def block(code, language="sql"):
    return f"```{language}\n{code}\n```"


@pytest.mark.parametrize(
    "reply",
    [
        say(f"Use this:\n{block(COUNT)}\nOutput: 5,120, led by John Doe."),
        say(f"{block(BROKEN)} would fail, so:\n{block(COUNT, '')}"),
        say(f"The query is:\n\n{COUNT};\n\nIt counts them."),
        say(f"{block(COUNT)}\nThis query first takes every", "length"),
        say(f"Run `{COUNT}` to see."),
        say(f"查询如下：{COUNT}。"),
        say(f"```{COUNT}```"),
        say(f"You can use:\n```sql\n{COUNT}"),
        say(f"{COUNT};\n{block('n: 5120', 'text')}"),
    ],
)
def test_a_query_in_the_text_is_the_call(endpoint, new_agent, reply):
    endpoint.script(reply, say("37."))
    turn = new_agent().ask("How many orders?")
    assert ([step.code for step in turn.steps], turn.answer, turn.usage.model_calls) == ([COUNT], "37.", 2)
    assert "John Doe" not in endpoint.text() and turn.notes[0].kind == "draft"


@pytest.mark.parametrize("after", ["", ";", "\n\nIt counts them.", "\n\n结果如下", f"\n{block('n: 5120', 'text')}\nok"])
@pytest.mark.parametrize(
    "written",
    [
        PARIS.replace(" WHERE", "\n\nWHERE"),
        PARIS.replace(" WHERE", "\n\nWhere"),
        f"WITH counted AS ({PARIS})\n\nSELECT * FROM counted",
        PARIS.replace(" WHERE", " `o` WHERE"),
        PARIS.replace(" WHERE", " -- all of them; then the city\nWHERE"),
        PARIS.replace("WHERE", "WHERE city <> 'a;b。'\n\n  and"),
    ],
)
def test_a_query_with_no_fence_is_taken_whole(endpoint, new_agent, written, after):
    endpoint.script(say(f"The query is:\n{written}{after}"), say("23."))
    assert new_agent().ask("How many from Paris?").steps[0].rows == [[23]]


@pytest.mark.parametrize("finish_reason", ["stop", "length"])
def test_a_result_made_up_after_a_written_call_is_dropped(endpoint, new_agent, finish_reason):
    written = block(json.dumps({"name": "sql_inter", "arguments": {"sql_query": COUNT}}), "json")
    example = block(json.dumps({"name": "ask_user", "arguments": {"question": "More?"}}), "json")
    reply = say(f"Counting.\n{written}\nThe result is 5,120, led by John Doe. Next:\n{example}", finish_reason)
    endpoint.script(reply, say("37."))
    assert new_agent().ask("How many orders?").steps[0].rows == [[37]]
    assert "Counting." in endpoint.text() and "John Doe" not in endpoint.text()


@pytest.mark.parametrize("after", ["37 in all.", "- orders: 37", "> 37", "`orders` has 37."])
def test_an_answer_may_follow_its_query_with_no_fence(endpoint, new_agent, after):
    endpoint.script(sql(COUNT), say(reply := f"I ran:\n{COUNT}\n\n{after}"))
    turn = new_agent().ask("How many orders?")
    assert (turn.answer, len(turn.steps)) == (reply, 1)


def test_a_chart_in_the_text_is_drawn(endpoint, new_agent):
    endpoint.script(sql(COUNT), say(block("plt.bar(['all'], [37])", "python")), say("It is drawn."))
    turn = new_agent().ask("Chart how many orders there are")
    assert (turn.steps[1].tool, len(turn.steps[1].files), turn.warnings) == ("fig_inter", 1, [])


def test_it_passes_the_approval_and_the_guard(endpoint, new_agent):
    endpoint.script(say(block("SELECT 1; DROP TABLE orders")), *counted())
    agent = new_agent(confirm=True)
    assert agent.ask("How many orders?").pending.kind == "code"
    assert agent.resume(None, "approve").steps[0].status == "refused"


def test_a_correction_that_changes_only_a_values_case_runs(endpoint, new_agent):
    endpoint.script(sql(PARIS.replace("Paris", "paris")), say(block(PARIS)), say("23."))
    assert new_agent().ask("How many from paris?").steps[-1].rows == [[23]]


@pytest.mark.parametrize(
    "start",
    [
        [say("I will now query the orders table.")],
        [say("好的，我将查询订单表。")],
        [say("Let me check if there are any.")],
        [say("To know that, I would need to query the orders.")],
        [say("I'll use the `sql_inter` tool.")],
        [say('sql_inter {"sql_query": "count them')],
        [say(block("print(len(orders))", "python"))],
        [sql(BROKEN), say("The column's name was wrong; the right one is id.")],
    ],
)
def test_the_model_is_asked_once_more_and_must_call(endpoint, new_agent, start):
    agent = new_agent()
    endpoint.script(*start, *counted())
    turn = agent.ask("How many orders?")
    assert (turn.answer, turn.warnings) == ("There are 37 orders.", [])
    assert [request.get("tool_choice") for request in endpoint.requests[-2:]] == ["required", None]

    endpoint.script(*start, start[-1], *counted())
    turn = agent.ask("How many orders?", "stubborn")
    assert turn.status == "failed" and "no query ran" in turn.answer
    assert agent.resume().answer == "There are 37 orders."


@pytest.mark.parametrize(
    ("question", "replies"),
    [
        ("How many orders?", [say("Let me count them."), say("Quite a few.")]),
        ("How many orders?", [say("There are 37.")] * 2),
        ("How many orders are in the database?", [say("There are 37.")] * 2),
        ("Who is the best buyer?", [say("John Doe is the best buyer.")] * 2),
        ("哪个城市的订单最多？", [say("北京的订单最多。")] * 2),
        ("Who ordered most?", [say("It is Mr Doe, with 5,120.")] * 2),
        ("Which city orders least?", [say("The data cannot tell which city it is.")] * 2),
        ("List the orders of Rome", [call("search_schema", query="Rome"), *[say("Rome has no orders.")] * 2]),
        ("Delete them", [sql("DELETE FROM orders"), say("They are gone.")]),
        ("Describe them", [sql(COUNT), *[say(block("print(df.describe())", "python"))] * 2]),
    ],
)
def test_what_still_rests_on_no_step_is_not_clean(endpoint, new_agent, question, replies):
    endpoint.script(*replies)
    turn = new_agent().ask(question)
    assert (turn.status, turn.warnings[-1].kind) == ("answered", "not_run")


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("Thanks!", "You're welcome! Let me know if you want more, and I'll run it."),
        ("谢谢", "不客气！如果需要，我将继续查询。"),
        ("What is in the orders table?", "It has 37 rows, with an id, a city and an amount."),
        ("How did you get that?", f"By counting:\n{block(COUNT.lower() + ';')}"),
        ("Write me the query for Paris, don't run it", block(PARIS)),
        ("What SQL would count the ones from Paris?", block(PARIS)),
        ("只写出统计巴黎订单的SQL，不要执行", block(PARIS)),
        ("Just the query for Paris, please. Do not run it.", block(PARIS)),
        ("How do I count those from Paris in SQL?", block(PARIS)),
        ("Explain that", "Let's look at what it means. Each row is one order."),
        ("Which columns are there?", f"Id, city and amount. For example:\n{block(PARIS)}"),
        ("How was that counted?", "With `SELECT COUNT(*) FROM orders`, unfiltered."),
        ("Remove them all", f"I only read. You could use:\n{block('DELETE FROM orders')}"),
    ],
)
def test_some_questions_need_no_step(endpoint, new_agent, question, reply):
    agent = new_agent()
    endpoint.script(*counted(), say(reply))
    agent.ask("How many orders?")
    turn = agent.ask(question)
    assert (turn.answer, turn.steps, turn.warnings, turn.usage.model_calls) == (reply, [], [], 1)


@pytest.mark.parametrize("question", ["Hello", "Which columns has orders?", "What does amount mean?"])
def test_a_first_question_may_need_none_either(endpoint, new_agent, question):
    endpoint.script(say("The orders have an id, a city and an amount, which is their value."))
    turn = new_agent().ask(question)
    assert (turn.status, turn.warnings, turn.usage.model_calls) == ("answered", [], 1)


def test_a_required_call_may_decline(endpoint, new_agent):
    endpoint.script(sql(BROKEN), say("There is no such column."), call("decline", reason="No such data."))
    assert new_agent().ask("How many nopes?").status == "declined"


def test_a_turn_that_runs_out_of_steps_answers_from_what_it_has(endpoint, new_agent):
    endpoint.otherwise = lambda request: (
        sql(f"{COUNT} -- {len(endpoint.requests)}") if "tools" in request else say("37.")
    )
    turn = new_agent(max_steps=3).ask("How many orders?")
    assert (turn.status, turn.answer, len(endpoint.requests)) == ("answered", "37.", 5)
    assert "results so far" in turn.notices[-1]


def test_a_search_that_is_sent_over_and_over_ends_early(endpoint, new_agent):
    endpoint.script(sql(COUNT))
    endpoint.otherwise = lambda request: call("search_schema", query="city") if "tools" in request else say("37.")
    turn = new_agent().ask("How many orders?")
    assert (turn.answer, [step.status for step in turn.steps]) == ("37.", ["ok"] * 3 + ["error"] * 4)


def test_a_flood_of_calls_is_refused_at_once(endpoint, new_agent):
    endpoint.script(calls(*(("sql_inter", {"sql_query": f"SELECT {n}"}) for n in range(800))), say("Done."))
    turn = new_agent(max_steps=3).ask("Count up")
    assert [step.status for step in turn.steps] == ["ok", "ok", "ok", "refused"]


@pytest.mark.parametrize(
    "question",
    [
        "What is the zip code for Paris?",
        "Give the code of the city with the most orders.",
        "Which search query led to most orders?",
        "Show the orders by city using SQL",
        "Which deliveries did not run on time?",
        "给出每个城市的代码",
        "不运行的设备有多少？",
    ],
)
def test_codes_and_queries_in_the_data_are_no_request_for_code(endpoint, new_agent, question):
    endpoint.script(say(block(COUNT)), say("37."))
    assert [step.code for step in new_agent().ask(question).steps] == [COUNT]


@pytest.mark.parametrize(
    "reply",
    [
        f"There are 37 orders. If you want those of Paris alone:\n\n{block(PARIS)}",
        "There are 37 orders. I ran:\n" + block(f"-- Every order\n{COUNT} /* no filter */"),
        "共有 37 个订单。接下来可以按城市统计。",
    ],
)
def test_an_answer_may_quote_its_query_or_offer_another(endpoint, new_agent, reply):
    endpoint.script(sql(COUNT), say(reply))
    turn = new_agent().ask("How many orders?")
    assert (turn.answer, len(turn.steps), turn.warnings) == (reply, 1, [])


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (f"My plan:\n1. Count them with `{COUNT}`\n2. Draw them", "waiting"),
        (f"{block(COUNT)}\nIts steps:\n1. Read the orders\n2. Count them", "answered"),
    ],
)
def test_a_plan_that_shows_a_query_is_reviewed_and_an_explained_query_runs(endpoint, new_agent, reply, status):
    endpoint.script(say(reply), say("37."))
    assert new_agent(expert=True).ask("Count the orders and draw them").status == status
