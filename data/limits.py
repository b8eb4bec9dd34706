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
    tables = {source_id(given): asdict(chosen) for given in db if (chosen := TableFilter.of(given))}
    return strictest(known, DataLimits(hide=settings.hide, sample_values=settings.sample_values, tables=tables))


def strictest(first: DataLimits, second: DataLimits) -> DataLimits:
    """Withholds all that either does. It equals `first` where `second` adds nothing."""
    limits, tables = DataLimits(), dict(first.get("tables", {}))
    if hide := list(dict.fromkeys([*first.get("hide", []), *second.get("hide", [])])):
        limits["hide"] = hide
    if not (first.get("sample_values", True) and second.get("sample_values", True)):
        limits["sample_values"] = False
    for identity, chosen in second.get("tables", {}).items():
        before = tables.get(identity, chosen)
        names = [name for name in before["names"] if name in chosen["names"] and chosen["schema"] == before["schema"]]
        tables[identity] = {**chosen, "names": names}
    if tables:
        limits["tables"] = tables
    return limits


def table_filters(limits: DataLimits) -> dict[str, TableFilter]:
    return {
        identity: TableFilter(tuple(stored["names"]), stored["schema"], stored["default_schema"])
        for identity, stored in limits.get("tables", {}).items()
    }
