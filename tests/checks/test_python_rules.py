"""The rules about Python code, on a real worker."""

from contextlib import closing

import pytest

from iquery.checks import check_step
from iquery.data.dataset import open_dataset
from iquery.records import Step
from iquery.settings import load_settings
from support.checking import kinds, statements_in, write_file
from support.workspace import Sandbox

FRAMES = """
orders = pd.DataFrame({"id": [1, 2, 3], "town": ["a", "a", "b"], "total": [10, 20, 30], "buyer": [7, 7, 8]})
lines = pd.DataFrame({"id": [1, 1, 2, 3], "item": ["tea", "jam", "tea", "tea"], "units": [1, 1, 3, 4]})
buyers = pd.DataFrame({"buyer": [7, 8], "credit": [100, 200], "total": [1, 2]})
m = orders.merge(lines, on="id")
"""
MERGES = [
    ("m['total'].sum()", "total"),
    ("print(f'{m.total.mean():.1f}')", "total"),
    ("m[m.units > 0].groupby('town')['total'].sum()['a']", "total"),
    ("m.groupby('id').agg(money=('total', 'sum'), n=('units', 'sum'))", "total"),
    ("m.groupby('town').agg({'total': ['sum'], 'buyer': 'nunique'})", "total"),
    ("m.pivot_table(index='town', values='total')", "total"),
    ("m['net'] = m['total'] * 0.8\nfor town, part in m.groupby('town'):\n    print(np.sum(part['net']))", "net"),
    ("pd.merge(lines,\n  orders)['total'].sum()", "total"),
    ("orders.join(lines.set_index('id'), on='id').total.sum()", "total"),
    ("b = orders.merge(buyers, left_on='buyer', right_on='buyer')\nb.total_x.sum(), b.total_y.sum()", "total_y"),
    ("m['units'].sum(), m.total.max(), len(m), m.isna().sum()", None),
    ("(m.total * m.units).sum()", None),
    ("m.drop_duplicates('id')['total'].sum()", None),
    ("m.groupby('id')['total'].first().sum(), m.groupby('id').total.mean()", None),
    ("m.groupby('item')['total'].sum(), m[m['item'] == 'tea'].total.sum()", None),
    ("m.groupby('town').sum(numeric_only=True)['units']", None),
    ("orders['total'].sum()", None),
    ("m = orders.merge(lines.groupby('id', as_index=False).units.sum())\nm.total.sum()", None),
    ("orders[orders.id > 1].merge(lines).total.sum()", None),
]
WRONG, RIGHT = (f"SELECT * FROM customer WHERE gender IN ('Female', '{word}')" for word in ("male", "Male"))


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python-rules")
    path = write_file(folder / "shop.sqlite", statements_in("shop.sql"))
    with (
        closing(open_dataset(path, settings=load_settings(home=folder))) as dataset,
        closing(Sandbox(dataset=dataset, home=folder, allow_unconfined=True)) as box,
    ):
        yield box


@pytest.mark.parametrize(("code", "column"), MERGES)
def test_a_merge_that_repeats_what_is_added_up(sandbox, code, column):
    merged = check_step(sandbox.run(FRAMES), sandbox.dataset)
    step = check_step(sandbox.run(code), sandbox.dataset, [merged])
    assert (step.status, merged.warnings) == ("ok", [])
    assert [(found.kind, found.columns) for found in step.warnings] == ([("fan_out", [column])] if column else [])


def extract(sql, name="df", status="ok"):
    return Step("extract_data", {"sql_query": sql, "df_name": name}, status, rows=[[1]])


def query(sql):
    return Step("sql_inter", {"sql_query": sql}, rows=[[1]])


def cell(code):
    return Step("python_inter", {"py_code": code})


@pytest.mark.parametrize(
    ("steps", "is_stale"),
    [
        ([extract(WRONG), query(RIGHT), cell("len(df)")], True),
        ([extract(WRONG), extract(RIGHT, "fixed"), cell("df = df.dropna()")], True),
        ([extract(WRONG), cell("old = df[df.senior == 1]"), extract(RIGHT), cell("len(old)")], True),
        ([extract(RIGHT), cell("old = df.copy()"), extract(f"{RIGHT} AND id > 1"), cell("len(old)")], True),
        ([extract(RIGHT), extract("SELECT nothing", status="error"), cell("len(df)")], True),
        ([extract("SELECT nothing", status="error"), extract(RIGHT), cell("len(df)")], False),
        ([extract(WRONG), cell("old = df.copy()"), extract(RIGHT), cell("old = df.copy()\nlen(old)")], False),
        ([extract(WRONG), query("SELECT DISTINCT gender FROM customer"), cell("len(df)")], False),
        ([extract(WRONG), extract(RIGHT, "fixed"), cell("len(fixed)  # not df")], False),
        ([extract(RIGHT), cell("n = len(df)"), extract(f"{RIGHT} AND id > 1"), cell("len(df) - n")], False),
    ],
)
def test_a_frame_whose_query_was_corrected(sandbox, steps, is_stale):
    checked = []
    for step in steps:
        checked.append(check_step(step, sandbox.dataset, checked))
    assert kinds(checked[-1].warnings) == (["stale_frame"] if is_stale else [])
