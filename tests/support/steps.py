"""Steps written by hand, for the checks that need no database."""

from iquery.records import Finding, Step


def step(sql=None, python=None, figure=None, extract=None, frame=None, warn=(), **rest):
    rest["warnings"] = [Finding(*finding) for finding in warn]
    if extract:
        return Step("extract_data", {"sql_query": extract, "df_name": frame}, **rest)
    if sql:
        return Step("sql_inter", {"sql_query": sql}, **rest)
    return Step("fig_inter" if figure else "python_inter", {"py_code": python or figure}, **rest)


def count(sql, value, *warn):
    return step(sql, columns=["n"], rows=[[value]], row_count=1, warn=warn)
