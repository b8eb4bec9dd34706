"""The catalog, as `iquery schema` shows it."""

from rich.console import Console

from iquery.app.terminal.text import line, table
from iquery.records import Json

_MOST_VALUES = 8


def show_schema(screen: Console, described: Json) -> None:
    for source in described["sources"]:
        screen.print(line(f"{source['label']} ({source['product']})", "bold"), soft_wrap=True)
        for note in source["notes"]:
            screen.print(line(note, "yellow"), soft_wrap=True)
    for notice in described["notices"]:
        screen.print(line(notice, "yellow"), soft_wrap=True)
    for about in described["tables"]:
        screen.print(line(f"\n{about['name']}", "bold cyan") + line(f"  {_size(about)}", "dim not bold"))
        joins = [_join(join) for join in about["joins"]]
        for text in filter(None, [about["description"], *joins]):
            screen.print(line(text), soft_wrap=True)
        rows = [(c["name"], c["type"], _profile(c, about), c["description"]) for c in about["columns"]]
        kept = 4 if any(row[3] for row in rows) else 3
        screen.print(table(["column", "type", "profile", "meaning"][:kept], (row[:kept] for row in rows)))
    if described["terms"]:
        screen.print()
        screen.print(table(["term", "definition"], ((term["name"], term["definition"]) for term in described["terms"])))


def _size(about: Json) -> str:
    count = about["row_count"]
    rows = "size unknown" if count is None else f"{'' if about['row_count_exact'] else 'about '}{count:,} rows"
    return f"{about['kind']}, {rows}" + (f", profiled on {about['measured_rows']:,}" if about["sampled"] else "")


def _join(join: Json) -> str:
    own, theirs = ", ".join(join["columns"]), ", ".join(join["target_columns"])
    return f"{own} joins {join['target']} ({theirs}){', inferred' if join['inferred'] else ''}"


def _profile(column: Json, about: Json) -> str:
    facts = ["key" if column["name"] in about["primary_key"] else "unique" if column["unique"] else ""]
    facts += [f"{column[name]:,} {word}" for name, word in (("nulls", "NULL"), ("blanks", "blank")) if column[name]]
    facts.append("numbers stored as text" if column["numbers_as_text"] else "")
    facts.append("looks secret, so its values are withheld" if column["secret"] else "")
    if column["values_complete"] and len(column["values"]) <= _MOST_VALUES:
        facts.append(", ".join(map(str, column["values"])))
    elif column["minimum"] is not None:
        facts.append(f"{column['minimum']} to {column['maximum']}")
    elif column["values"]:
        facts.append(f"{column['distinct']:,} values, such as {', '.join(map(str, column['values'][:2]))}")
    return "; ".join(filter(None, facts))
