import ast
import re
from pathlib import Path

import pytest

from iquery.app.web.messages import templates, translated

ROOT = Path(__file__).parents[3]


def test_each_listed_message_is_still_one_that_the_source_writes():
    files = [
        file
        for layer in ("app", "core", "data", "graph", "models", "nodes", "tools")
        for file in (ROOT / layer).rglob("*.py")
    ]
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    written = "\0".join(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    written = re.sub(r"\{\w+\}", "\0", written)
    listed = (message for language in ("en", "zh") for message, *_ in templates(language))
    parts = {part.strip(" .,:()") for message in listed for part in re.split(r"\{\}|\(s\)", message)}
    assert sorted(part for part in parts if len(part) > 20 and part not in written) == []


@pytest.mark.parametrize(
    ("message", "chinese"),
    [
        ("m: the request timed out. Retry 1 of 3 in 0.5 s.", "m：请求超时。0.5 秒后重试（第 1/3 次）。"),
        (
            'a.csv: left out 2 total rows (from line 6: "Thinking").',
            'a.csv：已略去：2 个合计行（从第 6 行起："Thinking"）。',
        ),
        ('a.csv, column "n": read with a decimal comma.', 'a.csv 的列 "n"：逗号按小数点读取。'),
        ("Unknown column 'x'. Try another.", "Unknown column 'x'. Try another."),
    ],
)
def test_a_message_is_translated_by_its_parts_and_an_unknown_one_is_kept(message, chinese):
    assert translated(message, "zh") == chinese
