"""Changes are planted in seeded rows, and must be found where they were put and nowhere else."""

import sqlite3
from contextlib import closing
from itertools import product

import numpy as np
import pandas as pd
import pytest

from iquery.data.dataset import open_dataset
from iquery.data.metrics import SemanticLayer, change
from iquery.errors import ToolError
from support import engines, sales
from support.catalogs import sqlite_file

COLUMNS = {
    "region": ["north", "south", "east", None],
    "plan": ["a", "b", "c"],
    "device": [1, 2],
    "shop": list("pqrstu"),
}


def orders(seed=0, count=12_000):
    dice = np.random.default_rng(seed)
    frame = pd.DataFrame({name: dice.choice(np.array(values, dtype=object), count) for name, values in COLUMNS.items()})
    frame = frame.infer_objects().assign(order_id=range(count), month=dice.integers(1, 3, count))
    return frame.assign(amount=dice.lognormal(3, 0.6, count) * frame.device, late=(dice.random(count) < 0.1) * 1)


def explained(frame, metric, before="month = 1", after="month = 2", by=()):
    path = sqlite_file("")
    with closing(sqlite3.connect(path)) as connection:
        frame.to_sql("orders", connection, index=False)
    with closing(open_dataset(path)) as dataset:
        found = change.explain_change(SemanticLayer.of(dataset.primary), metric, before, after, by)
    assert sum(each.effect for each in (*found.causes, found.rest)) == pytest.approx(found.after - found.before)
    return found


def segments(found):
    return [cause.segment for cause in found.causes]


def later(frame, **segment):
    return (frame.month == 2) & np.all([frame[name] == value for name, value in segment.items()], axis=0)


@pytest.mark.parametrize("metric", ["SUM(amount)", "AVG(amount)"])
@pytest.mark.parametrize(
    "segment", [{"plan": "b"}, {"region": "east", "device": 2}, {"region": "east", "plan": "a", "device": 1}]
)
def test_a_fall_in_one_segment(segment, metric):
    frame = orders()
    frame.loc[later(frame, **segment), "amount"] *= 0.4
    found = explained(frame, metric)
    assert segments(found) == [segment]
    assert found.left_out == {"order_id": "identifier", "month": "sides", "amount": "measured"}


def test_two_segments_one_of_lost_rows_and_one_of_nulls():
    frame = orders()
    frame.loc[(frame.month == 2) & frame.region.isna(), "amount"] *= 0.5
    frame = frame[~later(frame, shop="q")]
    found = explained(frame, "SUM(amount)")
    assert segments(found) == [{"shop": "q"}, {"region": None}]
    assert [cause.overlaps for cause in found.causes] == [False, True]
    assert found.causes[0].effect == pytest.approx(-frame.amount[frame.shop == "q"].sum())


def test_a_few_extreme_rows_do_not_win():
    frame = orders()
    frame.loc[later(frame, plan="b"), "amount"] *= 1.5
    frame.loc[frame.index[later(frame, shop="p", region="north", plan="a")][:2], "amount"] = 3000
    assert segments(explained(frame, "SUM(amount)")) == [{"plan": "b"}]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("metric", ["SUM(amount)", "100 * SUM(late) / COUNT(*)"])
def test_noise_is_called_noise(seed, metric):
    found = explained(orders(seed, 3000), metric)
    assert (found.verdict, found.causes) == ("noise", [])


@pytest.mark.parametrize("grown", [lambda amount: amount * 1.3, lambda amount: amount + 10])
def test_a_change_everywhere_has_no_segment(grown):
    frame = orders()
    frame.loc[frame.month == 2, "amount"] = grown(frame.amount)
    found = explained(frame, "SUM(amount)")
    assert (found.verdict, found.causes) == ("everywhere", [])


def test_rows_that_come_together_are_not_so_many_pieces_of_evidence():
    baskets = orders(count=200).assign(city=np.random.default_rng(1).integers(0, 30, 200).astype(str))
    found = explained(baskets.loc[baskets.index.repeat(12)], "SUM(amount)", by=["city", "shop", "plan"])
    assert (found.verdict, found.causes) == ("noise", [])


