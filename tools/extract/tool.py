"""`extract_data`: a query's whole result as a DataFrame in the workspace."""

import keyword
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from iquery.data.dataset import Dataset
from iquery.errors import ToolError
from iquery.paths import extract_file
from iquery.records import Call, Json, Step
from iquery.text import shorten
from iquery.tools.python.tool import UNDONE
from iquery.tools.result_text import result_text
from iquery.tools.sql.hints import hinting
from iquery.tools.sql.tool import showable, sql_parameters
from iquery.tools.tool import Tool, ToolContext

if TYPE_CHECKING:
    from iquery.tools.python.worker.workspace import Workspace

_NAME = "extract_data"
_ROWS_SHOWN, _ROWS_KEPT = 5, 20
_HEADER_CHARS = 1000
_LIBRARIES = "import pandas\nimport pyarrow.compute"


def extract_tool(dataset: Dataset) -> Tool:
    description = "Load a SELECT's whole result into the pandas DataFrame df_name, for python_inter and fig_inter."
    return Tool(_NAME, description, sql_parameters(dataset, "df_name"), _run)


def _run(args: Json, context: ToolContext) -> Step:
    from iquery.tools.extract.file import write_extract
    from iquery.tools.python.worker.workspace import run_step

    name = _variable_name(args["df_name"])
    catalog = context.dataset.catalog(args.get("source"))
    query = catalog.ensure_visible(args["sql_query"])

    def work(workspace: "Workspace") -> Step:
        workspace.warm_up(_LIBRARIES)
        with workspace.folders.delivery() as path:
            with hinting(query, catalog, context.dataset.others(catalog)):
                notes, warnings = write_extract(catalog.source, query, path, context.settings, context.progress)
            max_rows = min(_ROWS_KEPT, context.settings.max_rows)
            outcome = workspace.perform(_LIBRARIES, do="receive", name=name, path=str(path), max_rows=max_rows)
            if not outcome.error:
                kept = extract_file(context.folder, workspace.next_revision)
                kept.parent.mkdir(exist_ok=True)
                path.replace(kept)
        notes += outcome.notes
        if outcome.error or not (table := outcome.reply.table):
            advice = f"{name} could not be loaded. Select fewer rows or columns, or aggregate in SQL."
            return Step(_NAME, args, "error", "\n".join([outcome.error or "", advice, UNDONE, *notes]))
        rows = table.rows[:max_rows]
        parts = [
            f"{name} is a DataFrame of {table.row_count} rows and {len(table.columns)} columns: the whole result.",
            f"dtypes: {shorten(_types(table.columns, outcome.reply.types), 3000)}",
            shorten("\n".join(notes), 1500),
            result_text(table.columns, rows[:_ROWS_SHOWN], row_count=table.row_count, max_chars=2500),
        ]
        output = "\n".join(filter(None, parts))
        step = Step(_NAME, args, "ok", output, table.columns, rows, table.row_count, dialect=catalog.source.dialect)
        step.engine_warnings = showable(warnings, query, catalog)
        return step

    return run_step(Call(_NAME, args), context, work)


def _types(columns: Sequence[str], kinds: Sequence[str]) -> str:
    """The commonest type is said once, where the rows' header is sure to name every column."""
    common, count = max(Counter(kinds).items(), key=lambda item: item[1], default=("", 0))
    is_grouped = count > 2 and sum(map(len, columns)) + len(columns) < _HEADER_CHARS
    named = [f"{name}: {kind}" for name, kind in zip(columns, kinds, strict=False) if not is_grouped or kind != common]
    return "; ".join([*named, f"{'all others' if named else 'all'}: {common}"] if is_grouped else named)


def _variable_name(given: str) -> str:
    name = unicodedata.normalize("NFKC", given.strip())  # As Python reads a name.
    if not name.isidentifier() or keyword.iskeyword(name) or name.startswith("__") or name in ("pd", "np", "plt"):
        raise ToolError(f"df_name can't be {shorten(given, 60)!r}. Use a free Python name, such as customers.")
    return name
