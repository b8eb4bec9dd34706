"""Counting tokens: with tiktoken where its encoding is on disk, and by a cautious estimate where it is not."""

import contextlib
import hashlib
import json
import math
import os
import tempfile
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from langchain_core.messages import AIMessage, BaseMessage

from iquery.records import Json

_ENCODING = "o200k_base"
_ENCODING_URL = f"https://openaipublic.blob.core.windows.net/encodings/{_ENCODING}.tiktoken"
_MESSAGE_OVERHEAD = 8


def has_tokenizer() -> bool:
    """tiktoken fetches a missing encoding with no time-out, under a global lock. So look in its cache first."""
    default = Path(tempfile.gettempdir(), "data-gym-cache")
    cache = os.environ.get("TIKTOKEN_CACHE_DIR", os.environ.get("DATA_GYM_CACHE_DIR", default))
    return bool(cache) and Path(cache, hashlib.sha1(_ENCODING_URL.encode()).hexdigest()).is_file()


def fetch_tokenizer(seconds: float = 30) -> bool:
    """Have tiktoken download its encoding, and wait no longer than `seconds` for it."""
    import tiktoken

    def download() -> None:
        with contextlib.suppress(OSError, ValueError):
            tiktoken.get_encoding(_ENCODING)

    worker = threading.Thread(target=download, daemon=True)
    worker.start()
    worker.join(seconds)
    return has_tokenizer()


def estimate_tokens(text: str) -> int:
    """Errs high: tables and code take a token for every three characters, and Chinese more than one a character."""
    narrow = len(text.encode("ascii", "ignore"))
    return math.ceil(narrow / 3 + (len(text) - narrow) * 1.2)


@lru_cache(maxsize=1024)
def _tiktoken_count(text: str) -> int:
    import tiktoken

    return len(tiktoken.get_encoding(_ENCODING).encode_ordinary(text))


def count_tokens(text: str) -> int:
    return _tiktoken_count(text) if has_tokenizer() else estimate_tokens(text)


def request_tokens(messages: Sequence[BaseMessage], tools: Sequence[Json] = ()) -> int:
    count = _tiktoken_count if has_tokenizer() else estimate_tokens
    return sum(count(text) + _MESSAGE_OVERHEAD for text in _texts(messages, tools))


def fits(messages: Sequence[BaseMessage], tools: Sequence[Json], budget: int) -> bool:
    """No token is shorter than a byte, so most requests are seen to fit without loading a tokenizer."""
    most = sum(len(text.encode(errors="replace")) + _MESSAGE_OVERHEAD for text in _texts(messages, tools))
    return most <= budget or request_tokens(messages, tools) <= budget


def _texts(messages: Sequence[BaseMessage], tools: Sequence[Json]) -> list[str]:
    texts = [json.dumps(tools, ensure_ascii=False)] if tools else []
    for message in messages:
        text = str(message.text)
        if isinstance(message, AIMessage) and message.tool_calls:
            text += json.dumps(message.tool_calls, ensure_ascii=False)
        texts.append(text)
    return texts
