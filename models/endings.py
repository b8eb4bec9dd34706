"""Whether a reply is whole, and whether the server read the whole request."""

import re
from collections.abc import Sequence

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage

from iquery.errors import ContextTooLong, ModelError
from iquery.models.failures import TransientError
from iquery.models.storable import whole_characters
from iquery.models.tokens import fits
from iquery.records import Json
from iquery.text import one_line, shorten

_AT_THE_LIMIT = re.compile(r"length|max_(output_)?tokens|model_context_window_exceeded")
_FILTERED = re.compile(r"content_filter|refusal|safety|sensitive|recitation|prohibited|blocklist|guardrail")
_BROKEN_OFF = re.compile(r"insufficient_system_resource|error|abort|malformed|incomplete|failed|cancelled")

_SMALL_WINDOWS = (2048, 4096, 8192)
_WORD = re.compile(r"[A-Za-z]+|\d{1,3}|[^\x00-\x7f]{1,4}")


def is_cut_off(message: AIMessage, model: str) -> bool:
    """True at the length limit, where a shorter reply can be asked for. Any other early end is raised."""
    metadata = message.response_metadata
    keys = ("finish_reason", "stop_reason", "stopReason", "done_reason", "normalized_finish_reason")
    reason = " ".join(str(metadata[key]) for key in keys if metadata.get(key)).lower()
    if refusal := _refusal(message):
        raise ModelError(f"The model {model!r} refused: {shorten(one_line(whole_characters(refusal)), 300)}")
    if _AT_THE_LIMIT.search(reason):
        return True
    if _FILTERED.search(reason):
        raise TransientError(model, "the provider's content filter stopped the reply", "Reword the question.")
    if _BROKEN_OFF.search(reason):
        raise TransientError(model, f"the server broke off the reply ({reason.split()[0]})", "Resume to try again.")
    if not reason and isinstance(message, AIMessageChunk) and metadata.get("model_provider") in ("openai", "anthropic"):
        raise TransientError(model, "the stream ended before the reply did", "Resume to try again.")
    return False


def _refusal(message: AIMessage) -> str:
    blocks = [block for block in message.content if isinstance(block, dict) and block.get("type") == "refusal"]
    return str(message.additional_kwargs.get("refusal") or "".join(block.get("refusal", "") for block in blocks))


def check_request_was_read(
    message: AIMessage, request: Sequence[BaseMessage], tools: Sequence[Json], model: str
) -> None:
    """A local server may cut a long request and answer what is left. Its window or its count shows that."""
    read = message.usage_metadata["input_tokens"] if message.usage_metadata else 0
    window = message.response_metadata.get("context_window") or (read if read in _SMALL_WINDOWS else None)
    # A count that is under half of any window is no count of the request: it leaves out what the server had cached.
    too_few = read > _SMALL_WINDOWS[0] / 2 and _fewest_tokens(request) > max(read, _SMALL_WINDOWS[0])
    if too_few or (window and not fits(request, tools, window)):
        raise ContextTooLong(
            f"The server cut the request: {model!r} reads only about {window or read:,} tokens. Give it a larger "
            f"context (for Ollama, OLLAMA_CONTEXT_LENGTH=32768), or set IQUERY_CONTEXT_TOKENS={window or read}.",
            window,
        )


def _fewest_tokens(request: Sequence[BaseMessage]) -> int:
    """Errs low, whatever the tokenizer: a word takes a token at least, and this counts none for punctuation."""
    text = " ".join(message.text for message in request)
    return min(len(_WORD.findall(text)), len(text) // 5)
