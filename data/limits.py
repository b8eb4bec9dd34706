"""What a user keeps from the model, in a form that a thread stores. Limits only ever tighten."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from typing_extensions import TypedDict

from iquery.data.sources.location import Database, source_id
from iquery.data.sources.table_filter import TableFilter
from iquery.settings import Settings


class DataLimits(TypedDict, total=False):
    hide: list[str]
    sample_values: bool
    tables: dict[str, dict[str, Any]]  # By the id of its database: the fields of a `TableFilter`.


def tightened(known: DataLimits, settings: Settings, db: Sequence[Database]) -> DataLimits:
    """`known`, and whatever more the settings and a SQLDatabase ask for."""
    limits, tables = DataLimits(), dict(known.get("tables", {}))
    if hide := list(dict.fromkeys([*known.get("hide", []), *settings.hide])):
        limits["hide"] = hide
    if not (settings.sample_values and known.get("sample_values", True)):
        limits["sample_values"] = False
    for given in db:
        if chosen := TableFilter.of(given):
            before = tables.get(source_id(given)) or asdict(chosen)
            names = [name for name in chosen.names if name in before["names"] and chosen.schema == before["schema"]]
            tables[source_id(given)] = {**asdict(chosen), "names": names}
    if tables:
        limits["tables"] = tables
    return limits


def table_filters(limits: DataLimits) -> dict[str, TableFilter]:
    return {
        identity: TableFilter(tuple(stored["names"]), stored["schema"], stored["default_schema"])
        for identity, stored in limits.get("tables", {}).items()
    }
