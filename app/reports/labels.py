"""A report's own words, in English and in Chinese."""

from collections.abc import Mapping
from dataclasses import dataclass

from iquery.records import Finding, Thread
from iquery.text import Language, language_of

Phrases = Mapping[str, tuple[str, str]]

REPORT: Phrases = {
    "report": ("Analysis report", "数据分析报告"),
    "findings": ("Findings", "主要发现"),
    "contents": ("Questions", "问题一览"),
    "appendix": ("Appendix: how the answers were made", "附录：分析步骤与代码"),
    "question": ("Question {}", "问题 {}"),
    "step": ("Step {}", "步骤 {}"),
    "second_opinion": ("second opinion", "第二意见"),
    "plan": ("Plan", "计划"),
    "data": ("Data: {}", "数据：{}"),
    "demo": ("the demo database (synthetic)", "演示数据库（合成数据）"),
    "answered_by": ("Answered by {}", "回答：{}"),
    "written_by": ("Written by {}.", "撰写：{}"),
    "builtin": ("iQuery's built-in analyst", "iQuery 内置分析器"),
    "warnings": ("Read with care", "请注意"),
    "clarified": ("Asked back: {} Reply: {}", "追问：{} 回复：{}"),
    "first_rows": ("The first {:,} of {:,} rows.", "共 {1:,} 行，此处为前 {0:,} 行。"),
    "first_rows_of_more": ("The first {:,} rows; the result has more.", "此处为前 {:,} 行，完整结果更多。"),
    "first_columns": ("The first {} of {} columns.", "共 {1} 列，此处为前 {0} 列。"),
    "no_rows": ("No rows.", "没有符合条件的行。"),
    "chart": ("Chart from step {}", "步骤 {} 的图表"),
    "chart_gone": ("The chart of step {} can no longer be read.", "步骤 {} 的图表文件已无法读取。"),
    "sources": ("Sources — ", "数字来源 — "),
    "other_figures": ("all other figures", "其余全部数字"),
    "all_figures": ("all figures", "全部数字"),
    "origin_question": ("the question", "问题本身"),
    "origin_dictionary": ("the data dictionary", "数据字典"),
    "origin_earlier": ("an earlier answer", "之前的回答"),
    "origin_arithmetic": ("arithmetic", "计算"),
    "origin_step": ("a step", "某一步骤"),
    "origin_unsupported": ("No source found", "未找到来源"),
    "comma": (", ", "、"),
    "beside": (" · ", "、"),  # Between numbers, which have commas of their own.
    "colon": (": ", "："),
    "semicolon": ("; ", "；"),
    "sql_inter": ("query", "查询"),
    "extract_data": ("extract", "提取数据"),
    "query_metrics": ("metrics", "指标"),
    "explain_change": ("explanation of a change", "变化分析"),
    "python_inter": ("Python", "Python"),
    "fig_inter": ("chart", "绘图"),
    "search_schema": ("schema search", "查找表结构"),
    "error": ("failed", "失败"),
    "refused": ("refused", "已拒绝"),
    "declined": ("Not answered", "未能回答"),
    "failed": ("This question failed", "此问题运行失败"),
    "unfinished": ("This question has not finished", "此问题尚未完成"),
    "cancelled": ("Cancelled", "已取消"),
    "waiting_clarification": ("Waiting for a reply", "等待回复"),
    "waiting_plan": ("This plan waits for approval", "计划待批准"),
    "waiting_code": ("This code waits for approval", "代码待批准"),
    "waiting_answer": ("This answer waits for approval", "回答待批准"),
    "waiting_model_failure": ("The model did not reply", "模型未能响应"),
    "decisions": ("Go on with {}, where the decision is one of: {}.", "用 {} 继续，decision 可为：{}。"),
    "steps": ("Steps ({})", "步骤（{}）"),
    "notebook_intro": (
        "Run from top to bottom, where iQuery is installed. Steps that failed are left out. "
        "Read the Python first: here it runs with your own rights, outside iQuery's sandbox.",
        "请在装有 iQuery 的环境中从上到下运行。失败的步骤已略去。"
        "请先阅读 Python 代码：它在这里以你的权限运行，不在 iQuery 的沙箱内。",
    ),
    "notebook_password": (
        "This file holds no password. Set IQUERY_DB_PASSWORD before you start Jupyter.",
        "本文件不含密码。请在启动 Jupyter 前设置 IQUERY_DB_PASSWORD。",
    ),
    "notebook_own_tool": (
        "Step {} called your own tool {}, which this notebook does not run. Its arguments and its result were:",
        "步骤 {} 调用了你自己的工具 {}，本笔记本不会运行它。当时的参数和结果如下：",
    ),
    "notebook_groundwork": (
        "Earlier code, whose variables later steps may use",
        "先前的代码，后续步骤可能用到其中的变量",
    ),
    "notebook_answer": ("The answer at the time", "当时的回答"),
}

# The checks write English. A Chinese reader is first told what the warning means.
_WARNING_GISTS = {
    "unknown_value": "筛选条件中的值在数据里不存在。",
    "fan_out": "表连接使某些行被重复计算。",
    "text_as_number": "文本列被当作数字使用。",
    "integer_division": "整数除法舍去了小数部分。",
    "null_in_not_in": "NOT IN 遇到空值，可能漏掉结果。",
    "empty": "查询结果为空。",
    "truncated": "结果过长，只读取了一部分。",
    "unsupported_number": "有数字在任何步骤的结果中都找不到依据。",
}


@dataclass(frozen=True)
class Labels:
    language: Language
    phrases: Phrases

    def __call__(self, key: str, *values: object) -> str:
        english, chinese = self.phrases[key]
        return (chinese if self.language == "zh" else english).format(*values)

    def name(self, key: str) -> str:
        """For a tool or a model, which need not be one of ours."""
        return self(key) if key in self.phrases else key

    def warning(self, finding: Finding) -> str:
        is_foreign = self.language == "zh" and language_of(finding.message) != "zh"
        gist = _WARNING_GISTS.get(finding.kind) if is_foreign else None
        return f"{gist}\n{finding.message}" if gist else finding.message


def report_labels(language: Language) -> Labels:
    return Labels(language, REPORT)


def thread_language(thread: Thread) -> Language:
    return thread.language or language_of(" ".join(turn.question for turn in thread.turns))
