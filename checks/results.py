"""Runs the rules on a query that has just succeeded."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from iquery.records import Finding

if TYPE_CHECKING:
    from iquery.data.catalog import Catalog


def check_query(
    catalog: "Catalog", sql: str, *, row_count: int, truncated: bool, rows: Sequence[Sequence[Any]] = ()
) -> list[Finding]:
    if truncated:
        return [Finding("truncated", "The result was cut short, so no total or count may be read from it.")]
    if row_count == 0:
        return [Finding("empty", "No rows came back, so no total may be read from this result.")]
    return []


def findings_text(findings: Sequence[Finding]) -> str:
    """The findings as the model is told them."""
    return "\n".join(f"Warning ({finding.kind}): {finding.message}" for finding in findings)
