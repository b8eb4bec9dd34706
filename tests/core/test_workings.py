import pytest
from hypothesis import given
from hypothesis import strategies as st

from iquery.workings import WorkingFilter, WrittenWorking, split_workings, without_workings


def test_each_working_is_kept_with_its_place():
    assert split_workings("5%[=1/20] of\n20 [= sum(n) ].") == (
        "5% of\n20.",
        [WrittenWorking(2, "1/20"), WrittenWorking(8, "sum(n)")],
    )


@pytest.mark.parametrize(
    ("draft", "shown"),
    [
        ("占5%【=1/20】，共20［=sum(n)］人", "占5%，共20人"),
        ("5%`[=1/20]` of it", "5% of it"),
        ("5%[=sum(df['n'])/20] of it", "5% of it"),
        ("5%[=1/20 of it\nand 6%[=3/", "5% of it\nand 6%"),
        ("- a\n\n    5%[=1/20]", "- a\n\n    5%"),
        ("A lone ` and 5%[=1/20]", "A lone ` and 5%"),
    ],
)
def test_no_form_of_a_working_is_shown(draft, shown):
    assert without_workings(draft) == shown


@pytest.mark.parametrize(
    "text",
    [
        "```r\na[=1]\n```\n",
        "1. Run:\n   ~~~\n   a[=1]\n   ~~~",
        "So:\n\n    a[=1]",
        "Write `a[=1]` or ``b`[=2]``.",
        r"A cell holds 5\[=1\], a [link](x) and [1].",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert without_workings(text) == text


@given(
    st.lists(
        st.lists(st.sampled_from([*"[=]`\n ~\\-1.a", "```", "[=1]", "    "]), max_size=4).map("".join), max_size=12
    )
)
def test_a_stream_shows_the_same_however_it_is_cut(pieces):
    reader = WorkingFilter()
    shown = "".join(map(reader.feed, pieces)) + reader.close()
    assert (shown, reader.workings) == split_workings("".join(pieces))
