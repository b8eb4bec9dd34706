"""Columns that look like credentials, by name or by value. Their values are never sampled or suggested."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from iquery.data.catalog.access import Withheld
from iquery.data.catalog.lineage import follow
from iquery.data.catalog.naming import name_words, singular
from iquery.data.schema import Column, Definitions, Table

# Matched on a name's words, joined by "_". These also count inside a word, as in `userpassword`.
_SECRET_TEXT = re.compile(
    r"pass_?(w(or)?d|phrase|code|hash)|pwd|secret(?!ar)|token(?!i[sz])|credential|密码|口令|[密秘私]钥|令牌"
    r"|(api|app|access|private|signing|encryption|license|session|ssh|auth|master)_?key"
    r"|(auth|recovery|backup|reset|verification|security)_?(code|answer)|connection_?string"
    r"|(^|_)(pw|psw|salt|jwt|bearer|cookie|authorization|mnemonic|t?otp)(_|$)|^((user|db|admin|smtp|login)_?)?pass$"
)
# A number under any other name, such as `input_tokens`, is a quantity.
_SECRET_NUMBER = re.compile(
    r"(pass_?(w(or)?d|code)|pwd|密码|口令|验证码|银行卡号|(credit_?)?card_?(number|num|no)"
    r"|(^|_)(pin|otp|cv[vc](_2)?|credit_card))$"
)
_ABOUT_A_SECRET = {"at", "count", "date", "id", "name", "policy", "status", "strength", "symbol", "time", "type"}
_CREDENTIAL = re.compile(
    r"""
    ^\$(2[abxy]?|argon2i?d?|scrypt|pbkdf2[\w-]*|apr1|[156PHy])\$ | ^(pbkdf2|scrypt|argon2|bcrypt)\w*[$:]  # Hashes.
    | -----BEGIN[ A-Z]*PRIVATE\ KEY | \beyJ[\w-]{8,}\.[\w-]{8,}\. | \bBearer\ [\w.~+/-]{16}
    | \b(sk-|[sr]k_(live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|whsec_|hf_|AIza)(?=[\w-]*[\dA-Z])[\w-]{12}
    | \b(AKIA|ASIA)[A-Z\d]{16} | ://[^\s/:@]*:[^\s/@]+@
    | (?i:(passw(or)?d|pwd|secret|token|api[_-]?key)["']?(=|["']\s*:\s*["'])[^\s"'])
    """,
    re.X | re.ASCII,
)
_HEX_OR_BASE32 = re.compile(r"\*?[\da-fA-F]{32,}|(?=.*\d)[A-Z2-7]{26,}=*")
_BASE64 = re.compile(r"[\w+/-]{20,}={0,2}", re.ASCII)
_CHANGE_OF_CASE = re.compile(r"[a-z][A-Z\d]|\d[A-Za-z]")
_CARD = re.compile(r"[2-6]\d{14,18}", re.ASCII)


def _is_secret_name(name: str, *, of_number: bool = False) -> bool:
    words = [singular(word) for word in name_words(name)]
    if not words or words[-1] in _ABOUT_A_SECRET:
        return False
    joined = "_".join(words)
    return bool(_SECRET_NUMBER.search(joined) or (not of_number and _SECRET_TEXT.search(joined)))


def named_as_secret(column: Column) -> bool:
    if column.kind in ("boolean", "date", "datetime", "time"):
        return False
    of_number = column.kind in ("integer", "number")
    return any(_is_secret_name(name, of_number=of_number) for name in (column.name, *column.synonyms))


def mark_secrets(tables: Sequence[Table], dialect: str, definitions: Callable[[], Definitions]) -> None:
    """Mark the columns that are named as secrets, and those that are made from them."""
    secret = Withheld(tables, dialect)
    for table in tables:
        secret.add(table, {column.name.casefold() for column in table.columns if named_as_secret(column)})
    if any(secret.columns.values()):
        follow(secret, tables, definitions(), strictly=False)
        for table in tables:
            for column in table.columns:
                column.secret = column.name.casefold() in secret.columns[table.full_name]


def look_secret(column: Column, values: Collection[Any]) -> bool:
    """Whether one of a column's distinct values is a credential of a known form, or most are random or card numbers."""
    texts = [str(value) for value in values if isinstance(value, str | int) and value != ""]
    if any(len(text) > 8 and _CREDENTIAL.search(text) for text in texts):
        return True
    if name_words(column.name)[-1:] in (("id",), ("uuid",), ("guid",)):  # These are often random too.
        return False
    some = texts[:200]
    return 2 * sum(_is_random(text) or _is_card_number(text) for text in some) > len(some)


def secret_among(columns: Sequence[Column], rows: Sequence[Sequence[Any]]) -> set[str]:
    """The columns that a sample of their rows shows to be secret."""
    values = [dict.fromkeys(cell for cell in cells if isinstance(cell, str | int)) for cells in zip(*rows, strict=True)]
    found = {column.name for column, own in zip(columns, values, strict=False) if look_secret(column, own)}
    # A table of settings, with a row such as ('smtp_password', ...).
    texts = (column.name for column in columns if column.kind == "text" or not column.type)
    generic = {name for name in texts if name_words(name)[-1:] in (("value",), ("val",), ("v",))}
    names = (text for own in values for text in own if isinstance(text, str) and " " not in text)
    return found | generic if generic and any(map(_is_secret_name, names)) else found


def _is_random(text: str) -> bool:
    """Unlike words, however they are joined, it keeps changing between cases and digits."""
    if _HEX_OR_BASE32.fullmatch(text):
        return True
    is_uuid = text.count("-") == 4 and len(text) == 36
    changes = len(_CHANGE_OF_CASE.findall(text)) if _BASE64.fullmatch(text) and not is_uuid else 0
    return changes > len(text) / 5


def _is_card_number(text: str) -> bool:
    """By Luhn's checksum."""
    digits = text.replace(" ", "").replace("-", "")
    if not _CARD.fullmatch(digits):
        return False
    return sum(sum(divmod(int(digit) << at % 2, 10)) for at, digit in enumerate(reversed(digits))) % 10 == 0
