"""Whether a query still fits a database, found without running it."""

from sqlglot import TokenType, exp, tokenize

from iquery.data.catalog import Catalog
from iquery.data.sources.guard import parse_query
from iquery.errors import QueryError, QueryTimeout, Refused
from iquery.text import one_line, shorten

_PLANNING_SECONDS = 5
_CAN_EXPLAIN = ("sqlite", "mysql", "postgres", "duckdb", "trino")


def misfit(catalog: Catalog, sql: str) -> str | None:
    """Why the query can no longer run, or None."""
    source = catalog.source
    try:
        tree = parse_query(sql, source.dialect)
        catalog.ensure_visible(sql)
        if isinstance(tree, exp.Query) and source.dialect in _CAN_EXPLAIN:
            source.query(_dry_run(sql, source.dialect), max_rows=1, timeout=_PLANNING_SECONDS)
    except QueryTimeout:
        return None
    except (QueryError, Refused) as error:
        return shorten(one_line(str(error)), 300)
    return _lost_quoted_column(catalog, tree) if source.dialect == "sqlite" else None


def _dry_run(sql: str, dialect: str) -> str:
    if dialect != "sqlite":
        return f"EXPLAIN {sql}"
    # SQLite's EXPLAIN goes by the schema that its connection last read.
    last = next(token for token in reversed(tokenize(sql, dialect)) if token.token_type is not TokenType.SEMICOLON)
    return f"SELECT 1 FROM ({sql[: last.end + 1]}) LIMIT 0"


def _lost_quoted_column(catalog: Catalog, tree: exp.Expr) -> str | None:
    """SQLite reads the quoted name of a dropped column as text, and raises no error."""
    tables = [catalog.table(table.name) for table in tree.find_all(exp.Table)]
    known = {column.name.casefold() for table in tables if table for column in table.columns}
    known |= {name.name.casefold() for name in tree.find_all(exp.Identifier) if not isinstance(name.parent, exp.Column)}
    for column in tree.find_all(exp.Column):
        meant_as_text = column.arg_key in ("expression", "expressions") and isinstance(column.parent, exp.Predicate)
        if column.this.args.get("quoted") and not meant_as_text and column.name.casefold() not in known:
            return f"There is no column {column.name!r}."
    return None
