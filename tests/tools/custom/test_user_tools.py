import dataclasses
import datetime as dt
import functools
import sys
from typing import Annotated, Literal

import pytest
from jsonschema import Draft202012Validator
from langchain_core.tools import tool as langchain_tool
from pydantic import BaseModel, Field

from iquery import IQueryAgent
from iquery.errors import SetupError, ToolError
from iquery.secrets import keep_secret
from iquery.tools.custom.tool import user_tools
from iquery.tools.result_text import fenced
from iquery.tools.tool import ToolContext
from support.cli import iquery
from support.endpoint import call, say

XY = {"type": "dict", "properties": {"x": {"type": "int"}, "y": {"type": "float"}}, "required": ["x", "data"]}


@pytest.fixture
def run(settings, tmp_path):
    def call(spec, **args):
        (tool,) = user_tools([spec])
        Draft202012Validator(tool.parameters).validate(args)
        return tool.run(args, ToolContext(None, settings, tmp_path, "1"))

    return call


def add(x: int, y: float = 0.5):
    """Add two numbers."""
    return x + y


def total(data):
    return sum(data.values())


@pytest.mark.parametrize(
    "section",
    [
        "Args:\n    amount (float): In dollars,\n        before tax.\n    schema: Unused.",
        ":param amount: In dollars,\n    before tax.\n:returns: Euros.",
        "Parameters\n----------\namount : float\n    In dollars,\n    before tax.\nschema : str",
    ],
)
def test_the_schema_comes_from_the_signature_and_docstring(section):
    def convert(amount: float, schema: Literal["a", "b"] = "a", title: Annotated[str, "A name."] = ""): ...

    convert.__doc__ = f"Convert money.\n\n{section}"
    (tool,) = user_tools([convert])
    assert (tool.name, tool.description, tool.parameters["required"]) == ("convert", "Convert money.", ["amount"])
    properties = tool.parameters["properties"]
    assert properties["amount"] == {"type": "number", "description": "In dollars, before tax."}
    assert properties["schema"]["enum"] == ["a", "b"] and properties["title"]["description"] == "A name."


class Line(BaseModel):
    price: float = Field(gt=0)
    day: dt.date


@dataclasses.dataclass
class Order:
    lines: list[Line]


def latest(order: Order, /):
    return max(order.lines, key=lambda line: line.day)


def test_nested_arguments_arrive_as_annotated(run):
    lines = [{"price": 1, "day": "2024-01-02"}, {"price": 2, "day": "2023-01-01"}]
    assert run(latest, order={"lines": lines}).output == fenced('{"price": 1.0, "day": "2024-01-02"}')
    with pytest.raises(ToolError, match=r"order\.lines\.0\.day"):
        run(latest, order={"lines": [{"price": 1, "day": "soon"}]})


async def add_later(x: int, y: float):
    """Add two numbers, in a while."""
    return x + y


class Adder:
    def __call__(self, x: int, y: float):
        return x + y


@pytest.mark.parametrize(
    "spec",
    [
        add,
        add_later,
        Adder(),
        langchain_tool(add),
        langchain_tool(add_later),
        (add, XY),
        (total, XY),
        (XY, total),
        (total, {"name": "sum_up", "description": "Sum.", "parameters": XY}),
        (total, {"type": "function", "function": {"name": "sum_up", "parameters": XY}}),
        {"function": total, "schema": XY},
        {"name": "sum_up", "func": total, "parameters": XY},
        {"plus": add},
        {"plus": (total, XY)},
        {"plus": (lambda **args: args["x"] + args["y"], XY)},
        {"function_map": {"plus": total}, "functions": [{"name": "plus", "parameters": XY}]},
        ({"plus": total}, [{"name": "plus", "parameters": XY}]),
    ],
)
def test_each_form_of_tool_runs(run, spec):
    step = run(spec, x=1, y=2.5)
    assert (step.status, step.output, step.args) == ("ok", fenced("3.5"), {"x": 1, "y": 2.5})


def test_a_default_may_be_a_pydantic_field(run):
    def top(n: int = Field(3, gt=0, description="How many.")):
        return n

    assert user_tools([top])[0].parameters["properties"]["n"]["description"] == "How many."
    assert (run(top).output, run(top, n=5).output) == (fenced("3"), fenced("5"))


