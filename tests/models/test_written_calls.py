import json

import pytest
from langchain_core.messages import AIMessage

from iquery.models.replies import read_reply

QUERY = {"sql_query": "SELECT 1"}
CALL = '{"name": "sql_inter", "arguments": {"sql_query": "SELECT 1"}}'


def read(text):
    return read_reply(AIMessage(text), {"sql_inter"}, cut_off=False)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (f"Here is the call: {CALL}", 1),
        (f"{CALL}\n\nThe result is 42.", 1),
        (f"{CALL}\n{CALL}", 2),
        (f"```json\n{CALL}\n```\n\n```json\n{CALL}\n```", 2),
        (f"```json\n{CALL}\n```\nIf that gives 42:\n```json\n{CALL}\n```", 1),
        (f"<tool_call>{CALL}<tool_call>{CALL}", 2),
        (f"[TOOL_CALLS][{CALL}]", 1),
        ('[TOOL_CALLS]sql_inter[ARGS]{"sql_query": "SELECT 1"}' * 2, 2),
        (f"<|python_tag|>{CALL}", 1),
        ('<function=sql_inter>{"sql_query": "SELECT 1"}</function>', 1),
        (
            "<tool_call><function=sql_inter>\n<parameter=sql_query>\nSELECT 1\n</parameter>\n</function></tool_call>",
            1,
        ),
        (f"<tool_call>{json.loads(CALL)}</tool_call>", 1),
        (f"I will count.\n{json.loads(CALL)}\n<tool_call>\n</tool_call>\nIt is 42.", 1),
        ('I will count.\nsql_inter(sql_query="SELECT 1")', 1),
        ("```python\n[sql_inter(sql_query='SELECT 1')]\n```", 1),
    ],
)
def test_a_call_written_as_text_is_a_call(text, count):
    reply = read(text)
    assert [(call.name, call.args, call.fault) for call in reply.calls] == [("sql_inter", QUERY, None)] * count
    assert "SELECT" not in reply.text and "42" not in reply.text


@pytest.mark.parametrize(
    "text",
    [
        CALL[:-2],
        CALL.replace('"SELECT', "SELECT"),
        f"```json\n{CALL[:-9]}",
        "<tool_call>",
        str(json.loads(CALL)).replace("1", "''2024-01-01'' AS day"),
    ],
)
def test_a_garbled_call_is_a_faulty_call_and_no_answer(text):
    reply = read(text)
    assert reply.text == "" and "not a valid JSON object" in reply.calls[0].fault


@pytest.mark.parametrize(
    "text",
    [
        '```json\n[{"name": "Paris", "orders": 23}]\n```',
        "```sql\nSELECT 1\n```",
        "```python\nprint(total)\n```",
        "I ran sql_inter(sql_query=...) and found 37.",
        "[1] is the first.\n" + "[" * 5000,
    ],
    ids=range(5),
)
def test_other_text_stays_text(text):
    assert (read(text).text, read(text).calls) == (text, [])
