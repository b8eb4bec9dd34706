"""What a check says, in every language that a thread can have."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from iquery.records import Finding
from iquery.text import Language, printable, shorten
from iquery.values import plain


@dataclass(frozen=True)
class Subject:
    """Something that a message is about, such as a column or an expression, and the columns that it names."""

    text: str
    columns: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Message:
    """A `str.format` template a language. Call it with the values, which may be messages themselves."""

    en: str
    zh: str
    values: Mapping[str, object] = field(default_factory=dict)
    place: object = None  # The part of the query that is at fault. Only the first rule to name it is heard.

    def __call__(self, **values: object) -> "Message":
        return replace(self, values={**self.values, **values})

    def __add__(self, sentence: "Message") -> "Message":
        return _SENTENCES(first=self, second=sentence)

    def at(self, place: object) -> "Message":
        return replace(self, place=place)

    def text(self, language: Language) -> str:
        texts = {name: each.text(language) if isinstance(each, Message) else each for name, each in self.values.items()}
        return (self.zh if language == "zh" else self.en).format(**texts)

    @property
    def columns(self) -> tuple[str, ...]:
        subjects = (each for each in self.values.values() if isinstance(each, Message | Subject))
        return tuple(dict.fromkeys(name for subject in subjects for name in subject.columns))

    def finding(self, kind: str, language: Language) -> Finding:
        return Finding(kind, self.text(language), list(self.columns))


_SENTENCES = Message("{first} {second}", "{first}{second}")
UNCHECKED = Message(
    "It could not be checked whether {doubt}: {reason}.",
    "未能检查是否存在以下问题：{doubt}。原因：{reason}。",
)


def joined(items: Sequence[object]) -> Message:
    """A list, with each language's comma."""
    names = [f"{{item{place}}}" for place in range(len(items))]
    return Message(", ".join(names), "，".join(names), {f"item{place}": item for place, item in enumerate(items)})


def quoted(value: object) -> str:
    """A stored value as SQL would write it, on one line and cut short."""
    if not isinstance(value := plain(value), str):
        return "NULL" if value is None else shorten(str(value), 200)
    return "'" + printable(shorten(value, 200)).replace("\n", "\\n").replace("'", "''") + "'"
