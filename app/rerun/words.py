"""What a rerun tells the user, in English and in Chinese."""

from iquery.app.reports.labels import REPORT, Phrases

RERUN: Phrases = {
    **REPORT,
    "again": (
        "Run again from thread {}: the figures are new, and the wording is that of {}.",
        "由对话 {} 重新运行：数字是新的，措辞沿用 {} 的回答。",
    ),
    "reworded": ("Run again from thread {}, and reworded by {}.", "由对话 {} 重新运行，并由 {} 重新措辞。"),
    "at_first": ("When this was first answered: {}", "首次回答时：{}"),
    "not_reworded": ("The answer was not reworded: {}", "未能重新措辞：{}"),
    "stands_in": ("{} takes the place of the table {}.", "{} 代替了表 {}。"),
    "kept": ("{} was not replaced, and is read as it stands.", "{} 未被替换，按其现状读取。"),
    "now": ("{} is now {} in that row, and no longer {}.", "该行的 {} 现在是 {}，不再是 {}。"),
    "own_source": (
        "This question was asked of other data than the last, and ran on that again.",
        "此问题针对的是另一份数据，仍在那份数据上运行。",
    ),
    "lost": (
        "These are not in the new results, so their figures are old: {}.",
        "新结果中没有以下内容，相应数字仍是旧的：{}。",
    ),
    "moved": ("What moved: {}.", "变化：{}。"),
    "more": ("and {} more", "另有 {} 处"),
    "gone": ("not found", "未找到"),
    "unmoved": ("No figure moved.", "数字均无变化。"),
    "new_rows": ("The result has new rows, which the answer does not name: {}.", "结果中有回答未提及的新行：{}。"),
    "step_failed": ("Step {} no longer runs, so there is no answer. {}", "步骤 {} 已无法运行，因此没有答案。{}"),
    "needs_failed": (
        "Not run: it uses {}, which a step that failed should have set.",
        "未运行：它用到的 {} 来自失败的步骤。",
    ),
    "tool_skipped": (
        "Your own tool {} was not called again, so nothing that rests on it is current. --call-tools calls it.",
        "你自己的工具 {} 未被再次调用，依赖它的内容都不是最新的。加上 --call-tools 即可调用。",
    ),
    "copied": (
        "A step was not run again: its code has figures of the old results typed in ({}). Ask that question anew.",
        "有一个步骤未重新运行：其代码中直接写入了旧结果的数字（{}）。请重新提出这个问题。",
    ),
    "fixed_date": (
        "Step {} has a fixed date, so it covers the same period as last time: {}. Move it with --replace OLD=NEW.",
        "步骤 {} 含有固定日期，所选期间与上次相同：{}。可用 --replace 旧值=新值 替换。",
    ),
    "old_month": (
        "The dates were replaced, but the wording still says {0}. Add --replace {0}=NEW.",
        "日期已替换，但措辞中仍是“{0}”。请加上 --replace {0}=新值。",
    ),
}
