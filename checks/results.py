"""Runs the rules on a query that has just succeeded."""

import logging
from collections.abc import Sequence
from itertools import islice
from typing import Any

from iquery.checks.query import RanQuery
from iquery.checks.rules import RULES
from iquery.data.catalog import Catalog
from iquery.records import Finding

_MOST_OF_A_KIND = 5
_log = logging.getLogger(__name__)


def check_query(
    catalog: Catalog, sql: str, *, row_count: int, truncated: bool, rows: Sequence[Sequence[Any]] = ()
) -> list[Finding]:
    """What may be wrong with a result. A rule that fails is passed over: it must never fail the query."""
    query = RanQuery(catalog, sql, row_count, truncated, rows)
    findings: list[Finding] = []
    for rule in RULES:
        try:
            for message in islice(rule(query), _MOST_OF_A_KIND):
                if (finding := Finding(rule.__name__, message)) not in findings:
                    findings.append(finding)
        except Exception:
            _log.debug("The rule %s failed", rule.__name__, exc_info=True)
    return findings


def findings_text(findings: Sequence[Finding]) -> str:
    """The findings as the model is told them."""
    return "\n".join(f"Warning ({finding.kind}): {finding.message}" for finding in findings)
