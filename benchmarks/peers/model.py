"""The scripted model. It knows the right queries, and takes each contender the shortest way that its prompt allows."""

import json
import re

from support.endpoint import Failure, call, say

SCHEMA_QUERY = "SELECT sql FROM sqlite_master WHERE type = 'table'"


class ScriptedModel:
    def __init__(self):
        self.question = self.rows = None

    def expect(self, question, rows):
        """`rows` are the true result of its last query. Returns the answer that a contender should end with."""
        self.question, self.rows = question, rows[:5]
        return self.answer

    @property
    def answer(self):
        return "The data shows:\n" + "\n".join("- " + ", ".join(map(str, row)) for row in self.rows)

    def __call__(self, request):
        tools, messages = {tool["function"]["name"] for tool in request.get("tools", [])}, request["messages"]
        if not tools:  # LangChain's query checker.
            return say(self.question.queries[0])
        asked_at = max(index for index, message in enumerate(messages) if message["content"] == self.question.text)
        done = sum(message["role"] == "tool" for message in messages[asked_at:])
        flow = self._flow(tools, follow_up=any(message["role"] == "tool" for message in messages[:asked_at]))
        if done < len(flow):
            return flow[done]
        if lost := [value for row in self.rows for value in row if not _shows(messages[-1]["content"], value)]:
            return Failure(400, f"the result lacks {lost}: {messages[-1]['content'][:500]}")
        return say(self.answer)

    def _flow(self, tools, follow_up):
        queries = self.question.queries
        if "sql_inter" in tools:
            return [call("sql_inter", sql_query=query) for query in queries]
        if "run_sql" in tools:  # Vanna's prompt holds no schema, so a thread begins with a look at it.
            return [call("run_sql", sql=query) for query in (queries if follow_up else [SCHEMA_QUERY, *queries])]
        tables = ", ".join(dict.fromkeys(re.findall(r"user_\w+", queries[0])))
        return [
            call("sql_db_list_tables", tool_input=""),
            call("sql_db_schema", table_names=tables),
            call("sql_db_query_checker", query=queries[0]),
            call("sql_db_query", query=queries[0]),
        ]


def _shows(text, value):
    return str(value).removesuffix(".0") in text


def sent_text(request):
    """The tools and then the messages, the order in which providers cache them, as compact JSON."""
    parts = [*request.get("tools", []), *request["messages"]]
    return "".join(json.dumps(part, ensure_ascii=False, separators=(",", ":")) for part in parts)
