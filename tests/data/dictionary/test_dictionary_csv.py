"""Column descriptions in CSV, as spreadsheets save them."""

import pytest

from iquery.errors import SetupError


def city(new_agent, tmp_path, text):
    (tmp_path / "orders.csv").write_text(text)
    return new_agent(dictionary=tmp_path / "orders.csv").dataset().primary.table("orders").column("city")


def test_the_stored_name_wins_wherever_it_stands(new_agent, tmp_path):
    column = city(new_agent, tmp_path, "sep=;\ncolumn_name;original_column_name;description\ntown;city;Where it went\n")
    assert (column.description, column.synonyms[0]) == ("Where it went", "town")


@pytest.mark.parametrize(
    ("text", "cause"),
    [('column,description\nid,"the key\ncity,Where it went\n', "never closes.*'id'"), ("\n", "empty")],
)
def test_a_broken_file_is_named(new_agent, tmp_path, text, cause):
    with pytest.raises(SetupError, match=cause):
        city(new_agent, tmp_path, text)
