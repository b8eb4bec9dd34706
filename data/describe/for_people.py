"""The catalog for `iquery schema`: as JSON, and as a dictionary to fill in."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from iquery.data.catalog import Catalog
from iquery.data.dataset import Dataset
from iquery.data.describe.notes import shared_entries, shared_terms
from iquery.data.dictionary.attach import entries_text
from iquery.data.schema import Column, ColumnProfile, Table
from iquery.records import Json
from iquery.text import one_line, shorten

_HEADER = "| Column Name | Description | Value Range | Value Explanation | Synonyms | Type |\n|---|---|---|---|---|---|"
_HINT = """<!-- Fill in what the names do not say, and leave the rest empty. Comments like this one are never sent.
Under a table's heading: what one row is, and where the rows come from.
Value Explanation: 1 (paid), 0 (unpaid)      Synonyms: other words for the column, in any language. -->"""
_TERMS_HINT = (
    "<!-- For example:\n- **active customer** (current customer): one who has not left, `status = 'open'`. -->"
)


def schema_json(dataset: Dataset) -> Json:
    """Profiles every table, and holds no more than the model may see."""
    return {
        "sources": [
            {"name": source.name, "label": source.label, "product": source.product, "notes": source.notes}
            for source in (catalog.source for catalog in dataset.catalogs)
        ],
        "tables": [_table_json(catalog, table) for catalog in dataset.catalogs for table in catalog.tables],
        "terms": [{**asdict(term), "synonyms": list(term.synonyms)} for term in shared_terms(dataset)],
        "notices": hiding_notices(dataset),
        "about": entries_text(shared_entries(dataset)),
    }


def hiding_notices(dataset: Dataset) -> list[str]:
    """A misspelt pattern would otherwise leave its column in plain view, and a view would vanish without a word."""
    hidings = [hiding for catalog in dataset.catalogs if (hiding := catalog.hiding)]
    notices = [
        f"IQUERY_HIDE has {pattern!r}, which matches no table or column. Check its spelling."
        for pattern in (hidings[0].unmatched if hidings else ())
        if all(pattern in hiding.unmatched for hiding in hidings)
    ]
    if also := [name for hiding in hidings for name in hiding.also_hidden]:
        notices.append(
            f"Also hidden: {shorten(', '.join(also), 300)}. Each is made from hidden data, or has a definition that "
            "iQuery cannot read or follow (on MySQL, reading it takes the right SHOW VIEW)."
        )
    return notices


def _table_json(catalog: Catalog, table: Table) -> Json:
    profile = catalog.profile(table)
    return {
        "name": table.full_name,
        "source": catalog.source.name,
        "kind": table.kind,
        "row_count": profile.row_count,
        "row_count_exact": profile.row_count_exact,
        "measured_rows": profile.measured_rows,
        "sampled": profile.sampled,
        "description": table.description,
        "synonyms": table.synonyms,
        "primary_key": list(table.primary_key),
        "joins": [
            {**asdict(join), "columns": list(join.columns), "target_columns": list(join.target_columns)}
            for join in catalog.joins_from(table)
        ],
        "columns": [{**asdict(column), **asdict(_shown(catalog, table, column))} for column in table.columns],
    }


def _shown(catalog: Catalog, table: Table, column: Column) -> ColumnProfile:
    measured = catalog.profile(table).columns[column.name]
    if catalog.settings.sample_values:
        return measured
    return replace(measured, values=[], values_complete=False, minimum=None, maximum=None, range_complete=False)


def starter_dictionary(dataset: Dataset) -> str:
    """Markdown that `read_dictionaries` reads back, with all that is already described."""
    parts = ["# Data dictionary", _HINT, entries_text(shared_entries(dataset))]
    for catalog in dataset.catalogs:
        for table in catalog.tables:
            keys = {name for join in catalog.joins_from(table) for name in join.columns}
            rows = [_row(column, _shown(catalog, table, column), column.name in keys) for column in table.columns]
            also = f"Also called {', '.join(table.synonyms)}." if table.synonyms else ""
            parts += [
                f"## {table.full_name}",
                table.description.replace("\n", "\n\n"),
                also,
                "\n".join([_HEADER, *rows]),
            ]
    terms = [f"- **{term.name}**{_bracketed(term.synonyms)}: {term.definition}" for term in shared_terms(dataset)]
    parts += ["## Business terms", "\n".join(terms) or _TERMS_HINT]
    return "\n\n".join(filter(None, parts)) + "\n"


def _row(column: Column, measured: ColumnProfile, is_reference: bool) -> str:
    is_code = column.kind == "text" or (column.kind == "integer" and measured.distinct <= 6)
    is_set = is_code and measured.values_complete and not measured.unique and not is_reference
    values = [str(value) for value in measured.values] if is_set else []
    readable = all(value.strip() and len(value) <= 40 and not set(value) & set(",;，；、\n") for value in values)
    explained = [value + _bracketed(labels) for value, labels in column.value_labels.items() if labels]
    cells = (
        column.name,
        column.description,
        ", ".join(values) if readable and 1 < len(values) <= 12 else "",
        ", ".join(explained),
        ", ".join(column.synonyms),
        column.type,
    )
    return "| " + " | ".join(one_line(cell).replace("|", "\\|") for cell in cells) + " |"


def _bracketed(names: Sequence[str]) -> str:
    return f" ({', '.join(names)})" if names else ""
