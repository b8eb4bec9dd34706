"""Open requests, worked through as a plan: what goes with a target, and the profile of a table."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from iquery.models.builtin.answer import charts, inspections
from iquery.models.builtin.answer.inspections import count_as, labelled, union
from iquery.models.builtin.answer.voice import capitalized, cited, code, escaped, figure, paragraphs
from iquery.models.builtin.answer.work import Job, Work
from iquery.models.builtin.language import entries
from iquery.models.builtin.query import Compare, Field, Hop, Measure, Not, Query, Request, fields_in
from iquery.models.builtin.render import Renderer, name_of, render
from iquery.records import Step

Stage = Callable[[], Work[str]]

_MOST_GROUPS = 12
_MOST_FEATURES = 40
_CHARTED, _REPORTED = 4, 8
_LEAST_SHARE = 0.02  # A smaller group is too noisy to quote as the highest or the lowest.


@dataclass(frozen=True)
class Group:
    name: str
    size: int
    value: float
    shown: str  # The value as the answer gives it.


def spread(groups: Sequence[Group]) -> float:
    """The variance between the groups. For one target it ranks features as the share of variance explained does."""
    size = sum(group.size for group in groups)
    mean = sum(group.size * group.value for group in groups) / size
    return sum(group.size * (group.value - mean) ** 2 for group in groups) / size


class Study:
    """`stages` are the plan's steps by their wording, so that an edited plan runs what it keeps, in its own order."""

    def __init__(self, request: Request, job: Job) -> None:
        self.job, self.domain, self.say = job, job.domain, job.say
        self.tables = request.tables
        self.fields = [field for table in self.tables for field in self.domain.fields(table)]
        self.target = request.query.measures[0] if request.query else Measure("count")
        self._ranked: list[tuple[Field, list[Group]]] | None = None
        scope = Request(tables=self.tables)
        stages: dict[str, Stage] = {
            "missing": lambda: inspections.missing(scope, job),
            "duplicates": lambda: inspections.duplicates(scope, job),
        }
        if request.query:
            stages |= {stage.__name__: stage for stage in (self.overall, self.features, self.chart, self.findings)}
        else:
            stages |= {"categories": self.common_values} if self.categories else {}
            stages |= {"numbers": self.numbers, "histograms": self.histograms} if self.quantities else {}
        self.measure = job.describe.value(self.target)
        self.stages = {self.say(f"study.{name}", target=self.measure): stage for name, stage in stages.items()}

    @property
    def quantities(self) -> list[Field]:
        return [field for field in self.fields if self.domain.is_quantity(field)][:_MOST_FEATURES]

    @property
    def categories(self) -> list[Field]:
        few = (f for f in self.fields if 1 < (p := self.domain.profile(f)).distinct <= _MOST_GROUPS and not p.unique)
        return [field for field in few if not self.domain.is_quantity(field)][:_MOST_FEATURES]

    def _hops(self, *fields: Field) -> tuple[Hop, ...]:
        twins = self.domain.twins(self.tables[0])
        return tuple(dict.fromkeys(twins[field.table] for field in fields if field.table != self.tables[0]))

    def _figure(self, step: Step, row: int) -> str:
        return cited(step, row, -1, figure(step.rows[row][-1], percent=self.target.function == "share"))

    def overall(self) -> Work[str]:
        query = Query(self.tables[0], (self.target,), self._hops(*fields_in(self.target)))
        step = yield self.job.sql(render(query, self.domain))
        text = self.say("answer.figure", measure=self.measure, value=f"**{self._figure(step, 0)}**")
        return capitalized(self.say("answer.sentence", text=text))

    def _by_feature(self, features: Sequence[Field]) -> str:
        """A category by its values; a quantity by whether it is above its average."""
        renderer, selects = Renderer(self.domain, qualify=len(self.tables) > 1), []
        for field in features:
            group: exp.Expr = exp.cast(renderer.column(field), "TEXT")
            if self.domain.is_quantity(field):
                above = renderer.compare(Compare(field, ">", (Query(field.table, (Measure("avg", field),)),)))
                high, low = (exp.convert(self.say(f"study.{side}")) for side in ("above", "below"))
                group = exp.case().when(above, high).else_(low)
            label, value = labelled(feature=self._name(field)), renderer.named(self.target, name_of(self.target))
            outputs = [*label, exp.alias_(group, "category"), count_as("row_count"), value]
            hops = self._hops(field, *fields_in(self.target))
            known = [Not(Compare(read, "blank")) for read in (field, self.target.of) if isinstance(read, Field)]
            selects.append(renderer.rows(outputs, self.tables[0], hops, known).group_by("2"))
        return union(selects, self.job)

    def _name(self, field: Field) -> str:
        is_shared = sum(other.column == field.column for other in self.fields) > 1
        return f"{field.table}.{field.column}" if is_shared else field.column

    def ranked(self) -> Work[list[tuple[Field, list[Group]]]]:
        if self._ranked is None:
            features = {
                self._name(f): f for f in (*self.categories, *self.quantities) if f not in fields_in(self.target)
            }
            groups: dict[str, list[Group]] = defaultdict(list)
            if features:
                step = yield self.job.sql(self._by_feature(list(features.values())))
                for row, (feature, name, size, value) in enumerate(step.rows):
                    if value is not None:
                        groups[feature].append(Group(name, size, float(value), self._figure(step, row)))
            compared = [(features[name], found) for name, found in groups.items() if len(found) > 1]
            self._ranked = sorted(compared, key=lambda pair: -spread(pair[1]))
        return self._ranked

    def features(self) -> Work[str]:
        yield from self.ranked()
        return ""

    def chart(self) -> Work[str]:
        if ranked := (yield from self.ranked()):
            frame = yield self.job.extract(self._by_feature([field for field, _ in ranked[:_CHARTED]]), charts.FRAME)
            yield charts.by_feature(frame.columns, charts.axis_label(self.target, self.say))
        return ""

    def findings(self) -> Work[str]:
        rows = []
        for field, groups in (yield from self.ranked())[:_REPORTED]:
            least = _LEAST_SHARE * sum(group.size for group in groups)
            low, *others = sorted((group for group in groups if group.size >= least), key=lambda group: group.value)
            for high in others[-1:]:
                rows.append([code(self._name(field)), code(high.name), high.shown, code(low.name), low.shown])
        if not rows:
            return self.say("study.no_findings")
        top = dict(zip(("feature", "high", "high_value", "low", "low_value"), rows[0], strict=True))
        cells = [[cell.replace("|", r"\|") for cell in row] for row in rows]
        return paragraphs(
            self.say("study.top", target=self.measure, **top),
            self.say.table(entries(self.say("study.headers")), cells),
            self.say("study.caution"),
        )

    def numbers(self) -> Work[str]:
        renderer, selects = Renderer(self.domain, qualify=False), []
        for field in self.quantities:
            figures = (renderer.named(Measure(name, field), f"{name}_value") for name in ("min", "avg", "max"))
            selects.append(renderer.rows([*labelled(column_name=self._name(field)), *figures], field.table))
        step = yield self.job.sql(union(selects, self.job))
        rows = [
            [escaped(name), *(cited(step, row, at) for at in (1, 2, 3))] for row, (name, *_) in enumerate(step.rows)
        ]
        return self.say.table(entries(self.say("study.number_headers")), rows, most=_MOST_FEATURES)

    def common_values(self) -> Work[str]:
        renderer, selects = Renderer(self.domain, qualify=False), []
        for field in self.categories:
            value = exp.alias_(exp.cast(renderer.column(field), "TEXT"), "category")
            outputs = [*labelled(column_name=self._name(field)), value, count_as("row_count")]
            selects.append(renderer.rows(outputs, field.table).group_by("2"))
        step = yield self.job.sql(union(selects, self.job))
        commonest = {
            name: (value, row) for row, (name, value, _) in sorted(enumerate(step.rows), key=lambda pair: pair[1][2])
        }
        rows = [
            [escaped(name), escaped(commonest[name][0]), cited(step, commonest[name][1], 2)]
            for name in map(self._name, self.categories)
            if name in commonest
        ]
        return self.say.table(entries(self.say("study.category_headers")), rows, most=_MOST_FEATURES)

    def histograms(self) -> Work[str]:
        fields = self.quantities[:_CHARTED]
        query = Query(self.tables[0], tuple(fields), self._hops(*fields))
        frame = yield self.job.extract(render(query, self.domain), charts.FRAME)
        yield charts.histograms(frame.columns, self.say)
        return ""
