"""What can be read from the names of tables and columns alone."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from iquery.data.schema import Table

_WORD = re.compile(r"[\u3400-\u9fff]+|[A-Z]+s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_\u3400-\u9fff]+|\d+")
_SEPARATOR = re.compile(r"[_.$ -]+")


@lru_cache(maxsize=65_536)
def name_words(name: str) -> tuple[str, ...]:
    """`customerID`, `customer_id` and `Customer Id` all give ("customer", "id")."""
    return tuple(word.casefold() for word in _WORD.findall(name))


def singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes", "tuses")):
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith(("ss", "us")) else word


def name_prefixes(tables: Sequence[Table]) -> dict[str, str]:
    """Each table's subject area by its name: the schema, or the prefix that it shares with others (`crm_`), or ""."""
    candidates = {
        table.full_name: [table.full_name[: found.end()].casefold() for found in _SEPARATOR.finditer(table.full_name)]
        for table in tables
    }
    shared = Counter(prefix for prefixes in candidates.values() for prefix in prefixes)

    def strength(prefix: str) -> tuple[int, int, int]:
        """A dot or a longer separator is a firmer border; after that, the widest family, by its whole prefix."""
        separator = _SEPARATOR.findall(prefix)[-1]
        return 3 if "." in separator else len(separator), shared[prefix], len(prefix)

    def best(prefixes: list[str]) -> str:
        return max((prefix for prefix in prefixes if 1 < shared[prefix] < len(tables)), key=strength, default="")

    return {name: best(prefixes) for name, prefixes in candidates.items()}
