from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from iquery.data.dataset import open_dataset
from iquery.data.demo import demo_dictionary
from iquery.data.dictionary import Dictionary, read_dictionaries
from iquery.data.dictionary.attach import attach
from iquery.data.dictionary.markdown import markdown_entries
from iquery.data.schema import Column, Table
from iquery.errors import SetupError
from support.catalogs import opened, schema_text, sqlite_file
from support.needs import shared

SHOP = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, status INTEGER, buyer TEXT);
CREATE TABLE order_items (id INTEGER PRIMARY KEY, qty INTEGER);
CREATE TABLE metrics (day TEXT, visits INTEGER);
INSERT INTO orders VALUES (1, 1, 'Ann'), (2, 0, 'Bo')
"""
CHINESE = """# 商城数据字典
本字典记录了商城数据库中各张表的基本情况。

## 1.orders数据表
- 基本解释

  记录了每一笔订单，每行代表一笔订单。

- 数据来源

  由后台系统自动写入。

- 各字段说明
| 字段名 | 说明 | 取值范围 | 取值说明 | 类型 |
|---|---|
| status | 订单的状态 | 0, 1 | 0 (未支付), 1 (已支付) | INT |
| buyer | 买家，又称顾客、客户 | | 由汉字组成 | VARCHAR(255) |
"""


def catalog_of(dictionary):
    return opened(sqlite_file(SHOP), dictionary).primary


def test_a_chinese_dictionary_with_a_ragged_table_attaches():
    catalog = catalog_of(CHINESE)
    orders = catalog.table("orders")
    assert "由后台系统自动写入" in orders.description
    assert orders.synonyms == ["订单"]
    assert orders.column("status").value_labels == {"0": ["未支付"], "1": ["已支付"]}
    assert orders.column("status").synonyms == ["状态"]
    assert orders.column("buyer").synonyms == ["顾客", "客户", "买家"]
    assert orders.column("buyer").description == "买家; 由汉字组成"
    assert catalog.about == "商城数据字典:\n本字典记录了商城数据库中各张表的基本情况。"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gbk"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_encodings_and_line_ends_read_alike(encoding, line_end):
    Path("d.md").write_bytes(CHINESE.replace("\n", line_end).encode(encoding))
    assert read_dictionaries([Path("d.md")]).text == CHINESE


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("## orders\n- status: 订单的状态，由后台写入\n", "gbk"),
        ("## orders\n- status: 訂單的狀態，由後台系統寫入\n", "big5"),
        ("## orders\n- status: état de la commande, à vérifier\n", "cp1252"),
        ("## orders\n- status: the buyer’s “state”\n", "cp1252"),
        ("## orders\n- status: 注文の状態です。システムが記録します\n", "shift_jis"),
    ],
)
def test_short_files_in_older_encodings(text, encoding):
    Path("d.md").write_bytes(text.encode(encoding))
    assert read_dictionaries([Path("d.md")]).text == text


@pytest.mark.parametrize(
    "dictionary",
    [
        *(
            f"{heading}\n\n| Column Name | Description |\n|-|-|\n| id | the marker |"
            for heading in (
                "## orders",
                "##orders",
                "### 2.1 `Orders` table",
                "## Table: shop.orders",
                "## 订单表（orders）",
                "## 一、orders表",
                "**orders**",
                "orders\n------",
                "## orders\n### Columns",
                "## orders - what was bought",
            )
        ),
        "## orders\n\nColumn | Type | Notes\n--- | --- | ---\n**`id`** | int | the marker",
        "## orders\n| # | Spalte | Beschreibung |\n|-|-|-|\n| 1 | ID | the marker |",
        "## orders\n| 字段名 (Column) | 说明 (Description) |\n|-|-|\n| id | the marker |",
        "## orders\n- `id` (int): the marker",
        "## orders\n* **id** — the marker",
        "## orders\n### id\nthe marker",
        "- orders.id: the marker",
        "| Table | Column | Description |\n|-|-|-|\n| orders | status | x |\n| | id | the marker |",
    ],
)
def test_layouts_reach_the_right_column_once(dictionary):
    dataset = opened(sqlite_file(SHOP), dictionary)
    assert "the marker" in dataset.primary.table("orders").column("id").description
    assert schema_text(dataset).count("the marker") == 1


@pytest.mark.parametrize(
    ("explanation", "labels"),
    [
        ("Female (女性), Male (男性)", {"Female": ["女性"], "Male": ["男性"]}),
        ("1 (Yes), 0 (No)", {"1": ["Yes"], "0": ["No"]}),
        ("Yes（是）、No（否）", {"Yes": ["是"], "No": ["否"]}),
        ("Yes (是) or No phone (无)", {"Yes": ["是"], "No phone": ["无"]}),
        ("M (men, man)<br>F (women/woman)", {"M": ["men", "man"], "F": ["women", "woman"]}),
        ("1 = paid; -1 = void.", {"1": ["paid"], "-1": ["void"]}),
        ("0=否 1=是", {"0": ["否"], "1": ["是"]}),
        ("1-男，2-女", {"1": ["男"], "2": ["女"]}),
        ("1表示是，0表示否", {"1": ["是"], "0": ["否"]}),
        ("'A' stands for active, 'C' stands for closed", {"A": ["active"], "C": ["closed"]}),
        ("Card (automatic) (信用卡), Cash (现金)", {"Card (automatic)": ["信用卡"], "Cash": ["现金"]}),
        ("09:00 (early), 21:00 (late)", {"09:00": ["early"], "21:00": ["late"]}),
        ("状态：0:禁用 1:启用", {"0": ["禁用"], "1": ["启用"]}),
        ("measured in cents (not dollars)", {}),
        ("note: in metres. If it is 0, it means unknown", {}),
        ("The name is made of the person's given name, also known as a first name, and a surname", {}),
        ("note: higher is better, within reason", {}),
    ],
)
def test_value_explanations(explanation, labels):
    catalog = catalog_of(f"## orders\n| Column | Value Explanation |\n|-|-|\n| status | {explanation} |")
    column = catalog.table("orders").column("status")
    assert column.value_labels == labels
    assert labels or column.description == explanation


@pytest.mark.parametrize(
    ("text", "name", "synonyms", "condition"),
    [
        ("## Glossary\n- **paid order** (settled order): `status = 1`", "paid order", ("settled order",), "status = 1"),
        ("An open order is one with `status = 0`.", "open order", (), "status = 0"),
        ("## orders\nA big order is one of ten items.", "big order", (), None),
        ("有效订单是指已支付的订单，即 `status = 1`。", "有效订单", (), "status = 1"),
        ("| 术语 | 定义 |\n|-|-|\n| 大单/大额订单 | `qty >= 10` |", "大单", ("大额订单",), "qty >= 10"),
        ("## Terms\n- pay rate: the share with `status = 1`", "pay rate", (), None),
        ("## KPIs\n- volume: `SUM(CASE WHEN status = 1 THEN 1 END)`", "volume", (), None),
    ],
)
def test_business_terms(text, name, synonyms, condition):
    (term,) = catalog_of(text).terms
    assert (term.name, term.synonyms, term.condition) == (name, synonyms, condition)


def test_a_table_called_metrics_is_no_glossary():
    catalog = catalog_of("## metrics\n| Name | Description |\n|-|-|\n| visits | page loads |")
    assert (catalog.terms, catalog.table("metrics").column("visits").description) == ([], "page loads")


def test_whatever_is_not_recognised_is_sent_once():
    dictionary = """# Shop
