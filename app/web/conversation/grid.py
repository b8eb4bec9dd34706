"""A result as a grid that sorts and scrolls."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from iquery.app.reports.blocks import small_print
from iquery.app.reports.labels import Labels
from iquery.app.reports.results import cell_text, is_amount, rows_left_out
from iquery.app.web.show import show
from iquery.records import Step
from iquery.text import printable

_LARGEST_EXACT = 2**53  # A browser's numbers are floats.


def show_grid(step: Step, say: Labels) -> None:
    """Columns go by their position, as names may repeat."""
    columns = {str(index): _series([row[index] for row in step.rows]) for index in range(len(step.columns))}
    looks = {key: _look(name, columns[key], step) for key, name in zip(columns, step.columns, strict=True)}
    st.dataframe(pd.DataFrame(columns), column_config=looks, hide_index=True, placeholder="—")
    if note := rows_left_out(step, len(step.rows), say):
        show([small_print(note)])


def _look(name: str, values: "pd.Series[Any]", step: Step) -> Any:
    if values.dtype == object:
        return st.column_config.TextColumn(printable(name))
    sizes = values.abs().dropna()
    if sizes.between(0, 1, inclusive="neither").any():  # Any other format would round 0.00004 to 0.
        return st.column_config.NumberColumn(printable(name), format="plain")
    grouped = sizes.max() >= 1000 and (values.dtype == "Float64" or is_amount(name, step))
    return st.column_config.NumberColumn(printable(name), format="localized" if grouped else None)


def _series(values: Sequence[Any]) -> "pd.Series[Any]":
    kinds = {type(value) for value in values if value is not None}
    is_exact = all(abs(value) <= _LARGEST_EXACT for value in values if isinstance(value, int))
    if kinds and kinds <= {int, float} and is_exact:
        return pd.Series(values, dtype="Int64" if kinds == {int} else "Float64")
    return pd.Series([None if value is None else printable(cell_text(value)) for value in values], dtype=object)
