"""Which columns are tried as segments, and why the others are not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlglot import exp

from iquery.data.catalog.naming import name_words
from iquery.data.metrics.definitions import SemanticLayer
from iquery.data.metrics.entities import Entity
from iquery.data.metrics.names import Vantage, bound
from iquery.data.metrics.splits import Split, distinct_names
from iquery.data.schema import Column

Omission = Literal["identifier", "many_values", "date", "measured", "sides", "paths", "private"]

MOST_VALUES = 1000
_FEW_VALUES = 50
_KEY_WORDS = ("id", "uuid", "guid", "key", "sk")


@dataclass(frozen=True, eq=False)
class Dimension:
    name: str
    split: Split
    distinct: int | None = None  # As profiled. None for one that the user chose.

    def bind(self, layer: SemanticLayer, vantage: Vantage) -> exp.Expr:
        """A column that was found in the catalog is bound already."""
        return self.split.tree if self.distinct else self.split.bind(layer.binder, vantage)


def chosen_dimensions(layer: SemanticLayer, by: Sequence[str]) -> list[Dimension]:
    splits = [Split.read(text, layer.binder) for text in dict.fromkeys(by)]
    return list(map(Dimension, distinct_names([split.names() for split in splits]), splits))


def likely_dimensions(
    layer: SemanticLayer, grains: Sequence[Entity], ruled_out: dict[tuple[str, str], Omission]
) -> tuple[list[Dimension], dict[str, Omission]]:
    """The columns of which every aggregated row has one value. `ruled_out` is by table and column."""
    entities = layer.entities
    shared = [each for each in entities.reached(grains[0]) if all(each in entities.reached(grain) for grain in grains)]
    kept: list[tuple[Split, int]] = []
    left_out: dict[str, Omission] = {}
    for entity in shared:
        if any(len(entities.paths(grain, entity)) != 1 for grain in grains):
            left_out[f"{entity.name}.*"] = "paths"
            continue
        keys = {link.columns for link in entities.links(entity)}
        for column in entity.table.columns:
            is_key = (column.name,) in keys or entity.is_key([column.name])
            omission, distinct = _judged(layer, entity, column, is_key=is_key)
            may_show = (
                layer.catalog.settings.sample_values
                if entity.query
                else layer.catalog.shows_values(entity.table, column)
            )
            omission = omission or (None if may_show else "private")
            if omission := ruled_out.get((entity.name, column.name), omission):
                left_out[f"{entity.name}.{column.name}" if shared[1:] else column.name] = omission
            else:
                kept.append((Split(bound(entity, column.name)), distinct))
    names = [split.names()[sum(each.has(split.tree.name) for each in shared) > 1] for split, _ in kept]
    return [Dimension(name, *found) for name, found in zip(names, kept, strict=True)], left_out


def _judged(layer: SemanticLayer, entity: Entity, column: Column, *, is_key: bool) -> tuple[Omission | None, int]:
    """A few codes are worth trying though they are keys. A numeric key says less than the columns that it leads to."""
    if entity.query:
        return "identifier" if is_key else None, MOST_VALUES
    table = layer.catalog.profile(entity.table)
    profile = table.columns[column.name]
    distinct = max(1, profile.distinct + bool(profile.nulls))
    if column.kind in ("date", "datetime", "time") or profile.dates_as_text:
        return "date", distinct
    is_named_as_key = any(word in _KEY_WORDS for word in name_words(column.name)[-1:]) or column.name.endswith("编号")
    is_mostly_unique = distinct > (table.measured_rows - profile.nulls) / 2
    is_amount = column.kind == "number" or (profile.numbers_as_text and not profile.unique)
    is_like_a_key = is_key or is_named_as_key or (is_mostly_unique and not is_amount)
    if (
        (is_key and column.kind != "text")
        or (is_like_a_key and distinct > _FEW_VALUES)
        or (is_named_as_key and profile.unique)
    ):
        return "identifier", distinct
    is_opaque = column.kind == "other" and bool(column.type)
    if is_opaque or distinct > (_FEW_VALUES if column.kind == "number" or is_mostly_unique else MOST_VALUES):
        return "many_values", distinct
    return None, distinct
