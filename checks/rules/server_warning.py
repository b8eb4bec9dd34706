"""What MySQL and MariaDB say when they bend a value in place of refusing the query."""

import re
from collections.abc import Iterator

from iquery.checks.message import Message
from iquery.checks.sql.query import RanQuery
from iquery.text import one_line, printable

# A blank read as 0 leaves a sum right, and `text_as_number` knows where it does harm.
_BLANK_AS_NUMBER = re.compile(r"(?:DOUBLE|DECIMAL|INTEGER) value: '\s*'$")

_WARNED = Message(
    "The server cut or guessed a value, so the result may be wrong. Its warning {code}: {text}.",
    "数据库截断或猜测了某个值，结果可能有误。其警告 {code} 为：{text}。",
)


def server_warning(query: RanQuery) -> Iterator[Message]:
    said = [warning for warning in query.step.engine_warnings if not _BLANK_AS_NUMBER.search(warning.message)]
    for warning in {warning.code: warning for warning in reversed(said)}.values():  # It may warn once a row.
        yield _WARNED(code=warning.code, text=printable(one_line(warning.message)))
