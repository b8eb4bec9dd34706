"""The encoding of a text file."""

from iquery.errors import SetupError

# What spreadsheets save in.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "cp874", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
)
# On fewer different letters than this, Spanish and British text passes for Windows-1250.
_CENTRAL_EUROPEAN_LETTERS = 5


def detect_encoding(sample: bytes) -> str | None:
    """None if the bytes are no text."""
    import chardet

    is_varied = sum(byte > 127 for byte in set(sample)) >= _CENTRAL_EUROPEAN_LETTERS
    encodings = (*_ENCODINGS, "cp1250") if is_varied else _ENCODINGS
    name = chardet.detect(sample, include_encodings=encodings, compat_names=False)["encoding"]
    return "utf-8" if name == "ascii" else name


def check_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise SetupError(f"The encoding {name!r} is unknown. Try utf-8, gbk, big5 or windows-1252.") from None
    return name
