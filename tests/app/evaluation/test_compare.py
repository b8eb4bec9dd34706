import datetime as dt
from decimal import Decimal

import pytest

from iquery.app.evaluation.compare import is_ordered, same_result

GOLD = [("a", 1), ("b", 2)]


@pytest.mark.parametrize(
    ("gold", "rows", "ordered", "same"),
    [
        (GOLD, [[2, "b"], [1, "a"]], False, True),
        (GOLD, [[2, "b"], [1, "a"]], True, False),
        (GOLD, [["a", 2], ["b", 1]], False, False),
        (GOLD, [[0, "a", None, 1], [0, "b", None, 2]], True, True),
        (GOLD, [[0, 0, "a", None, 1], [0, 0, "b", None, 2]], True, False),
        (GOLD, [["a"], ["b"]], False, False),
        (GOLD, [["a", 1], ["b", 2], ["b", 2]], False, False),
        ([(1, 1)], [[1, 5]], False, False),
        ([(1, 2), (2, 3), (3, 1)], [[2, 1], [3, 2], [1, 3]], False, True),
        ([(0.1 + 0.2, "x"), (0.3, "y")], [[0.3, "x"], [0.1 + 0.2, "y"]], False, True),
        ([(Decimal("2.50"), dt.date(2024, 1, 5), True)], [["2.5", "2024-01-05", 1]], False, True),
        ([(2283.3004,)], [[2279.73]], False, False),
        ([(10_000_000,)], [[10_000_001]], False, False),
        ([("007",)], [[7]], False, False),
        ([(None,)], [[0]], False, False),
        ([], [], True, True),
        ([], [[0]], False, False),
    ],
)
def test_same_result(gold, rows, ordered, same):
    assert same_result(gold, rows, ordered) is same


def test_only_the_outermost_order_counts():
    assert is_ordered("SELECT a FROM t UNION SELECT b FROM u ORDER BY 1", "sqlite")
    assert not is_ordered("SELECT RANK() OVER (ORDER BY a) FROM (SELECT a FROM t ORDER BY a LIMIT 3) s", "sqlite")
