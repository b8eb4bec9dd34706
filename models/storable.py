"""What a checkpoint, a request and strict JSON can all hold. Models and callers send more than that."""

import math

UNSTORABLE = "a broken character, NaN, infinity, an integer past 64 bits, or too deep a nesting"
_DEEPEST = 64


def whole_characters(text: str) -> str:
    """Join the halves of a character that a stream has split, and replace a half that stands alone."""
    return text if text.isascii() else text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def is_storable(value: object, depth: int = _DEEPEST) -> bool:
    match value:
        case str():
            return whole_characters(value) == value
        case int():
            return -(2**63) <= value < 2**64  # Checkpoints are MessagePack.
        case float():
            return math.isfinite(value)
        case list() | tuple():
            return depth > 0 and all(is_storable(item, depth - 1) for item in value)
        case dict():
            return is_storable([*value, *value.values()], depth)
    return value is None
