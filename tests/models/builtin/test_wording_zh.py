"""Everyday Chinese, on a small fleet whose names are Chinese too."""

from contextlib import suppress

import pytest

from iquery.models.builtin.query import Unreadable
from support.catalogs import opened, sqlite_file
from support.library import readings, rows_of

FLEET = """
CREATE TABLE 司机 (司机编号 INT PRIMARY KEY, 姓名 TEXT, 性别 TEXT, 年龄 INT, 所在城市 TEXT, 入职日期 DATE);
INSERT INTO 司机 VALUES (1, '安平', '男', 45, '苏州', '2019-05-01'), (2, '白露', '女', 28, '苏州', '2022-03-01'),
    (3, '曹野', '男', 33, '无锡', '2022-08-01');
CREATE TABLE 货车 (车辆编号 INT PRIMARY KEY, 名称 TEXT, 颜色 TEXT, 价格 INT, 残值 INT, 是否冷藏车 TEXT, 是否已售 TEXT,
    司机编号 INT REFERENCES 司机 (司机编号));
INSERT INTO 货车 VALUES (1, '远山', '白色', 80000, 90000, '是', '否', 1),
    (2, '长风', '白色', 25000, 100, '否', '是', 1), (3, '远帆', '蓝色', 120000, 100, '否', '否', 2),
    (4, '流云', '红色', 9000, 100, '否', '否', 1);
CREATE TABLE 维修记录 (记录编号 INT PRIMARY KEY, 车辆编号 INT REFERENCES 货车 (车辆编号), 零件数 INT, 状态 TEXT);
INSERT INTO 维修记录 VALUES (1, 1, 7, '已完成'), (2, 1, 5, '已取消'), (3, 2, 1, '已完成')
"""


@pytest.fixture
def fleet():
    return opened(sqlite_file(FLEET))


ANSWERS = {
    # 车 is the table, and no part of 是否冷藏车.
    "白色的车有几辆": {(2,)},
    "已售的车有几辆": {(1,)},
    "每个城市有多少司机": {("苏州", 2), ("无锡", 1)},
    "取消的维修记录有多少": {(1,)},
    # Numerals
    "三十岁及以上的司机有哪些": {("安平",), ("曹野",)},
    "价格在两万五到十万之间的货车": {("远山",), ("长风",)},
    "价格最高的两辆货车": {("远帆", 120000), ("远山", 80000)},
    "28到33岁的司机": {("白露",), ("曹野",)},
    # Comparisons
    "哪些货车的价格比远山高": {("远帆",)},
    "比长风便宜的货车": {("流云",)},
    "价格比残值低的货车": {("远山",)},
    "货车多于两辆的司机": {("安平",)},
    "至少有两辆车的颜色": {("白色", 2)},
    "维修了至少两次的货车": {("远山",)},
    "一辆货车都没有的司机": {("曹野",)},
    # Sentences
    "白色货车的价格一共是多少": {(105000,)},
    "除了白色以外的货车有几辆": {(2,)},
    "名称以“远”开头的货车": {("远山",), ("远帆",)},
    "白露是什么时候入职的": {("2022-03-01",)},
    "按入职年份统计司机数量": {("2019", 1), ("2022", 2)},
    "谁的年龄最大": {("安平", 45, 1)},
    "男司机和女司机的平均年龄": {("男", 39), ("女", 28)},
}


@pytest.mark.parametrize(("question", "rows"), ANSWERS.items())
def test_answered(fleet, question, rows):
    (reading,) = readings(fleet, question)
    found = rows_of(fleet, reading.request.query)
    assert (reading.is_sure, len(found), set(found)) == (True, len(rows), rows)


@pytest.mark.parametrize(
    "question",
    [
        "远山的价格比长风高多少",  # A difference, and no count.
        "远山维修了多少件",  # Parts, or repairs?
        "有两三辆货车的司机",
        "价格在一到十万之间的货车",
        "价格比残值高100的货车",
        "年龄比白露大五岁的司机",
        "在售的车有几辆",
        "是否已售的货车数量",
        "只有白色货车的司机",
        "只买了白色货车的司机",
        "货车都是白色的司机",
        "除了白色货车还有红色货车的司机",
        "价格比司机平均价格高的货车",
        "每个城市的入职数量",
        "最早买货车的司机",  # That is not by the date of hiring.
    ],
)
def test_not_answered(fleet, question):
    with suppress(Unreadable):
        assert [reading.is_sure for reading in readings(fleet, question)] != [True]
