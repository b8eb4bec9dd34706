"""Rows that sum up other rows, which a query's sum would count twice.

A row leaves the data only if its label or shape says that it is a total, and its arithmetic agrees. A row that has
only the one or the other stays, and is marked so that the checks can catch a sum over it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise

from iquery.data.files.grid import GridRow, cells_sql
from iquery.data.files.layout.arithmetic import TotalCandidate, add_up, opens_balance, statistics_among
from iquery.data.files.layout.figures import MAX_ROWS, FigureRow, TableFigures, agree
from iquery.data.files.layout.header import Body
from iquery.data.files.layout.labels import (
    MAX_LABEL_BYTES,
    STATISTIC,
    TOTAL,
    is_balance,
    is_bare_total,
    is_result,
    is_summary_label,
    may_be_transfer,
    names_everything,
    statistic_of,
)
from iquery.data.files.layout.table import GridTable, TotalLabels, among_sql
from iquery.data.files.layout.trees import find_tree, mark_tree
from iquery.data.files.names import counted, listed, literal, shown
from iquery.data.files.types.cells import kind_of

_FEW_ROWS = 5000


def find_totals(table: GridTable, body: Body, tail: Sequence[GridRow]) -> None:
    sample = [*body.rows[1:], *tail]
    labelled = [n for n in range(table.grid.width) if any(map(is_summary_label, {row.cells[n] for row in sample}))]
    figures = TableFigures(table, body, labelled[:4])
    if not figures.series or not figures.describing:
        return
    totals = _Totals(table, body, figures, sample)
    rows = totals.fetch(sorted({*figures.describing[:2], *labelled[:4]}))
    totals.judge(rows)


class _Totals:
    def __init__(self, table: GridTable, body: Body, figures: TableFigures, sample: Sequence[GridRow]):
        self._table, self._body, self._figures = table, body, figures
        self._kept = set(table.grid.choices.keep_rows)
        self._sample = [row for row in {row.line: row for row in sample}.values() if body.values(row)]
        plain = [row for row in self._sample if not any(is_summary_label(row.cells[n]) for n in figures.label_columns)]
        described = [row for row in plain if any(row.cells[index] for index in figures.describing)]
        self._expected = [
            index
            for index in figures.describing
            if sum(kind_of(row.cells[index]) != "missing" for row in described) >= 0.75 * len(described)
        ]
        self._categories = [found for index in figures.describing if (found := self._total_category(index))]
        table.total_labels += self._categories

    def fetch(self, label_columns: Sequence[int]) -> list[FigureRow]:
        """Every row; or none, where a long table shows no sign of totals."""
        table, figures = self._table, self._figures
        [(count, last)] = table.grid.staging.run(
            f"SELECT count(*), max(line) FROM {table.grid.name} WHERE {table.rows_sql}"
        )
        key = f"c{figures.describing[0]}"
        has_no_key = f"{key} IS NULL"
        if figures.describing[0] in self._body.kinds:
            has_no_key += f" OR NOT regexp_matches({key}, '[0-9]')"
        signs = [
            *(
                f"(strlen(c{n}) < {MAX_LABEL_BYTES} AND regexp_full_match(c{n}, '{TOTAL}|{STATISTIC}'))"
                for n in label_columns
            ),
            f"coalesce({cells_sql(figures.describing)}) IS NULL",
            f"(line = {last or 0} AND ({has_no_key}))",
        ]
        candidate = " OR ".join(signs)
        if count <= _FEW_ROWS:
            return figures.fetch(candidate)
        candidates = table.count(candidate)[0]
        if count > MAX_ROWS:
            return figures.fetch(candidate, summed=True) if 0 < candidates <= MAX_ROWS else []
        if candidates or find_tree(figures.fetch("false", _FEW_ROWS), figures, self._body):
            return figures.fetch(candidate)
        return []

    def judge(self, rows: Sequence[FigureRow]) -> None:
        table = self._table
        rows = [row for row in rows if row.count > 1 or not self._in_total_category(row)]
        candidates = {row.line: found for row in rows if row.is_candidate and (found := self._candidate(row))}
        data = [row for row in rows if row.line not in candidates]
        tree = find_tree(data, self._figures, self._body, self._kept) if all(row.count == 1 for row in data) else None
        if tree:
            rows = [row for row in rows if row.line not in tree.parents]
        proved = self._prove(rows, candidates)
        for line in proved & candidates.keys():
            self._learn_mark(candidates[line])
        if proved:
            table.leave_out(among_sql(proved), "total")
        if tree:
            mark_tree(table, tree)
        self._mark_unproved(rows, candidates, proved)
        for kept in table.total_labels:
            count, line = table.count(f"c{kept.column} IN ({', '.join(map(literal, kept.labels))})")
            doubt = "which a sum would count twice" if kept.proved else "though the other rows don't add up to that"
            labels = listed([shown(label) for label in kept.labels], 3)
            table.notes.append(
                f"kept {counted(count, 'row')} labelled {labels} ({table.starting(count, line)}), {doubt}"
            )

    def _total_category(self, index: int) -> TotalLabels | None:
        """A value such as Total or All among a column's recurring values. People filter by it, so its rows stay."""
        values = Counter(row.cells[index] for row in self._sample)
        labels = [value for value, count in values.items() if count > 1 and names_everything(value)]
        rows = [row for row in self._sample if row.cells[index] in labels]
        if (
            not labels
            or len(values) > values.total() / 2
            or not all(row.cells[n] for row in rows for n in self._expected)
        ):
            return None
        is_total = f"c{index} IN ({', '.join(map(literal, labels))})"
        sums = ", ".join(
            f"[sum({value}) FILTER ({is_total}), sum({value}) FILTER (NOT {is_total})]"
            for value in map(self._figures.value_sql, range(len(self._figures.series)))
        )
        [pairs] = self._table.grid.staging.run(
            f"SELECT {sums} FROM {self._table.grid.name} WHERE {self._table.rows_sql}"
        )
        # Loosely, since such tables round their figures and withhold the small ones.
        adds_up = any(agree(stated, others or 0, 0.05) for stated, others in pairs)
        return TotalLabels(index, labels, proved=True) if adds_up else None

    def _in_total_category(self, row: FigureRow) -> bool:
        columns = self._figures.label_columns
        return any(row.labels[columns.index(found.column)] in found.labels for found in self._categories)

    def _candidate(self, row: FigureRow) -> TotalCandidate | None:
        cells = dict(zip(self._figures.label_columns, row.labels, strict=True))
        column, label = next(((index, cell) for index, cell in cells.items() if is_summary_label(cell)), (0, ""))
        is_sparse = (
            not label
            or column in self._body.kinds
            or is_balance(label)
            or any(kind_of(cells[index]) == "missing" for index in self._expected)
        )
        has_date = any(self._body.kinds.get(index) == kind_of(cell) == "date" for index, cell in cells.items())
        is_dated = has_date and (may_be_transfer(label) or not (is_sparse or is_bare_total(label)))
        if row.line in self._kept or (is_dated and statistic_of(label)):
            return None
        return TotalCandidate(row, label, column, is_sparse, is_dated)

    def _prove(self, rows: Sequence[FigureRow], candidates: dict[int, TotalCandidate]) -> set[int]:
        """The lines of the candidates that are totals."""
        sums = {line: found for line, found in candidates.items() if not statistic_of(found.label)}
        proved: set[int] = set()
        sparse = {line for line, found in candidates.items() if found.is_sparse}
        may_head = {line: found for line, found in sums.items() if found.label or found.row is rows[0]}
        # Later rounds count more and more of the unproved candidates as data, as a total below them would.
        for suspected in (set(candidates), sparse, set[int]()) if candidates else ():
            uncounted = suspected | proved
            for position in range(len(self._figures.series)):
                add_up(rows, sums, position, uncounted)
                add_up(rows[::-1], may_head, position, uncounted)
            proved |= self._accepted(sums.values(), rows)
            if len(proved) == len(sums):
                break
        for row, following in pairwise(rows):
            # Elsewhere an opening balance does no harm, but among dates its label would make them all text.
            found = candidates.get(row.line)
            if found and is_balance(found.label) and found.column in self._body.kinds and opens_balance(row, following):
                proved.add(row.line)
        return proved | set(statistics_among(rows, candidates, proved)) - self._kept

    def _accepted(self, candidates: Collection[TotalCandidate], rows: Sequence[FigureRow]) -> set[int]:
        """Among many rows of a kind, one may add up by chance. So where the signs are weak, nearly all of them must."""
        accepted: set[int] = set()
        kinds: dict[str, list[TotalCandidate]] = defaultdict(list)
        for found in candidates:
            row = found.row
            at_an_end = row is rows[-1] or row is rows[0]
            has_words = any(kind_of(cell) == "text" for cell in row.labels)
            if not found.label and has_words:  # Such as a closing line, with words of its own but no date.
                is_total = self._figures.count_columns(found.proofs) > 1 or (
                    bool(found.proofs) and kind_of(row.labels[0]) == "text"
                )
            elif found.is_dated:
                is_total = False
                kinds["dated"].append(found)
            elif is_bare_total(found.label) and not any(value is not None for value in row.values):
                is_total = sum(map(bool, row.labels)) == 1 and (found.is_sparse or at_an_end)  # It holds no data.
            else:
                is_total = bool(found.proofs) and (at_an_end or bool(found.label and found.is_sparse))
                kinds["labelled" if found.label else "bare"].append(found)
            if is_total:
                accepted.add(row.line)
        for kind, alike in kinds.items():
            adding_up = [found.row.line for found in alike if found.proofs]
            stated = [found for found in alike if any(found.row.values) and not is_result(found.label)]
            if len(adding_up) >= max(0.8 * len(stated), 1 if kind == "labelled" else 2):
                # A group's total may be nothing, which no arithmetic proves.
                accepted.update(adding_up, (f.row.line for f in alike if f.is_sparse and set(f.row.values) == {0}))
        return accepted

    def _learn_mark(self, total: TotalCandidate) -> None:
        """1.200 and 950 make 2.150 only if the point groups thousands."""
        series = self._figures.series
        for position in total.proofs:
            index, mark = series[position]
            rivals = {n for n, (column, _) in enumerate(series) if column == index} - {position}
            if rivals and not rivals & total.proofs:
                self._table.proved_marks.add(mark)

    def _mark_unproved(
        self, rows: Sequence[FigureRow], candidates: dict[int, TotalCandidate], proved: set[int]
    ) -> None:
        data = [row for row in rows if row.line not in candidates]
        sums = [sum(row.values[position] or 0 for row in data) for position in range(len(self._figures.series))]
        labels: dict[int, set[str]] = defaultdict(set)
        for line, found in candidates.items():
            if line in proved or not found.label or found.is_dated or not any(found.row.values) or not data:
                continue
            is_below = line > data[-1].line
            near_the_sum = any(agree(value, total, 0.5) for value, total in zip(found.row.values, sums, strict=True))
            looks_final = is_bare_total(found.label) and (is_below or line < data[0].line) and near_the_sum
            among_totals = proved and (is_result(found.label) or (is_below and data[-1].line < max(proved) < line))
            may_be_a_name = " " in found.label and statistic_of(found.label)  # Capitol Records
            if (found.is_sparse and not may_be_a_name) or looks_final or among_totals:
                labels[found.column].add(found.label)
        self._table.total_labels += [TotalLabels(index, sorted(found), proved=False) for index, found in labels.items()]
