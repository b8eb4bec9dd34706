"""A step's output, shortened for the model's memory."""

import re

_FENCE = re.compile(r"^`{3,}", re.MULTILINE)


def abridge(output: str, chars: int) -> str:
    """Cut at a line's end, and close a fence that the cut left open: what follows must not look like data."""
    start = output[:chars]
    if "\n" in start[chars // 2 :]:
        start = start.rpartition("\n")[0]
    open_fence = ""
    for fence in _FENCE.findall(start):
        open_fence = "" if fence == open_fence else open_fence or fence
    return "\n".join(filter(None, [start, open_fence, "(The rest is left out. Run it again to see it all.)"]))
