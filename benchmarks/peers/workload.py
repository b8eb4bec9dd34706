"""The questions, each with the queries that the scripted model writes for it."""

from dataclasses import dataclass
from itertools import count

from iquery.data.demo import demo_dictionary

DICTIONARY_CHARS = 3500
_MORE_TERMS = """\
- **loyal customer** (老客户): has stayed four years or more, `tenure >= 48`.
- **high spender** (高消费客户): pays over ninety dollars a month, `MonthlyCharges > 90`.
- **long contract** (长期合同): bound for a year or more, `Contract IN ('One year', 'Two year')`.
- **offline customer** (无网络客户): takes the phone service alone, `InternetService = 'No'`.
- **family account** (家庭客户): has a partner and dependents, `Partner = 'Yes' AND Dependents = 'Yes'`.
- **viewer** (流媒体用户): streams either kind, `StreamingTV = 'Yes' OR StreamingMovies = 'Yes'`.
- **monthly revenue** (月收入): the sum of the monthly charges of active customers, before tax and discounts.
- **revenue at risk** (风险收入): the monthly revenue of those who pay month to month, and so may leave at any time.
- **retention rate** (留存率): customers who stayed as a share of all in the group, as a percentage.
- **paper customer** (纸质账单客户): still gets the bill by post, `PaperlessBilling = 'No'`.
"""


@dataclass(frozen=True)
class Question:
    text: str
    queries: tuple[str, ...]


def question(text, *queries):
    return Question(text, queries)


def dictionary_text():
    """The demo's dictionary, with business terms added until it has the stated length."""
    text = demo_dictionary().read_text(encoding="utf-8")
    for term in _MORE_TERMS.splitlines(keepends=True):
        text += term if len(text) < DICTIONARY_CHARS else ""
    assert len(text) >= DICTIONARY_CHARS, len(text)
    return text


def _churn_by(table, column):
    return (
        f"SELECT t.{column}, COUNT(*) AS customers, SUM(c.Churn = 'Yes') AS churned FROM {table} t "
        f"JOIN user_churn c ON c.customerID = t.customerID GROUP BY t.{column} ORDER BY churned DESC"
    )


SENIOR_MEN = question(
    "How many senior men are there?",
    "SELECT COUNT(*) AS n FROM user_demographics WHERE SeniorCitizen = 1 AND gender = 'Male'",
)
CONVERSATION = [
    SENIOR_MEN,
    question("And senior women?", SENIOR_MEN.queries[0].replace("Male", "Female")),
    question("How many customers have churned?", "SELECT COUNT(*) AS n FROM user_churn WHERE Churn = 'Yes'"),
    question("Break that down by contract.", _churn_by("user_payments", "Contract")),
    question("Now by payment method.", _churn_by("user_payments", "PaymentMethod")),
    question("And by internet service?", _churn_by("user_services", "InternetService")),
    question(
        "What is the average monthly charge on each contract?",
        "SELECT Contract, ROUND(AVG(MonthlyCharges), 2) AS charge FROM user_payments GROUP BY Contract",
    ),
    question(
        "Which five customers pay the most each month?",
        "SELECT customerID, MonthlyCharges FROM user_payments ORDER BY MonthlyCharges DESC, customerID LIMIT 5",
    ),
    question("Does tech support make a difference to churn?", _churn_by("user_services", "TechSupport")),
    question("How many new customers are there?", "SELECT COUNT(*) AS n FROM user_payments WHERE tenure <= 12"),
]
_serial = count(1)


def unseen():
    """A question and a query that have not been asked before, so that no cache of either helps."""
    dollars = 20 + next(_serial) / 100
    return question(
        f"How many customers on a monthly contract pay over {dollars:.2f} dollars?",
        f"SELECT COUNT(*) AS n FROM user_payments WHERE Contract = 'Month-to-month' AND MonthlyCharges > {dollars:.2f}",
    )


def bulky(steps=8):
    """Each step gives a different 4 KB of rows."""
    offsets = [next(_serial) * 37 % 6900 for _ in range(steps)]
    query = "SELECT customerID, Contract, PaymentMethod, tenure, MonthlyCharges FROM user_payments LIMIT 70 OFFSET {}"
    return question(f"Look through the accounts, from number {offsets[0]} on.", *map(query.format, offsets))