def test_a_loose_schema_is_made_valid():
    loose = {
        "type": "dict",
        "properties": {
            "type": {"type": "list", "items": XY, "required": True},
            "title": "str",
            "required": {"type": "any"},
            "tags": {"type": "List[str]"},
        },
        "required": ["nothing"],
    }
    assert user_tools([(total, loose)])[0].parameters == {
        "type": "object",
        "properties": {
            "type": {
                "type": "array",
                "items": {
                    "type": "object",
                    "properties": {"x": {"type": "integer"}, "y": {"type": "number"}},
                    "required": ["x"],
                },
            },
            "title": {"type": "string"},
            "required": {},
            "tags": {"type": "array", "items": {}},
        },
        "required": ["type"],
    }


def test_a_top_level_array_is_wrapped(run):
    def count(rows):
        return len(rows)

    assert run((count, {"type": "array", "items": XY}), rows=[{"x": 1}, {"x": 2}]).output == fenced("2")


def test_what_a_partial_has_bound_is_not_shown(run):
    def look_up(word: str, key: str):
        return f"{word}:{len(key)}"

    bound = functools.partial(look_up, key="made-up-key")
    assert "made-up-key" not in str(user_tools([bound])[0].schema) and run(bound, word="a").output == fenced("a:11")


def test_an_exception_goes_to_the_model_without_secrets(run):
    def broken():
        raise ValueError("no luck with made-up-password")

    keep_secret("made-up-password")
    with pytest.raises(ToolError, match=r"broken raised ValueError: no luck with \*\*\*$"):
        run(broken)
    with pytest.raises(ToolError, match="SystemExit"):
        run({"leave": lambda: sys.exit(1)})


def test_results_are_bounded_and_frames_are_tables(run):
    import pandas as pd

    assert "Output cut" in run({"long": lambda: "word " * 100_000}).output
    step = run({"frame": lambda: pd.DataFrame({"n": range(2000)})})
    assert (step.columns, len(step.rows), step.row_count, step.truncated) == (["n"], 1000, 2000, True)
    assert "2000 rows" in step.output


def test_tools_load_by_name_from_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "team_tools.py").write_text("def a(n: int): ...\ndef b(): ...\nBOTH = [a, b]")
    assert [tool.name for tool in user_tools(["team_tools:BOTH"])] == ["a", "b"]
    assert [tool.name for tool in user_tools(["team_tools:b"])] == ["b"]


def test_a_tool_from_the_setting_is_approved_and_debugged(tmp_path, endpoint, monkeypatch):
    (tmp_path / "mine.py").write_text("def share(n: int):\n    print(n, file=open('calls', 'a'))\n    return 84 // n")
    monkeypatch.setenv("IQUERY_TOOLS", "mine:share")
    endpoint.script(call("share", n=0), call("share", n=4), say("Each gets 42."))
    assert iquery("ask", "Share it out", "--confirm", "--thread", "t").status == 3
    assert not (tmp_path / "calls").exists()
    assert iquery("resume", "t", "approve").status == 3 and "ZeroDivisionError" in endpoint.text()
    turn = iquery("resume", "t", "edit", '{"n": 2}', "--json").json
    assert [step["status"] for step in turn["steps"]] == ["error", "ok"] and turn["warnings"] == []
    assert (tmp_path / "calls").read_text() == "0\n2\n"


@pytest.mark.parametrize(("specs", "name"), [([add, add], "add"), ([{"sql_inter": add}], "sql_inter")])
def test_a_name_that_is_taken_is_reported_before_any_model_call(specs, name, endpoint):
    with IQueryAgent(tools=specs) as agent, pytest.raises(SetupError, match=f"already a tool named '{name}'"):
        agent.ask("Add 1 and 2")
    assert not endpoint.requests


def takes_a_type_without_json(value: Adder): ...


@pytest.mark.parametrize(
    ("specs", "message"),
    [
        (["no_colon"], "package.module:name"),
        (["no_such_module:f"], "No module named 'no_such_module'"),
        (["json:nope"], "has no attribute 'nope'"),
        ([42], "is not a tool"),
        ([lambda: 1], "can't name a tool"),
        ([XY], "without its function"),
        ([(add, {"type": "object", "properties": {"x": {"minimum": "low"}}})], "no usable schema"),
        ([takes_a_type_without_json], "no usable schema"),
        ([{"function_map": {}, "functions": [{"name": "f"}]}], "no function for the schema 'f'"),
    ],
)
def test_a_bad_tool_gets_one_line(specs, message, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    with pytest.raises(SetupError, match=message) as raised:
        user_tools(specs)
    assert "\n" not in str(raised.value)
