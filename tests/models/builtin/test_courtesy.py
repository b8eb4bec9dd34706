"""Courtesy and framing change nothing: each question is read as its plain form is."""

import pytest

from iquery.models.builtin.answer.voice import Voice
from iquery.models.builtin.conversation import options_for
from support.library import readings


@pytest.mark.parametrize(
    ("framed", "plain"),
    [
        ("请帮我到数据库中查询图书表总共有多少条数据，并给出结果。", "图书有多少"),
        ("你好，麻烦在数据库里查一下，犯罪图书有多少？谢谢！", "犯罪图书有多少"),
        ("围绕读者表，我想要知道男性和女性分别有多少人", "男性和女性读者分别有多少"),
        ("基于图书表，统计各体裁的图书数量", "各体裁的图书数量"),
        ("请问数据库中是否存在犯罪图书？", "犯罪图书有多少"),
        ("请用可视化的方法分析图书表中体裁的分布，并给出结果", "各体裁的图书数量，画个图"),
        ("How many books carry over 250 in pages?", "How many books have pages above 250?"),
    ],
)
def test_framing(dataset, framed, plain):
    (found,), (expected,) = readings(dataset, framed), readings(dataset, plain)
    assert found.is_sure and found.request == expected.request


@pytest.mark.parametrize(
    ("follow_up", "chart"),
    [
        ("Show that as a chart", "auto"),
        ("Can you plot that?", "auto"),
        ("Turn the result into a pie chart", "pie"),
        ("用图表展示", "auto"),
        ("做成饼图", "pie"),
        ("请以柱状图的形式呈现", "bar"),
    ],
)
def test_the_last_answer_as_a_chart(dataset, follow_up, chart):
    (last,) = readings(dataset, "number of books by genre")
    (found,) = readings(dataset, follow_up, last)
    assert (found.request.query, found.request.chart) == (last.request.query, chart)


def test_options_say_only_what_is_needed(dataset):
    assert options_for(readings(dataset, "pages by genre"), Voice("en")) == [
        "The average pages, for each genre",
        "The sum of pages, for each genre",
    ]
    assert "for each month of " in options_for(readings(dataset, "number of loans by month"), Voice("en"))[0]