def test_a_shift_between_equal_rates_explains_no_ratio():
    frame = orders(count=1500)
    frame.loc[later(frame, plan="a"), "plan"] = "new"
    assert explained(frame, "AVG(late)").causes == explained(frame, "AVG(amount)").causes == []


def test_simpsons_paradox_is_named_and_split_into_mix_and_rate():
    rows = [(1, "phone", 10, 200), (1, "desk", 160, 800), (2, "phone", 48, 800), (2, "desk", 44, 200)]
    totals = pd.DataFrame(rows, columns=["month", "device", "bought", "visits"])
    events = pd.DataFrame(
        [(month, device, int(n < bought)) for month, device, bought, visits in rows for n in range(visits)],
        columns=["month", "device", "bought"],
    )
    for found in (explained(totals, "SUM(bought) / SUM(visits)"), explained(events, "AVG(bought)")):
        paradox, (cause,) = found.simpsons_paradox, found.causes
        assert (found.before, found.after, paradox.column) == (0.17, 0.092, "device")
        assert (paradox.rate, paradox.mix, cause.mix) == pytest.approx((0.015, -0.093, -0.093))


def test_a_table_of_totals_has_no_noise_from_its_count_of_rows():
    frame = pd.DataFrame(product([1, 2], "nsew", "abc"), columns=["month", "region", "plan"])
    frame["amount"] = np.tile(np.arange(100, 220, 10), 2) * np.random.default_rng(0).normal(1, 0.01, 24)
    assert explained(frame, "SUM(amount)").verdict == "noise"
    frame.loc[later(frame, region="s", plan="c"), "amount"] *= 0.6
    assert segments(explained(frame, "SUM(amount)")) == [{"region": "s", "plan": "c"}]


def test_by_limits_the_columns_and_a_column_that_follows_the_sides_is_left_out():
    frame = orders().assign(name=lambda rows: rows.month.map({1: "Jan", 2: "Feb"}))
    frame.loc[later(frame, plan="a", device=1), "late"] = 1
    assert explained(frame, "AVG(late)").left_out["name"] == "sides"
    assert segments(explained(frame, "AVG(late)", by=["plan", "shop"])) == [{"plan": "a"}]


@pytest.mark.parametrize(
    ("metric", "after", "cause"),
    [
        ("COUNT(DISTINCT shop)", "month = 2", "does not add up"),
        ("SUM(amount) * SUM(late)", "month = 2", "does not add up"),
        ("SUM(shop)", "month = 2", "is text"),
        ("SUM(amount)", "month = 3", "`month = 3` selects no rows"),
        ("SUM(amount) / SUM(late)", "late = 0", "denominator is 0"),
    ],
)
def test_refusals(metric, after, cause):
    with pytest.raises(ToolError, match=cause):
        explained(orders(count=100), metric, after=after)


@pytest.mark.parametrize("dialect", engines.LOCAL)
def test_across_tables_on_each_engine_whole_or_narrowed(dialect, tmp_path, monkeypatch):
    invoices = [(n, n % 4 + 1, f"2025-0{n // 200 + 1}-15", 50 + n % 7) for n in range(10, 400)]
    refunds = [(n, n, "late", 40) for n, customer, day, _ in invoices if customer == 2 and day > "2025-02"]
    inserts = [
        f"INSERT INTO {table} VALUES {str(rows)[1:-1]}" for table, rows in (("invoice", invoices), ("refund", refunds))
    ]
    sides = "issued = '2025-01-15'", "issued = '2025-02-15'"
    with engines.scratch(dialect, tmp_path) as database:
        sales.fill(database)
        database.run(*inserts)
        with closing(open_dataset(database.url, [sales.dictionary(tmp_path)])) as dataset:
            for cells in (change.MOST_CELLS, 12):
                monkeypatch.setattr(change, "MOST_CELLS", cells)
                found = change.explain_change(SemanticLayer.of(dataset.primary), "average order value", *sides)
                assert (segments(found), found.narrowed) == ([{"name": "Bo"}], cells == 12)
                assert found.after == pytest.approx((sum(row[3] for row in invoices[190:]) - 2000) / 200)
