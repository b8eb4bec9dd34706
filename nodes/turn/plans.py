"""Plans written as numbered text, in English or Chinese."""

import re
from collections.abc import Sequence
from dataclasses import replace

from iquery.models.replies import ProposedCall, Reply
from iquery.tools.conversation import PROPOSE_PLAN

_HAN_DIGITS = "一二三四五六七八九十"
_NUMBER = rf"(\d{{1,2}}|[{_HAN_DIGITS}])"
_NAMED_STEP = rf"(?:step\s*|步骤\s*){_NUMBER}|第\s*{_NUMBER}\s*步"
_ITEM = re.compile(
    rf"[#*\s-]*(?:(?:{_NAMED_STEP})[*\s]*[.:：、，,)）-]?|[(（]?{_NUMBER}(?:\.(?!\d)|[、)）．:：]))(?:\*\*(?=\s))?\s*(.+)",
    re.IGNORECASE,
)
_MENTION = re.compile(_NAMED_STEP, re.IGNORECASE)
_SPEAKS_OF_WORK = re.compile(
    r"\b(plan|steps?|approach|proceed|i will|i'll|i would|let me|let's|we (will|can|need)|to (do|answer))\b"
    r"|计划|步|方案|思路|我将|我会|拆解|分解|首先",
    re.IGNORECASE,
)


def numbered(steps: Sequence[str]) -> str:
    return "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))


def numbered_items(text: str) -> tuple[str, list[str]]:
    """The text before a list that counts up from one, and the list's items, each with the lines under it."""
    before: list[str] = []
    items: list[str] = []
    ended = False
    for line in text.splitlines():
        found = _ITEM.fullmatch(line.rstrip())
        if found and _number_in(found) == len(items) + 1:
            items.append(found[4].replace("**", "").strip())
            ended = False
        elif not items:
            before.append(line)
        elif not line.strip():
            ended = True
        elif not ended or line[0] in " \t-*":
            items[-1] += " " + line.strip()
    return "\n".join(before).strip(), items


def steps_of(text: str) -> list[str]:
    """A plan that the user typed: numbered, even on one line, or else a step a line."""
    if "\n" not in text.strip():
        text = re.sub(r"\s+(?=\d{1,2}[.、)]\s*\D)", "\n", text) if _ITEM.match(text) else text
    before, items = numbered_items(text)
    return items if items and not before else [line.strip(" -*\t") for line in text.splitlines() if line.strip()]


def plan_in_text(reply: Reply) -> Reply:
    """Read a numbered list as a plan, unless it follows code, or an opening such as "There are three kinds:"."""
    before, items = numbered_items(reply.text)
    is_plan = len(items) > 1 and "```" not in before and (not before or _SPEAKS_OF_WORK.search(reply.text))
    if reply.calls or reply.cut_off or not is_plan:
        return reply
    return replace(reply, text=before, calls=[ProposedCall(PROPOSE_PLAN.name, {"steps": items})])


def without_number(step: str) -> str:
    found = _ITEM.fullmatch(step.strip())
    return found[4] if found else step.strip()


def step_named_in(text: str) -> int | None:
    """The last that the text names: "Step 1 is done. Step 2: ..." is about the second."""
    mentions = list(_MENTION.finditer(text))
    headings = [found for found in mentions if text[found.end() :].lstrip("* ")[:1] in (":", "：")]
    return _number_in((headings or mentions)[-1]) if mentions else None


def _number_in(found: re.Match[str]) -> int:
    number = next(group for group in found.groups() if group)
    return int(number) if number.isdigit() else _HAN_DIGITS.index(number) + 1
