"""Runs the rules on a step that has just succeeded."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from iquery.checks import rules
from iquery.checks.message import UNCHECKED, Message
from iquery.checks.rules.merge_fan_out import merge_fan_out, unclear_merges
from iquery.checks.rules.stale_frame import stale_frame
from iquery.checks.sql.query import RanQuery
from iquery.data.catalog import Catalog
from iquery.data.dataset import Dataset
from iquery.data.metrics import SemanticLayer, on_fitting_source
from iquery.data.metrics.compiler import compile_metrics
from iquery.errors import ToolError
from iquery.records import Finding, Step
from iquery.text import Language

_MOST_OF_A_KIND = 5
_log = logging.getLogger(__name__)

_RULE_APPLIES = Message("the rule {rule} applies", "规则 {rule} 所查的问题")
_RULE_FAILED = Message("iQuery's own check failed with {error}", "iQuery 自身的检查出错（{error}）")


def check_step(
    step: Step, dataset: Dataset, earlier: Sequence[Step] = (), language: Language = "en", question: str = ""
) -> Step:
    """The step with its findings, which the model is told too. `earlier` holds the turn's steps before it."""
    if step.status == "ok" and step.tool in ("sql_inter", "extract_data", "query_metrics") and step.language == "sql":
        findings = check_query(dataset.catalog(step.args.get("source")), step, language, question)
    elif step.status == "ok" and step.tool == "explain_change":
        findings = _check_sides(step, dataset, language)
    elif step.status == "ok" and step.tool in ("python_inter", "fig_inter"):
        findings = _check_code(step, earlier, language)
    else:
        return step
    return replace(step, warnings=findings, output="\n".join(filter(None, [step.output, findings_text(findings)])))


def check_query(catalog: Catalog, step: Step, language: Language = "en", question: str = "") -> list[Finding]:
    """What may be wrong with a query's result, and what could not be checked."""
    query, report = RanQuery(catalog, step, question), _Report(language)
    for rule in rules.CAUSES:
        report.hear(rule.__name__, partial(rule, query))
    for rule in (*(() if report.findings else rules.SYMPTOMS), *rules.LIMITS):
        report.hear(rule.__name__, partial(rule, query))
    report.hear("unchecked", lambda: query.probes.unsettled)
    return report.findings


def _check_sides(step: Step, dataset: Dataset, language: Language) -> list[Finding]:
    """An explanation's two conditions, as the filters of the queries that they stand for."""

    def check(layer: SemanticLayer) -> list[Finding]:
        report = _Report(language)
        for side in ("before", "after"):
            sql = compile_metrics(layer, [step.args["metric"]], where=step.args[side]).sql
            query = RanQuery(layer.catalog, Step("query_metrics", {}, sql=sql, row_count=1, seconds=step.seconds))
            for rule in rules.CAUSES:
                report.hear(rule.__name__, partial(rule, query))
            report.hear("unchecked", query.probes.unsettled.copy)
        return report.findings

    try:
        return on_fitting_source(dataset, check)
    except (ToolError, KeyError):  # A user's own tool may have this name.
        return []


def _check_code(step: Step, earlier: Sequence[Step], language: Language) -> list[Finding]:
    report = _Report(language)
    report.hear("fan_out", partial(merge_fan_out, step, earlier))
    report.hear("stale_frame", partial(stale_frame, step, earlier))
    report.hear("unchecked", partial(unclear_merges, step))
    return report.findings


def findings_text(findings: Sequence[Finding]) -> str:
    """The findings as the model is told them."""
    return "\n".join(f"Warning ({finding.kind}): {finding.message}" for finding in findings)


class _Report:
    def __init__(self, language: Language) -> None:
        self.findings: list[Finding] = []
        self._language = language
        self._blamed: dict[int, str] = {}

    def hear(self, kind: str, rule: Callable[[], Iterable[Message]]) -> None:
        """A rule that fails must neither fail the step nor pass for one that found nothing."""
        try:
            for message in islice(rule(), _MOST_OF_A_KIND):
                if message.place is None or self._blamed.setdefault(id(message.place), kind) == kind:
                    self._add(kind, message)
        except Exception as error:
            _log.info("The rule %s failed", kind, exc_info=True)
            reason = _RULE_FAILED(error=type(error).__name__)
            self._add("unchecked", UNCHECKED(doubt=_RULE_APPLIES(rule=kind), reason=reason))

    def _add(self, kind: str, message: Message) -> None:
        if (finding := message.finding(kind, self._language)) not in self.findings:
            self.findings.append(finding)
