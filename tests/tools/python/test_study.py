"""A whole churn study of IBM's Telco rows on MariaDB, each half in a process of its own."""

import csv
from pathlib import Path

from PIL import Image

from iquery.tools.result_text import unfenced
from support.cli import iquery
from support.endpoint import call, python, say
from support.needs import shared

CUSTOMERS = """SELECT p.customerID, Contract, tenure, MonthlyCharges, TotalCharges, Churn
FROM user_payments p JOIN user_churn c ON c.customerID = p.customerID"""
FIND_BLANKS = """customers['TotalCharges'] = pd.to_numeric(customers.TotalCharges, errors='coerce')
def churned(frame):
    return frame.Churn == 'Yes'
customers.TotalCharges.isna().sum()"""
CHART = """rate = (100 * churned(customers).groupby(customers.Contract).mean()).round(1)
rate.plot.bar(title='各合同类型的流失率', ylabel='流失率 (%)')
plt.show()"""
FIT = """from sklearn.linear_model import LogisticRegression
customers['TotalCharges'] = customers.TotalCharges.fillna(0)
features = pd.get_dummies(customers[['Contract', 'tenure', 'MonthlyCharges']])
model = LogisticRegression(max_iter=1000).fit(features, churned(customers))
customers['risk'] = model.predict_proba(features)[:, 1]
customers.to_csv('risk.csv', index=False)
round(model.score(features, churned(customers)), 2)"""


def test_a_churn_study_across_two_processes(mariadb, endpoint):
    assert iquery("demo", mariadb.url, "--csv", shared("telco/Telco-Customer-Churn.csv")).status == 0

    endpoint.script(
        call("extract_data", sql_query=CUSTOMERS, df_name="customers"),
        python(FIND_BLANKS),
        say("Of 7,043 customers, 11 have a blank TotalCharges."),
    )
    first = iquery("ask", "Are values missing?", "--db", mariadb.url, "--thread", "study", "--json").json
    extracted, counted = first["steps"]
    assert (first["status"], first["warnings"]) == ("answered", [])
    assert (extracted["row_count"], unfenced(counted["output"])) == (7043, "11")

    endpoint.script(call("fig_inter", py_code=CHART), python(FIT), say("Month-to-month contracts churn most: 42.7%."))
    second = iquery("ask", "Chart churn by contract, and model it", "--thread", "study", "--json").json
    chart, fitted = second["steps"]
    assert (second["status"], second["warnings"]) == ("answered", [])
    assert "customers: DataFrame, 7043 rows" in endpoint.text(3) and "scikit-learn" in endpoint.text(3)
    assert "各合同类型的流失率" in chart["output"] and "Glyph" not in chart["output"]
    assert "Month-to-month = 42.7, One year = 11.3, Two year = 2.8" in chart["output"]
    assert Image.open(*chart["files"]).format == "PNG"
    assert 0.75 < float(unfenced(fitted["output"]).splitlines()[0]) < 0.85
    with Path(*fitted["files"]).open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 7043 and sum(row["TotalCharges"] == "0.0" for row in rows) == 11
    assert all(0 < float(row["risk"]) < 1 for row in rows)
