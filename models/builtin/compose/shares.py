"""Shares and rates: a part of some rows, in per cent."""

from dataclasses import replace

from iquery.models.builtin import doubt
from iquery.models.builtin.compose.assembly import settled
from iquery.models.builtin.compose.conditions import pairs_in
from iquery.models.builtin.compose.context import Parsing, require
from iquery.models.builtin.compose.relations import narrowed
from iquery.models.builtin.compose.things import those
from iquery.models.builtin.meaning import Ask, Things
from iquery.models.builtin.query import (
    Condition,
    Measure,
    all_of,
)


def share(context: Parsing, whole: Things | None, part: Condition | None = None) -> Ask:
    """What share of the whole is the part. With no part, it is each group's share of all."""
    if whole and whole.columns:
        require(not part and not any(context.domain.is_quantity(f) or context.domain.truth(f) for f in whole.columns))
        groups = (Things(whole.table, whole.columns),)
        return Ask(measures=(Measure("share"),), over=replace(whole, columns=()), groups=groups)
    whole = whole and replace(settled(context, whole), whole=False)
    if not part:
        return Ask(measures=(Measure("share"),), over=whole)
    whole = whole or Things(those(context, part).table)
    return share_of(context, narrowed(context, Things(whole.table), part), whole)


def share_of(context: Parsing, part: Things, whole: Things | None = None) -> Ask:
    """the share of red items; red items as a share of large items"""
    require(part.conditions and not (part.columns or part.ranking or pairs_in(part.conditions)))
    context.doubt(doubt.LESS_LIKELY * (not whole))  # Some of the conditions may narrow the whole.
    whole = settled(context, whole) if whole else Things(part.table, noun=part.noun)
    require(context.domain.same_things(whole.table, part.table) and not whole.columns)
    return Ask(measures=(Measure("share", None, all_of(part.conditions)),), over=whole)
