"""Code that still works on a frame, or on what was made from it, after the frame's query was corrected."""

from collections.abc import Iterator, Sequence

from iquery.checks.corrections import corrects
from iquery.checks.message import Message
from iquery.checks.python.variables import users_of
from iquery.records import Step

_CORRECTED = Message(
    "This code uses rows that step {old} put into {frame}, but step {new} corrected that query. "
    "Extract the corrected query, and work out again whatever was made from the old rows.",
    "这段代码使用的仍是第 {old} 步载入 {frame} 的数据，而该查询已在第 {new} 步修正。"
    "请用修正后的查询重新提取，并重新计算由旧数据得出的结果。",
)
_NOT_REPLACED = Message(
    "This code uses {frame} as it was before step {new}, whose query failed and replaced nothing. Extract it again.",
    "第 {new} 步的查询失败，并未更新 {frame}，这段代码使用的仍是旧数据。请重新提取。",
)


def stale_frame(step: Step, earlier: Sequence[Step]) -> Iterator[Message]:
    steps = [*earlier, step]
    for old, extract in enumerate(earlier):
        frame = extract.args.get("df_name")
        if extract.tool != "extract_data" or len(earlier) not in users_of(old, steps):
            continue
        if extract.status != "ok":
            yield _NOT_REPLACED(frame=frame, new=old + 1)
        elif new := next((new for new in range(old + 1, len(earlier)) if _replaces(new, old, steps)), None):
            yield _CORRECTED(frame=frame, old=old + 1, new=new + 1)


def _replaces(new: int, old: int, steps: Sequence[Step]) -> bool:
    query, extract = steps[new], steps[old]
    if query.status != "ok" or query.language != "sql" or query.code == extract.code:
        return False
    # Code that uses both frames compares them, as one year's rows with the next's.
    if query.args.get("df_name") == extract.args["df_name"] and not users_of(new, steps):
        return True
    still_there = {finding.kind for finding in query.warnings} | {"unchecked"}
    faults = [finding for finding in extract.warnings if finding.kind not in still_there]
    return any(corrects(query, False, extract, finding) for finding in faults)