**Amounts are in cents.**
## How orders are counted
Twice a day.
```sql
# not a heading
SELECT 41
```
## Finance area closes on Fridays
### orders: all that was bought since the year 2020
#### Origin
From the till.

| Column | Description | Owner |
|-|-|-|
| status | how far along | Accounts |
| coupon | dropped last year | |
## refunds
| Column | Description |
|-|-|
| id | the refund's number |
| reason | why it came back |
"""
    dataset = opened(sqlite_file(SHOP), dictionary)
    text = schema_text(dataset)
    for passage in (
        "Amounts are in cents",
        "How orders are counted",
        "Twice a day",
        "# not a heading\nSELECT 41",
        "closes on Fridays",
        "since the year 2020",
        "Origin: From the till",
        "Owner: Accounts",
        "dropped last year",
        "the refund's number",
    ):
        assert text.count(passage) == 1, passage
    assert not dataset.primary.table("order_items").column("id").description


def test_columns_attach_by_name_where_the_tables_do_not_exist():
    dataset = open_dataset(shared("telco/Telco-Customer-Churn.csv"), [demo_dictionary()])
    (table,) = dataset.primary.tables
    assert "senior" in table.column("SeniorCitizen").value_labels["1"]
    assert "churned" in table.column("Churn").value_labels["Yes"]
    assert "customers" in table.synonyms
    assert schema_text(dataset).count("客户编号") == 1


def test_description_csvs_as_a_folder_and_as_a_file():
    folder, database = shared("bird/database_description/superhero"), shared("bird/databases/superhero.sqlite")
    catalog = open_dataset(database, [folder]).primary
    assert all(column.description for table in catalog.tables for column in table.columns)
    assert catalog.about == ""
    one = open_dataset(database, [folder / "colour.csv"]).primary
    assert [table.name for table in one.tables if table.column("id") and table.column("id").description] == ["colour"]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_csv_that_names_its_tables(separator):
    rows = ["Our columns", "table,column,description,value_description", 'orders,status,progress,"0: open\n1: paid"']
    Path("all.csv").write_text("\n".join(rows).replace(",", separator))
    catalog = open_dataset(sqlite_file(SHOP), ["all.csv"]).primary
    status = catalog.table("orders").column("status")
    assert (status.description, status.value_labels) == ("progress", {"0": ["open"], "1": ["paid"]})
    assert "Our columns" in catalog.about


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "Cannot read"), (b"PK\3\4" + bytes(range(256)), "not text"), (b"x" * 9_000_000, "larger")],
    ids=["missing", "binary", "huge"],
)
def test_an_unusable_file_is_named(content, cause):
    if content:
        Path("d.md").write_bytes(content)
    with pytest.raises(SetupError, match=cause):
        read_dictionaries([Path("d.md")])


PIECES = [
    "\n",
    "\n",
    "|",
    "#",
    "t",
    "c",
    " ",
    "- ",
    ":",
    "(",
    ")",
    ",",
    "1",
    "=",
    "`",
    "**",
    "---",
    "Column",
    "Term",
    "表",
    ".",
]


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_no_markdown_swallows_the_paragraph_after_it(text):
    table = Table("t", [Column("c", "TEXT", "text")])
    rest = attach(Dictionary(text, tuple(markdown_entries(text + "\n\n# End\nThe last words.", "d"))), [table])
    assert "The last words." in table.description + "".join(entry.text for entry in rest.entries)


def test_a_bullet_that_was_saved_as_a_control_character_is_read_as_a_bullet(tmp_path):
    (tmp_path / "d.md").write_text("\x95 \x93paid\x94", encoding="utf-8")
    assert read_dictionaries([tmp_path / "d.md"]).text == "• “paid”"
