from contextlib import ExitStack, closing

import pytest
import yaml

from iquery.data.dataset import open_dataset
from iquery.data.metrics import SemanticLayer, defined_metrics, definition_problems, metrics_named
from iquery.data.metrics.compiler import compile_metrics
from iquery.errors import SetupError, ToolError
from iquery.settings import load_settings
from support import sales
from support.catalogs import schema_text, sqlite_file
from support.needs import shared


@pytest.fixture
def defined(tmp_path):
    with ExitStack() as stack:

        def make(text, name="sales.md", script=sales.SCHEMA, **settings):
            path = sales.dictionary(tmp_path, text, name)
            return stack.enter_context(closing(open_dataset(sqlite_file(script), [path], load_settings(**settings))))

        yield make


def rows(dataset, metric, *by, where=None):
    sql = compile_metrics(SemanticLayer.of(dataset.primary), [metric], by, where).sql
    return dataset.primary.source.query(sql).rows


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("- **sales**: all of it, `SUM(total)`", "sales.md"),
        ("Sales is defined as `SUM(invoice.total)`, in `EUR`.", "sales.md"),
        ("1. sales (also called takings): what the `invoice` table\n   adds up to, `SUM(total)`.", "sales.md"),
        ("- **takings**: also called sales, `SUM(invoice.total)`", "sales.md"),
        ("| Metric | Meaning | Formula |\n|-|-|-|\n| sales | all of it | `SUM(total)` |", "sales.md"),
        ("# Metrics\n## Sales\nAll of it.\n\nFormula: `SUM(total)`", "sales.md"),
        ("- **销售额**（sales）：发票合计，`SUM(invoice.total)`", "sales.md"),
        ("## invoice\n- **sales**: `80 * COUNT(*)`", "sales.md"),
        ("- **half**: `total / 2`\n- **part**: `SUM(half)`\n- **sales**: `part*2`", "sales.md"),
        ("metric,definition\nsales,`SUM(total)`", "sales.csv"),
    ],
)
def test_ways_to_write_a_metric(defined, text, name):
    dataset = defined(text, name)
    assert (rows(dataset, "sales"), definition_problems(dataset)) == ([(400,)], [])


def test_each_stale_definition_is_reported_with_its_line_and_the_others_work(defined):
    dataset = defined(
        "Terms\n=====\n<!-- two\nlines -->\n```\ncode\n```\n"
        "- **tax**: wrapped\n  over lines, `SUM(invoice.tax)`\n"
        "- **tax rate**: `tax / SUM(total)`\n"
        "- **sales**: `SUM(total)`\n"
        "- **gold customer**: `customer.tier = 'gold'`\n"
        "- **egg**: `hen + 1`\n- **hen**: `egg + SUM(total)`\n"
        "- **paid**: `SUM(total)` where `status = 'open'`\n"
        "- **date format**: `dd/mm/yyyy`\n\n"
        "| Metric | Formula |\n|-|-|\n| fees | `SUM(fee.amount)` |\n| Sales | `SUM(amount)` |\n| odd | `SUM(total` |\n"
    )
    causes = {
        "8: tax": "no column invoice.tax",
        "10: tax rate": "no column invoice.tax",
        "12: gold customer": "no column customer.tier",
        "13: egg": "defined by itself",
        "14: hen": "defined by itself",
        "15: paid": "2 expressions",
        "20: fees": "no table fee",
        "21: Sales": "defined already",
        "22: odd": "not one SQL expression",
    }
    for problem, (place, cause) in zip(definition_problems(dataset), causes.items(), strict=True):
        assert problem.startswith(f"sales.md, line {place}: ") and cause in problem
    assert ([metric.name for metric in defined_metrics(dataset)], rows(dataset, "sales")) == (["sales"], [(400,)])
    with pytest.raises(ToolError, match=r"tax \(sales.md, line 8\) does not fit"):
        rows(dataset, "tax")


def test_a_metric_of_hidden_columns_does_not_exist(defined):
    dataset = defined(sales.DICTIONARY, hide=["refund.amount"])
    assert [metric.name for metric in defined_metrics(dataset)] == ["active sales", "list value", "buyers"]
    with pytest.raises(ToolError, match="no column"):
        rows(dataset, "SUM(refund.amount)")


