"""The encoding of a text file, checked against every byte of it."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from iquery.data.files.inputs import DataFile, UnreadableFile, check_size
from iquery.data.files.names import shown
from iquery.errors import SetupError
from iquery.settings import Settings

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)

_OTHER_ALPHABETS = ("cp1251", "cp1253", "cp1255", "cp1256", "cp874")
# What spreadsheets save in. The usual ones get a head start: on a few accents the detector prefers rare code pages.
_HEAD_STARTS = {"cp1252": 0.03, "gb18030": 0.015, "cp950": 0.01} | dict.fromkeys(
    ("cp932", "cp949", "cp1250", "cp1254", "mac-roman", "cp850", *_OTHER_ALPHABETS), 0.005
)
_DETECTOR_NAMES = {"cp950": "big5hkscs"}
_FAMILIAR_NAMES = {"cp1252": "Windows-1252", "gb18030": "GBK (GB18030)", "cp950": "Big5", "cp932": "Shift JIS"}
_STANDARDS = {"gb18030": ("gb2312", "big5"), "cp950": ("big5",), "cp949": ("euc_kr",)}
# Punctuation and first-level characters, as ranges of bytes.
_EVERYDAY = {
    "gb2312": ((b"\xa1", b"\xa4"), (b"\xb0", b"\xd8")),
    "big5": ((b"\xa1", b"\xc6\x7e"),),
    "euc_kr": ((b"\xa1", b"\xa4"), (b"\xb0", b"\xc9")),
}
_CLEAR_LEAD = 1.25
_SAMPLE_BYTES = 60_000

_CONTROL = re.compile(rb"[\x02-\x08\x0e-\x19]")
_FOREIGN_FIELD = re.compile(rb'(?<![^,;\t"\r\n])[^,;\t"\r\n\x80-\xff]*+[\x80-\xff][^,;\t"\r\n]*')
_NOT_WESTERN = re.compile(
    r"[^\x00-\x7f\xa0‘’“”–—…•]{4}|[A-Za-z][£¥¿¤¦¨¯³¹¸¼½¾ƒˆ‡‰‹›Ÿ][a-z]|[a-z][Ýýþ]|[¤¥¦¨¬¯¶¸¹¼¾][@-ÿ]"
)


@dataclass(frozen=True)
class Text:
    encoding: str
    size: int
    """In bytes, once unpacked."""
    notes: tuple[str, ...] = ()


def inspect_text(file: DataFile, settings: Settings) -> Text:
    size = file.size
    if file.compressed:
        size = 0
        for chunk in _chunks(file):
            size += len(chunk)
            check_size(file.label, size, settings, unpacked=True)
    chosen = _known(settings.encoding) if settings.encoding else None
    start = next(_chunks(file), b"")[:_SAMPLE_BYTES]
    certain = next((name for mark, name in _MARKS if start.startswith(mark)), None) or _unmarked_utf16(start)
    if not certain and len(_CONTROL.findall(start)) + start.count(0) / 20 > max(2, len(start) / 50):
        raise UnreadableFile(
            f"{file.label} is not a text file. Save it as CSV, or give it the extension of its format."
        )
    # Text in another encoding is almost never valid UTF-8, so the option can serve a folder that mixes the two.
    if not certain and not (chosen or "").startswith(("utf-16", "utf-32")) and _bad_line(file, "utf-8") is None:
        return Text("utf-8", size)
    if encoding := certain or chosen:
        if line := _bad_line(file, encoding):
            advice = "Fix that line, or save the file again." if certain else "Name the right one with --encoding."
            raise UnreadableFile(
                f"{file.label}, line {line}: this is not {encoding.removesuffix('-sig')} text. {advice}"
            )
        return Text(encoding, size)
    encoding = _guess(file)
    name = _FAMILIAR_NAMES.get(encoding, encoding)
    return Text(encoding, size, (f"read as {name} text; if letters look wrong, set --encoding",))


def _known(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise SetupError(f"--encoding {shown(name)} is unknown. Try utf-8, gbk, big5 or windows-1252.") from None
    return codecs.lookup(name).name


def _chunks(file: DataFile) -> Iterator[bytes]:
    with file.open() as stream:
        while chunk := stream.read(2**20):
            yield chunk + stream.readline(2**20)


def _unmarked_utf16(start: bytes) -> str | None:
    """Separators, digits and line ends leave their zero bytes all on one side."""
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 12 and min(even, odd) < max(even, odd) / 5:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _bad_line(file: DataFile, encoding: str) -> int | None:
    """The first line that can't be decoded."""
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for chunk in _chunks(file):
            line += decoder.decode(chunk).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object[: error.start].count(b"\n")
    except UnicodeError:
        return line
    return None


