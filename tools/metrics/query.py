"""`query_metrics`: compile metrics to one query, and run it as any other."""

from collections.abc import Sequence
from dataclasses import replace

from iquery.data.dataset import Dataset
from iquery.data.metrics import SemanticLayer, defined_metrics, metrics_named, on_fitting_source
from iquery.data.metrics.compiler import COMPARISONS, CompiledMetrics, compile_metrics
from iquery.records import Call, Json, Step
from iquery.settings import Settings
from iquery.text import one_line, shorten
from iquery.tools.sql.tool import run_query
from iquery.tools.tool import Tool

TEXTS = {"type": "array", "items": {"type": "string"}}
_PARAMETERS = {
    "metrics": TEXTS,
    "by": TEXTS,
    "where": {"type": "string"},
    "compare": {"type": "string", "enum": list(COMPARISONS), "description": "Add the period or year before."},
}
_DESCRIPTION = (
    "Compute metrics as the team defined them; the joins are made for you. by: table.column, or a date's periods as "
    "table.column:month (day to year). where: a SQL condition or a business term. Use it, not your own SQL, for: "
)
_LISTED_CHARS = 1000


def query_metrics_tool(dataset: Dataset) -> Tool:
    def offer(question: str) -> str | None:
        metrics, is_demo = defined_metrics(dataset), dataset.primary.dictionary.is_demo
        if not (metrics_named(question, metrics) if is_demo else metrics):
            return None
        return shorten(
            "; ".join(f"{each.name} = {each.expression}" if is_demo else each.name for each in metrics), _LISTED_CHARS
        )

    return Tool(
        "query_metrics",
        _DESCRIPTION,
        {"type": "object", "properties": _PARAMETERS, "required": ["metrics"]},
        lambda args, context: metrics_step(args, context.dataset, context.settings),
        offer=offer,
        compile=lambda args: _compiled(args, dataset)[0],
    )


def metrics_step(args: Json, dataset: Dataset, settings: Settings) -> Step:
    """Raises as a query does. `sql_query` is among the arguments once the user has edited the compiled query."""
    call, compiled = _compiled(args, dataset)
    catalog = dataset.catalog(call.args.get("source"))
    step = run_query(catalog, catalog.ensure_visible(call.code), settings, *dataset.others(catalog))
    if call.code != compiled.sql:
        return replace(step, tool=call.tool, args=call.args)
    told = [*(f"{metric.name} = {one_line(metric.expression)}" for metric in compiled.metrics), *compiled.notes]
    return replace(
        step, tool=call.tool, args=call.args, sql=call.sql, notes=compiled.notes, output="\n".join([*told, step.output])
    )


def as_texts(given: str | Sequence[str] | None) -> list[str]:
    return [text for text in ([given] if isinstance(given, str) else given or ()) if text.strip()]


def _compiled(args: Json, dataset: Dataset) -> tuple[Call, CompiledMetrics]:
    def compile_for(layer: SemanticLayer) -> tuple[Call, CompiledMetrics]:
        metrics, by = as_texts(args["metrics"]), as_texts(args.get("by"))
        compiled = compile_metrics(layer, metrics, by, args.get("where"), args.get("compare"))
        source = {"source": layer.catalog.source.name} if dataset.others(layer.catalog) else {}
        return Call("query_metrics", {**args, **source}, sql=compiled.sql), compiled

    return on_fitting_source(dataset, compile_for)
