"""Passwords and keys that this process has seen, so that no message repeats one."""

import re
from urllib.parse import quote, quote_plus

MASK = "***"
_SHORTEST = 6  # Masking a shorter secret everywhere would mangle ordinary words.
_URL_PASSWORD = re.compile(r"(://[^\s:/@]*:)\S*@")
_known: set[str] = set()


def keep_secret(secret: str | None) -> None:
    if secret and len(secret) >= _SHORTEST:
        _known.update({secret, quote(secret, safe=""), quote_plus(secret)})


def redact(message: str) -> str:
    """For the text of errors. Results are the user's data and are never rewritten."""
    for secret in sorted(_known, key=len, reverse=True):
        message = message.replace(secret, MASK)
    return _URL_PASSWORD.sub(rf"\1{MASK}@", message)