def _foreign_fields(file: DataFile) -> list[bytes]:
    """The distinct cells that are not ASCII, wherever in the file they are. The others would drown their signal."""
    fields: dict[bytes, None] = {}
    for chunk in _chunks(file):
        if not chunk.isascii():
            fields.update(dict.fromkeys(_FOREIGN_FIELD.findall(chunk)))
            if sum(map(len, fields)) > _SAMPLE_BYTES:
                break
    return list(fields)


def _scores(sample: bytes) -> dict[str, float]:
    """The detector's confidence in each encoding. Some of them decode almost any bytes, and must also make sense."""
    import chardet

    names = {_DETECTOR_NAMES.get(name, name): name for name in _HEAD_STARTS}
    results = chardet.detect_all(sample, ignore_threshold=True, compat_names=False, include_encodings=names)
    confidence = {names.get(result["encoding"] or ""): result["confidence"] for result in results}
    scores = {name: confidence.get(name, 0) + head_start for name, head_start in _HEAD_STARTS.items()}
    western = sample.decode("cp1252", "replace").splitlines()
    if sum(bool(_NOT_WESTERN.search(field)) for field in western) > len(western) / 8:
        scores["cp1252"] = confidence.get("cp1252", 0) / 2
    for name, standards in _STANDARDS.items():
        scores[name] *= _everyday_share(sample.decode(name, "replace"), standards) ** 2
    if re.search("[ぁ-ヶ]{3}", sample.decode("cp932", "replace")):  # The detector overlooks a few words of kana.
        scores["cp932"] += 0.1
    if not re.search(rb"[\x80-\xff]{3}", sample):  # Lone accents, not words in another alphabet.
        scores |= dict.fromkeys(_OTHER_ALPHABETS, 0)
    return scores


def _everyday_share(text: str, standards: Sequence[str]) -> float:
    """These standards list the everyday characters first. Read in the wrong one, text is full of rare ones."""
    characters = [character for character in text if not character.isascii()]
    everyday = sum(
        any(low <= c.encode(name, "ignore") <= high for name in standards for low, high in _EVERYDAY[name])
        for c in characters
    )
    return everyday / max(len(characters), 1)


def _guess(file: DataFile) -> str:
    fields = _foreign_fields(file)
    line = _bad_line(file, "utf-8")
    as_utf8 = [field.decode(errors="replace") for field in fields]
    sound = sum(len(re.findall(r"[^\x00-\x7f]", text)) for text in as_utf8 if "\ufffd" not in text)
    if sound and sound >= sum(text.count("\ufffd") for text in as_utf8):
        raise UnreadableFile(
            f"{file.label}, line {line}: this line is not UTF-8, though others are. Fix it, or set --encoding."
        )

    sample = b"\n".join(fields)[:_SAMPLE_BYTES]
    scores = _scores(sample)
    readings: dict[str, str] = {}  # Encodings that give the same text are no rivals.
    for name in sorted(scores, key=scores.__getitem__, reverse=True):
        text = sample.decode(name, "replace")
        if len(readings) < 2 and text not in readings.values() and _bad_line(file, name) is None:
            readings[name] = text
    best, *rivals = readings  # Some of the code pages decode any bytes at all.
    if rivals and best != "cp1252" and scores[best] < scores[rivals[0]] * _CLEAR_LEAD:
        field = next((field for field in fields if field.decode(best) != field.decode(rivals[0])), fields[0])
        options = " or ".join(f"{shown(field.decode(name))} (--encoding {name})" for name in readings)
        raise SetupError(f"{file.label}, line {line}: the encoding is unclear. It could be {options}. Say which.")
    return best
