import base64

import tiktoken
from langchain_core.messages import HumanMessage

from iquery.models import tokens


def test_offline_the_estimate_is_used_and_counts_chinese_in_full(monkeypatch, tmp_path):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    monkeypatch.delattr(tiktoken, "get_encoding")
    assert not tokens.has_tokenizer()
    assert 1000 <= tokens.count_tokens("数据分析" * 250) <= 1500


def test_tiktoken_counts_once_its_own_cache_holds_the_encoding(monkeypatch, tmp_path):
    """The download is replaced by a vocabulary of single bytes; tiktoken itself names and fills the cache."""
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    vocabulary = b"\n".join(base64.b64encode(bytes([byte])) + b" %d" % byte for byte in range(256))
    monkeypatch.setattr("tiktoken.load.read_file", lambda url: vocabulary)
    monkeypatch.setattr("tiktoken.load.check_hash", lambda data, expected: True)
    monkeypatch.setattr("tiktoken.registry.ENCODINGS", {})
    assert tokens.fetch_tokenizer()
    assert tokens.count_tokens("<|endoftext|>数") == 16
    assert not tokens.fits([HumanMessage("twelve bytes" * 10)], [], 100)
