"""Runs the rules on a query that has just succeeded."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from iquery.checks.rules import RULES
from iquery.checks.sql.query import RanQuery
from iquery.data.catalog import Catalog
from iquery.data.dataset import Dataset
from iquery.records import Finding, Step
from iquery.text import Language

_MOST_OF_A_KIND = 5
_log = logging.getLogger(__name__)


def check_step(step: Step, dataset: Dataset, earlier: Sequence[Step] = (), language: Language = "en") -> Step:
    """The step with its findings, which the model is told too. `earlier` holds the turn's steps before it."""
    if step.status != "ok" or step.tool not in ("sql_inter", "extract_data"):
        return step
    catalog, count = dataset.catalog(step.args.get("source")), step.row_count or len(step.rows)
    findings = check_query(
        catalog, step.code, row_count=count, truncated=step.truncated, rows=step.rows, language=language
    )
    return replace(step, warnings=findings, output="\n".join(filter(None, [step.output, findings_text(findings)])))


def check_query(
    catalog: Catalog,
    sql: str,
    *,
    row_count: int,
    truncated: bool,
    rows: Sequence[Sequence[Any]] = (),
    language: Language = "en",
) -> list[Finding]:
    """What may be wrong with a result. A rule that fails is passed over: it must never fail the query."""
    query = RanQuery(catalog, sql, row_count, truncated, rows)
    findings: list[Finding] = []
    for rule in RULES:
        try:
            for message in islice(rule(query), _MOST_OF_A_KIND):
                if (finding := message.finding(rule.__name__, language)) not in findings:
                    findings.append(finding)
        except Exception:
            _log.debug("The rule %s failed", rule.__name__, exc_info=True)
    return findings


def findings_text(findings: Sequence[Finding]) -> str:
    """The findings as the model is told them."""
    return "\n".join(f"Warning ({finding.kind}): {finding.message}" for finding in findings)
