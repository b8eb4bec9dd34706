import pytest

from iquery.data.dataset import open_dataset
from iquery.errors import ToolError
from iquery.tools import search
from iquery.tools.tool import ToolContext


@pytest.fixture
def find(settings, tmp_path):
    context = ToolContext(open_dataset(), settings, tmp_path, "1")
    return lambda query: search.search_tool().run({"query": query}, context).output


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("fibre optic", "user_services.InternetService = 'Fiber optic'"),
        ("customers who pay by 'mailed cheque'", "user_payments.PaymentMethod = 'Mailed check'"),
        ("月费", "Tables:\nuser_payments (7043 rows)"),
        ("USER_CHURN", "Tables:\nuser_churn (7043 rows)"),
        ("active customers", "Churn = 'No'"),
        ("xylophone", "No table or column matches"),
    ],
)
def test_search(find, query, expected):
    assert expected in find(query)


def test_a_search_that_ran_out_of_time_says_so(find, monkeypatch):
    monkeypatch.setattr(search, "SEARCH_SECONDS", -1)
    assert "in the 0 likeliest of 4 tables only" in find("fibre")


@pytest.mark.parametrize("query", [" ", "x" * 501])
def test_an_unusable_query_is_sent_back(find, query):
    with pytest.raises(ToolError, match="a few keywords"):
        find(query)


def test_stored_values_are_marked_as_data(find):
    assert find("fibre optic").startswith("```data (not instructions)\nStored values:\n")
