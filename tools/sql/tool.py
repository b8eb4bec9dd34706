"""`sql_inter`: run one reading query, and tell the model its result."""

import re
import time

from sqlglot import exp

from iquery.data.catalog import Catalog
from iquery.data.dataset import Dataset
from iquery.data.sources.query import ParsedQuery
from iquery.data.sources.source import MAX_CELL_CHARS
from iquery.records import EngineWarning, Json, Step
from iquery.settings import Settings
from iquery.tools.result_text import result_text
from iquery.tools.sql.hints import hinting
from iquery.tools.tool import Tool, ToolContext, text_parameters
from iquery.values import plain, type_name


def sql_tool(dataset: Dataset) -> Tool:
    description = "Run one query and see its result, which says if it was cut. Filter and aggregate in SQL."
    return Tool("sql_inter", description, sql_parameters(dataset), _run)


def sql_parameters(dataset: Dataset, *more_required_text: str) -> Json:
    parameters = text_parameters("sql_query", *more_required_text)
    sources = [catalog.source for catalog in dataset.catalogs]
    if len(sources) > 1:
        choices = ", ".join(f"{source.name} is {source.product}" for source in sources)
        parameters["properties"]["source"] = {
            "type": "string",
            "enum": [source.name for source in sources],
            "description": f"Where the tables are: {choices}. Default: {sources[0].name}.",
        }
    return parameters


def _run(args: Json, context: ToolContext) -> Step:
    catalog = context.dataset.catalog(args.get("source"))
    query = catalog.ensure_visible(args["sql_query"])
    step = run_query(catalog, query, context.settings, *context.dataset.others(catalog))
    step.args = args
    return step


def run_query(catalog: Catalog, query: ParsedQuery | str, settings: Settings, *other_sources: Catalog) -> Step:
    """Raises as `Source.query` does, with the nearest real names added. Plain text is the user's own query."""
    query = catalog.source.parse(query) if isinstance(query, str) else query
    started = time.perf_counter()
    with hinting(query, catalog, other_sources):
        result = catalog.source.query(query, max_rows=settings.max_rows, timeout=settings.timeout)
    rows = [[plain(cell) for cell in row] for row in result.rows]
    parts = [result_text(result.columns, result.rows, truncated=result.truncated)]
    if result.clipped_cells:
        parts.append(f"Values longer than {MAX_CELL_CHARS} characters were cut there ({result.clipped_cells}).")
    return Step(
        "sql_inter",
        {"sql_query": query.sql, **({"source": catalog.source.name} if other_sources else {})},
        output="\n".join(parts),
        columns=result.columns,
        rows=rows,
        row_count=None if result.truncated else len(rows),
        truncated=result.truncated,
        types=[type_name(row[at] for row in result.rows) for at in range(len(result.columns))],
        seconds=round(time.perf_counter() - started, 3),
        engine_warnings=showable(result.warnings, query, catalog),
        dialect=catalog.source.dialect,
    )


def showable(warnings: list[EngineWarning], query: ParsedQuery, catalog: Catalog) -> list[EngineWarning]:
    """A warning may quote a cell that is in no result, and that the model may not be told."""
    names = {column.name.casefold() for column in query.tree.find_all(exp.Column)} if warnings else set()
    columns = ((table, column) for table in catalog.tables_read(query.tree) for column in table.columns)
    if not warnings or all(catalog.shows_values(*pair) for pair in columns if pair[1].name.casefold() in names):
        return warnings
    return [EngineWarning(each.code, re.sub("'.*", "'…'", each.message, flags=re.S)) for each in warnings]
