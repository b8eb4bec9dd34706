"""The rules about a query's result. Each yields its messages, and its name is their kind."""

from collections.abc import Callable, Iterator

from iquery.checks.message import Message
from iquery.checks.rules.date_format import date_format
from iquery.checks.rules.definition_ignored import definition_ignored
from iquery.checks.rules.disjoint_keys import disjoint_keys
from iquery.checks.rules.doubtful_column import doubtful_column
from iquery.checks.rules.empty import empty
from iquery.checks.rules.empty_range import empty_range
from iquery.checks.rules.equals_null import equals_null
from iquery.checks.rules.fan_out import fan_out
from iquery.checks.rules.float_equality import float_equality
from iquery.checks.rules.integer_division import integer_division
from iquery.checks.rules.last_day_lost import last_day_lost
from iquery.checks.rules.merged_groups import merged_groups
from iquery.checks.rules.null_arithmetic import null_arithmetic
from iquery.checks.rules.null_in_not_in import null_in_not_in
from iquery.checks.rules.null_sorted_first import null_sorted_first
from iquery.checks.rules.nulls_dropped import nulls_dropped
from iquery.checks.rules.or_precedence import or_precedence
from iquery.checks.rules.partial_exclusion import partial_exclusion
from iquery.checks.rules.repeated_rows import repeated_rows
from iquery.checks.rules.rows_lost_in_join import rows_lost_in_join
from iquery.checks.rules.server_warning import server_warning
from iquery.checks.rules.several_rows import several_rows
from iquery.checks.rules.text_as_number import text_as_number
from iquery.checks.rules.ties_cut import ties_cut
from iquery.checks.rules.time_as_number import time_as_number
from iquery.checks.rules.totals_counted_twice import totals_counted_twice
from iquery.checks.rules.truncated import truncated
from iquery.checks.rules.ungrouped_column import ungrouped_column
from iquery.checks.rules.unknown_json_path import unknown_json_path
from iquery.checks.rules.unknown_value import unknown_value
from iquery.checks.rules.unmatched_counted import unmatched_counted
from iquery.checks.rules.wrong_join_key import wrong_join_key
from iquery.checks.rules.zero_or_null import zero_or_null
from iquery.checks.sql.query import RanQuery

Rule = Callable[[RanQuery], Iterator[Message]]

# Where two find fault with the same condition, the earlier is heard.
CAUSES: tuple[Rule, ...] = (
    equals_null,
    date_format,
    unknown_json_path,
    last_day_lost,
    unknown_value,
    float_equality,
    fan_out,
    totals_counted_twice,
    doubtful_column,
    text_as_number,
    time_as_number,
    integer_division,
    null_in_not_in,
    partial_exclusion,
    nulls_dropped,
    null_arithmetic,
    or_precedence,
    disjoint_keys,
    wrong_join_key,
    unmatched_counted,
    rows_lost_in_join,
    merged_groups,
    several_rows,
    ungrouped_column,
    null_sorted_first,
    ties_cut,
    repeated_rows,
    empty_range,
    definition_ignored,
    server_warning,
)
SYMPTOMS: tuple[Rule, ...] = (zero_or_null,)  # Told only where no cause was found.
LIMITS: tuple[Rule, ...] = (empty, truncated)  # What may not be read from the result, whatever the cause.
