"""The rules about a result. Each yields its messages, and its name is their kind. Causes come before symptoms."""

from collections.abc import Callable, Iterator

from iquery.checks.message import Message
from iquery.checks.rules.empty import empty
from iquery.checks.rules.fan_out import fan_out
from iquery.checks.rules.integer_division import integer_division
from iquery.checks.rules.null_in_not_in import null_in_not_in
from iquery.checks.rules.text_as_number import text_as_number
from iquery.checks.rules.truncated import truncated
from iquery.checks.rules.unknown_value import unknown_value
from iquery.checks.sql.query import RanQuery

RULES: tuple[Callable[[RanQuery], Iterator[Message]], ...] = (
    unknown_value,
    fan_out,
    text_as_number,
    integer_division,
    null_in_not_in,
    empty,
    truncated,
)
