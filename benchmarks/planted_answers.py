"""Right answers written by template from a result, and the same answers with one figure made wrong."""

from dataclasses import dataclass, replace

from sqlglot import exp

from iquery.data.sources.guard import parse_query

KINDS = ("invented", "near miss", "last digit", "swapped digits", "ten times", "wrong arithmetic")


@dataclass(frozen=True)
class Number:
    value: float
    decimals: int = 0
    suffix: str = ""
    grouped: bool = True
    derived: bool = False

    def __str__(self):
        return f"{self.value:{',' if self.grouped else ''}.{self.decimals}f}{self.suffix}"


@dataclass
class Answer:
    parts: list  # Text and numbers.

    def text(self):
        return "".join(map(str, self.parts))

    def with_wrong_figure(self, kind, chance):
        """The text and its wrong figure; None where this answer has no figure that can go wrong in that way."""
        derived = kind == "wrong arithmetic"
        places = [at for at, part in enumerate(self.parts) if isinstance(part, Number) and part.derived == derived]
        if not places:
            return None
        place = chance.choice(places)
        right = self.parts[place]
        wrong = replace(right, value=_spoil(right, kind, chance))
        if str(wrong) == str(right) or wrong.value * right.value < 0:
            return None
        return Answer([*self.parts[:place], wrong, *self.parts[place + 1 :]]).text(), str(wrong)


def _spoil(number, kind, chance):
    unit, direction = 10**-number.decimals, chance.choice((-1, 1))
    shown = round(number.value, number.decimals)
    if kind == "invented":
        return (shown or 5) * chance.uniform(0.3, 3)
    if kind == "near miss":
        return shown * (1 + direction * chance.uniform(0.01, 0.05))
    if kind == "last digit":
        return shown + direction * unit
    if kind == "ten times":
        return shown * 10
    if kind == "wrong arithmetic":
        return shown * (1 + direction * chance.uniform(0.03, 0.3))
    digits = str(round(abs(shown) / unit))
    if len(digits) < 2:
        return shown
    at = chance.randrange(len(digits) - 1)
    return int(digits[:at] + digits[at + 1] + digits[at] + digits[at + 2 :]) * unit


def _written(value, chance, chinese=False):
    if chinese and abs(value) >= 1e4:
        return Number(value / 1e8, 2, "亿") if abs(value) >= 1e8 else Number(value / 1e4, 2, "万", grouped=False)
    if abs(value) >= 1e6 and chance.random() < 0.5:
        return Number(value / 1e6, 1, " million")
    if 0 < value < 1 and chance.random() < 0.5:
        return Number(value * 100, 1, "%")
    return Number(value, chance.choice((1, 2)) if value % 1 else 0, grouped=not chinese and value > 2100)


def _is_number(cell):
    return isinstance(cell, int | float)


def _cells(row, chance, between, chinese=False):
    written = [_written(cell, chance, chinese) if _is_number(cell) else str(cell) for cell in row]
    return [part for cell in written for part in (cell, between)][:-1]


def answers_for(step, chance):
    rows = step.rows
    if not rows or step.truncated:
        return
    if len(rows) == 1:
        yield Answer(["The result is **", *_cells(rows[0], chance, "**, and then **"), "**."])
        yield Answer(["查询结果为", *_cells(rows[0], chance, "，以及", chinese=True), "。"])
        return
    shown = rows[:5]
    listed = [part for at, row in enumerate(shown, 1) for part in (f"\n{at}. ", *_cells(row, chance, ": "))]
    yield Answer(["There are ", Number(len(rows)), f" in all. The first {len(shown)}:", *listed])
    header = f"| {' | '.join(step.columns)} |\n|{'---|' * len(step.columns)}"
    yield Answer([header, *(part for row in rows[:10] for part in ("\n| ", *_cells(row, chance, " | "), " |"))])
    yield from _with_arithmetic(step, chance)


def _with_arithmetic(step, chance):
    """Only on an aggregate beside a label, which is where an analyst would take shares and differences."""
    columns = list(zip(*step.rows, strict=True))
    labels = next((column for column in columns if all(isinstance(cell, str) for cell in column)), None)
    selected = parse_query(step.code, "sqlite").selects
    aggregated = [column for column, item in zip(columns, selected, strict=False) if item.find(exp.AggFunc)]
    amounts = [column for column in aggregated if all(_is_number(cell) and cell > 0 for cell in column)]
    if not labels or not amounts:
        return
    values = amounts[-1]
    one, other = sorted(chance.sample(range(len(values)), 2), key=lambda at: -values[at])
    a, b, total = values[one], values[other], sum(values)
    decimals = 2 if any(value % 1 for value in values) else 0
    first, second = Number(a, decimals), Number(b, decimals)
    share, gap = Number(100 * a / total, 1, "%", derived=True), Number(a - b, decimals, derived=True)
    whole = Number(total, decimals, derived=True)
    yield Answer([f"{labels[one]} has ", first, ", which is ", share, " of the total of ", whole, "."])
    yield Answer([f"{labels[one]}占", Number(100 * a / total, 0, "%", derived=True), "。"])
    if a > b:
        rise = Number(100 * (a - b) / b, 1, "%", derived=True)
        yield Answer(
            [f"{labels[one]} has ", first, f" and {labels[other]} ", second, ": ", gap, " more, or ", rise, "."]
        )
        yield Answer([f"{labels[one]}是{labels[other]}的", Number(a / b, 1, "倍", derived=True), "。"])
