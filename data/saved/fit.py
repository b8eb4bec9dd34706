"""Whether a query still fits a database, found without running it."""

from sqlglot import TokenType, exp, tokenize

from iquery.data.catalog import Catalog
from iquery.errors import QueryError, QueryTimeout, Refused
from iquery.text import one_line, shorten

_PLANNING_SECONDS = 5
_CAN_EXPLAIN = ("sqlite", "mysql", "postgres", "duckdb", "trino")


def misfit(catalog: Catalog, sql: str) -> str | None:
    """Why the query can no longer run, or None."""
    source = catalog.source
    try:
        tree = catalog.ensure_visible(sql).tree
        if isinstance(tree, exp.Query) and source.dialect in _CAN_EXPLAIN:
            source.query(_dry_run(sql, source.dialect), max_rows=1, timeout=_PLANNING_SECONDS)
    except QueryTimeout:
        return None
    except (QueryError, Refused) as error:
        return shorten(one_line(str(error)), 300)
    return None


def _dry_run(sql: str, dialect: str) -> str:
    if dialect != "sqlite":
        return f"EXPLAIN {sql}"
    # SQLite's EXPLAIN goes by the schema that its connection last read.
    last = next(token for token in reversed(tokenize(sql, dialect)) if token.token_type is not TokenType.SEMICOLON)
    return f"SELECT 1 FROM ({sql[: last.end + 1]}) LIMIT 0"