def test_the_longest_name_is_the_one_that_a_question_uses(defined):
    metrics = defined_metrics(defined(sales.DICTIONARY + "- **revenue**: `SUM(total)`"))

    def named(question):
        return [metric.name for metric, _ in metrics_named(question, metrics)]

    assert named("Net  Revenue, and the buyers?") == ["net revenue", "buyers"]
    assert (named("各国的净收入"), named("revenues"), named("net of prerevenue")) == (["net revenue"], ["revenue"], [])


MODEL = """\
version: 0.2.0
semantic_model:
- name: shop
  datasets:
  - name: bills
    source: warehouse.main.invoice
    ai_context: {synonyms: [receipts]}
    fields:
    - {name: buyer, expression: {dialects: [{dialect: ANSI_SQL, expression: customer_id}]}}
    - {name: total, expression: {dialects: [{dialect: ANSI_SQL, expression: total / 8}]}}
    - {name: gone, expression: {dialects: [{dialect: ANSI_SQL, expression: vat + 1}]}}
  - name: people
    source: customer
    fields:
    - name: label
      expression: {dialects: [{dialect: SNOWFLAKE, expression: "IFF(status = 'open', name || '!', name)"}]}
  - {name: late, source: "SELECT invoice_id, amount FROM refund WHERE reason = 'late'"}
  - {name: stock, source: stock}
  relationships:
  - {name: a, from: bills, to: people, from_columns: [buyer], to_columns: [id]}
  - {name: b, from: late, to: bills, from_columns: [invoice_id], to_columns: [id]}
  - {name: c, from: late, to: bills, from_columns: [invoice_id], to_columns: []}
  metrics:
  - name: kept
    expression: {dialects: [{dialect: ANSI_SQL, expression: SUM(bills.total) - SUM(late.amount)}]}
    ai_context: {synonyms: [what stays]}
  - name: cube
    expression: {dialects: [{dialect: MDX, expression: "[Measures].[Sales]"}]}
"""


def test_a_semantic_models_own_names_fields_and_queries(defined):
    dataset = defined(MODEL, "shop.yaml")
    assert rows(dataset, "what stays", "label", where="buyer > 0") == [("Ann!", 13.75), ("Bo!", -5), ("Cy", 5)]
    assert sorted(problem.split(": ")[:2] for problem in definition_problems(dataset)) == [
        [f"shop.yaml, line {line}", name] for line, name in [(11, "gone"), (18, "stock"), (22, "c"), (27, "cube")]
    ]
    assert "receipts" in schema_text(dataset)


def test_two_datasets_of_one_table_are_two_roles(defined):
    model = """{"semantic_model": [{"datasets": [{"name": "trip", "source": "trip"},
        {"name": "origin", "source": "city"}, {"name": "goal", "source": "city"}], "relationships": [
        {"from": "trip", "to": "origin", "from_columns": ["a"], "to_columns": ["id"]},
        {"from": "trip", "to": "goal", "from_columns": ["b"], "to_columns": ["id"]}]}]}"""
    script = """CREATE TABLE city (id, name); CREATE TABLE trip (a, b, km);
        INSERT INTO city VALUES (1, 'Oslo'), (2, 'Rome'); INSERT INTO trip VALUES (1, 2, 9)"""
    assert rows(defined(model, "trips.json", script), "SUM(km)", "origin.name", "goal.name") == [("Oslo", "Rome", 9)]


def test_a_model_that_is_no_yaml_is_refused_with_its_line(defined):
    with pytest.raises(SetupError, match="line 3"):
        defined("semantic_model:\n- name: a\n name: [b\n", "bad.yaml")


def test_the_formats_own_example(defined):
    text = shared("ossie/tpcds_semantic_model.yaml").read_text()
    (model,) = yaml.safe_load(text)["semantic_model"]
    tables = {each["name"]: [field["name"] for field in each["fields"]] for each in model["datasets"]}
    tables["customer"].remove("customer_full_name")
    script = "".join(
        f"CREATE TABLE {name} ({', '.join(columns)}); INSERT INTO {name} VALUES ({', '.join('2' * len(columns))});"
        for name, columns in tables.items()
    )
    dataset = defined(text, "tpcds.yaml", script + "INSERT INTO store_sales SELECT * FROM store_sales")
    assert (definition_problems(dataset), len(defined_metrics(dataset))) == ([], len(model["metrics"]))
    assert rows(dataset, "gross sales", "customer_full_name") == [("2 2", 4)]
    assert rows(dataset, "store_productivity", "s_city") == [(2, 2)]  # The store's two employees count once.
    assert rows(dataset, "customer_lifetime_value", "i_brand", where="d_year = 2") == [(2, 4)]
