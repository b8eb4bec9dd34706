"""The Python that draws charts. Names enter it only through `repr`, so the data's text never becomes code."""

from collections.abc import Sequence

from iquery.models.builtin.answer.voice import Voice
from iquery.models.builtin.answer.work import Job, Move
from iquery.models.builtin.language import vocabulary
from iquery.models.builtin.query import Compare, Field, Measure, Query
from iquery.records import Step

FRAME = "chart_data"
_MOST_BARS = 30
_NUMBERS = f'{FRAME}.apply(pd.to_numeric, errors="coerce").astype(float)'

CORRELATIONS = f"""\
matrix = {_NUMBERS}.corr()
pairs = [(a, b, matrix.at[a, b]) for i, a in enumerate(matrix) for b in matrix.columns[i + 1 :]]
pairs = pd.DataFrame(pairs, columns=["x", "y", "r"]).dropna()
pairs.sort_values("r", key=abs, ascending=False, ignore_index=True)"""


def _figure(*lines: str) -> Move:
    return Move("fig_inter", {"py_code": "\n".join(filter(None, lines))})


def axis_label(item: Field | Measure, say: Voice) -> str:
    match item:
        case Field():
            return say(f"reading.{item.part}") if item.part else item.column
        case Measure("metric"):
            return item.name
        case Measure("share", _, Compare(Field(column=column), "in", values)):
            is_flag = len(values) == 1 and vocabulary().says(str(values[0]), "yes")
            return say("chart.share_of", name=column if is_flag else f"{column} = {', '.join(map(str, values))}")
        case Measure(function, Field(column=column)) if function != "count":
            return say(f"chart.{function}", of=column)
    return say(f"chart.{item.function}")


def comparison(query: Query, step: Step, kind: str, job: Job) -> Move:
    """A figure for each group: bars, a line through time, or a pie."""
    at = query.outputs.index(query.measures[0]) if query.measures else len(query.outputs) - 1
    group, y = query.outputs[0], step.columns[at]
    is_time = isinstance(group, Field) and (group.role == "date" or job.domain.is_year(group))
    is_long_scale = isinstance(group, Field) and group.role == "number" and (step.row_count or 0) > _MOST_BARS
    if kind not in ("bar", "line", "pie"):
        kind = "line" if (is_time or is_long_scale) and not query.order else "bar"
    x_label, y_label = axis_label(group, job.say), axis_label(query.outputs[at], job.say)
    has_series = at == 2 and len(query.groups) == 2 and not query.limit and kind != "pie"
    index = step.columns[: 2 if has_series else max(at, 1)]
    lines = [f"values = {FRAME}.set_index({index if len(index) > 1 else index[0]!r})[{y!r}].astype(float)"]
    lines.append("values = values.unstack()" if has_series else "")
    title = job.say("chart.by", measure=y_label, group=x_label)
    if kind == "pie":
        return _figure(*lines, f'ax = values.plot.pie(autopct="%.1f%%", title={title!r}, ylabel="")')
    if kind == "line":
        return _figure(
            *lines, 'ax = values.plot(marker="o")', f"ax.set(title={title!r}, xlabel={x_label!r}, ylabel={y_label!r});"
        )
    if (step.row_count or 0) > _MOST_BARS:
        lines.append(f"values = values.head({_MOST_BARS})")
        title += f" ({job.say('reading.limit', count=_MOST_BARS)})"
    is_whole = isinstance(measure := query.outputs[at], Measure) and measure.function in ("count", "distinct")
    return _figure(
        *lines,
        "ax = values.iloc[::-1].plot.barh()",
        f"for bars in ax.containers:\n    ax.bar_label(bars, fmt={'{:,.0f}' if is_whole else '{:,.2f}'!r}, padding=3)",
        "ax.margins(x=0.12)",
        f"ax.set(title={title!r}, xlabel={y_label!r}, ylabel={x_label!r});",
    )


def histograms(columns: Sequence[str], say: Voice) -> Move:
    titles = {column: say("chart.distribution", field=column) for column in columns}
    return _figure(
        f"numbers = {_NUMBERS}",
        f"for column, title in {titles!r}.items():",
        "    _, ax = plt.subplots()",
        "    ax.hist(numbers[column].dropna(), bins=30)",
        f"    ax.set(title=title, xlabel=column, ylabel={say('chart.count')!r})",
    )


def scatter(columns: Sequence[str], say: Voice) -> Move:
    x, y = columns
    title = say("chart.against", first=x, second=y)
    return _figure(f"ax = {_NUMBERS}.plot.scatter(x={x!r}, y={y!r}, s=10, alpha=0.4, title={title!r})")


def heat_map(say: Voice) -> Move:
    return _figure(
        "fig, ax = plt.subplots()",
        'fig.colorbar(ax.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1))',
        'ax.set_xticks(range(len(matrix)), matrix.columns, rotation=45, ha="right")',
        "ax.set_yticks(range(len(matrix)), matrix.columns)",
        "ax.grid(False)",
        f"ax.set_title({say('chart.correlation')!r});",
    )


def by_feature(columns: Sequence[str], label: str) -> Move:
    """One panel for each feature, from rows of feature, group, size and figure."""
    feature, group, _, value = columns
    return _figure(
        f"panels = list({FRAME}.groupby({feature!r}, sort=False))",
        "fig, axes = plt.subplots(len(panels), sharex=True, squeeze=False, figsize=(8, 1 + 1.6 * len(panels)))",
        "for ax, (name, rows) in zip(axes.flat, panels):",
        f"    rows = rows.dropna().astype({{{value!r}: float}}).sort_values({value!r})",
        f'    ax.bar_label(ax.barh(rows[{group!r}], rows[{value!r}]), fmt="{{:,.1f}}", padding=3)',
        "    ax.set_title(name)",
        f"ax.set_xlabel({label!r});",
    )
