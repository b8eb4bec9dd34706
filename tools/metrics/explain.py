"""`explain_change`: the segments that account for a change, in words, a table and a chart."""

import re
import uuid
from dataclasses import fields
from pathlib import Path

from iquery.data.dataset import Dataset
from iquery.data.metrics import on_fitting_source
from iquery.errors import UsageError
from iquery.records import Explanation, Json, Step
from iquery.text import Language
from iquery.tools.metrics.query import TEXTS, as_texts
from iquery.tools.metrics.wording import closing_lines, effect_table, opening_lines
from iquery.tools.result_text import fenced, result_text
from iquery.tools.tool import Tool, ToolContext, text_parameters

_DESCRIPTION = (
    "Find the segments that account for a metric's change between two sets of rows, and draw a waterfall chart. "
    "metric: a name, or aggregates such as SUM(a) / COUNT(*). before, after: SQL conditions. by: only these columns."
)
_ASKS_WHY = re.compile(r"\b(?:why|how come|what (?:has )?changed)\b|为什么|为何|为啥|怎么会|归因", re.IGNORECASE)
_ASKS_FOR_CAUSE = re.compile(
    r"\b(?:expla(?:in|nation)|caus|driv|drove|reason|behind|account(?:s|ed)? for|contribut|responsible|attribut|led to"
    r"|break ?down|what happened)|原因|导致|造成|解释|因素|贡献|怎么",
    re.IGNORECASE,
)
_SPEAKS_OF_CHANGE = re.compile(
    r"\b(?:chang|differ|[id][ne]creas|declin|drop|f[ae]ll|r[io]se|rising|gr[oe]w|jump|spik|dip|surg|slump|shift|gap"
    r"|higher|lower|worse|better|up\b|down\b)|变|差|增|涨|升|降|跌|滑|减少|波动|异常",
    re.IGNORECASE,
)


def explain_change_tool() -> Tool:
    parameters = text_parameters("metric", "before", "after")
    parameters["properties"]["by"] = TEXTS
    return Tool(
        "explain_change", _DESCRIPTION, parameters, _run, offer=lambda question: "" if _calls_for_it(question) else None
    )


def explanation_of(args: Json, dataset: Dataset, language: Language, chart: Path | None) -> Explanation:
    from iquery.data.metrics.change import explain_change

    if chart and chart.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UsageError(f"A chart is saved as .png, .svg or .pdf, and {chart} is none of those.")
    given = args["metric"], args["before"], args["after"], as_texts(args.get("by"))
    found = on_fitting_source(dataset, lambda layer: explain_change(layer, *given))
    found.columns, found.rows = effect_table(found, language)
    found.row_count = len(found.rows)
    opening, closing = (fenced("\n".join(lines(found, language))) for lines in (opening_lines, closing_lines))
    found.output = "\n".join([opening, result_text(found.columns, found.rows), closing])
    if chart:
        from iquery.tools.metrics.waterfall import draw_waterfall

        draw_waterfall(found, language, chart)
        found.files = [str(chart.absolute())]
    return found


def _run(args: Json, context: ToolContext) -> Step:
    chart = context.folder / "figures" / f"waterfall-{uuid.uuid4().hex[:8]}.png"
    found = explanation_of(args, context.dataset, context.language, chart)
    return Step(**{field.name: getattr(found, field.name) for field in fields(Step)})


def _calls_for_it(question: str) -> bool:
    return bool(_ASKS_WHY.search(question) or (_ASKS_FOR_CAUSE.search(question) and _SPEAKS_OF_CHANGE.search(question)))
