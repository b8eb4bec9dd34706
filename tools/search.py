"""`search_schema`: tables and columns by their words, and the stored spelling of a value."""

import re
import time
from collections.abc import Sequence

from iquery.data.catalog import SEARCH_SECONDS
from iquery.data.describe import chosen_tables_text
from iquery.data.describe.notes import relevant_notes
from iquery.data.describe.tables import literal
from iquery.data.retrieval import Candidate, rank_tables
from iquery.errors import ToolError
from iquery.records import Json, Step
from iquery.tools.result_text import fenced
from iquery.tools.tool import Tool, ToolContext, text_parameters

_NAME = "search_schema"
_LONGEST_QUERY = 500
_MOST_TABLES = 8
_MOST_VALUES = 10
_TABLE_CHARS = 3_000
_NOTES_CHARS = 600
_QUOTED = re.compile(r"""(?<!\w)['"“‘「](.+?)['"”’」](?!\w)""")


def search_tool() -> Tool:
    description = "Find tables and columns by keywords, or the stored spelling of a value."
    return Tool(_NAME, description, text_parameters("query"), _search)


def _search(args: Json, context: ToolContext) -> Step:
    query, dataset = args["query"].strip(), context.dataset
    if not query or len(query) > _LONGEST_QUERY:
        raise ToolError(f"Give a few keywords or one value, in at most {_LONGEST_QUERY} characters.")
    ranked = [candidate for catalog in dataset.catalogs for candidate in rank_tables(catalog, query)]
    ranked.sort(key=lambda candidate: -candidate.score)
    may_sample = dataset.primary.settings.sample_values
    data, holders, searched = _values(query, ranked) if may_sample else ([], [], len(ranked))
    named = [
        each for each in ranked if query.casefold() in (each.table.name.casefold(), each.table.full_name.casefold())
    ]
    matching = [each for each in ranked[:_MOST_TABLES] if each.score > ranked[0].score / 2]
    found = list({id(each): each for each in (*named, *holders[:2], *matching)}.values())
    if found:
        data += ["Tables:", chosen_tables_text(dataset, found, _TABLE_CHARS)[0]]
        lines = [fenced("\n".join(data))]
    else:
        lines = ["No table or column matches. Try other words, or the language that the tables are named in."]
    if searched < len(ranked):
        lines.append(f"Values were searched in the {searched} likeliest of {len(ranked)} tables only.")
    if not may_sample:
        lines.append("Stored values were not searched: the user keeps them from the model.")
    lines.append(relevant_notes(dataset, query, _NOTES_CHARS, only_matching=True))
    return Step(_NAME, args, output="\n".join(filter(None, lines)))


def _values(query: str, ranked: Sequence[Candidate]) -> tuple[list[str], list[Candidate], int]:
    """Lines about stored values like the query or what it quotes, their tables, and how many tables were searched."""
    texts = _QUOTED.findall(query)[:3] or [query]
    deadline = time.monotonic() + SEARCH_SECONDS
    found, searched = [], 0
    for candidate in ranked:
        if time.monotonic() > deadline:
            break
        searched += 1
        matches = [match for text in texts for match in candidate.catalog.find_values(text, [candidate.table])]
        found += [(match, candidate) for match in {(m.column, m.value): m for m in candidate.values + matches}.values()]
    best = sorted(found, key=lambda item: -item[0].score)[:_MOST_VALUES]
    lines = ["Stored values:"] if best else []
    for match, candidate in best:
        source = candidate.catalog.source
        lines.append(f"{source.table_sql(candidate.table)}.{source.quote(match.column)} = {literal(match.value, 200)}")
    return lines, [candidate for _, candidate in best], searched
