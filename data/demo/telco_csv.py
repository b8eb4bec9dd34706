"""IBM's Telco Customer Churn file, checked whole before anything is written."""

import csv
import math
from pathlib import Path

from iquery.data.demo.tables import KEY, LONGEST_TEXT, NUMBERS, TABLES, Customer
from iquery.errors import SetupError

_COLUMNS = list(dict.fromkeys(name for columns in TABLES.values() for name in columns))
_ADVICE = "Give IBM's Telco-Customer-Churn.csv as it was published, or leave out --csv for synthetic rows."


def read_customers(path: Path) -> list[Customer]:
    customers: dict[object, Customer] = {}
    try:
        with path.expanduser().open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file)
            if lacking := [name for name in _COLUMNS if name not in (reader.fieldnames or ())]:
                raise SetupError(f"{path} has no column {lacking[0]} in its comma-separated first line. {_ADVICE}")
            for row in reader:
                place = f"Line {reader.line_num} of {path}"
                if None in row or None in row.values():
                    raise SetupError(f"{place} has too many or too few cells. {_ADVICE}")
                if row[KEY] in customers:
                    raise SetupError(f"{place} repeats the {KEY} {row[KEY]!r}. {_ADVICE}")
                customers[row[KEY]] = {name: _cell(name, row[name], place) for name in _COLUMNS}
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}. {_ADVICE}") from None
    except (UnicodeDecodeError, csv.Error):
        raise SetupError(f"{path} is not a CSV file in UTF-8. {_ADVICE}") from None
    if not customers:
        raise SetupError(f"{path} has no rows. {_ADVICE}")
    return list(customers.values())


def _cell(name: str, text: str, place: str) -> str | int | float:
    try:
        if name == "TotalCharges" and not text.strip():  # The published file's blanks, kept as they are.
            return text
        if name not in NUMBERS and 0 < len(text.strip()) <= LONGEST_TEXT and text.strip().isprintable():
            return text.strip()
        if name in NUMBERS and math.isfinite(float(text)):
            return int(text) if NUMBERS[name] == "INTEGER" else float(text)
    except ValueError:
        pass
    raise SetupError(f"{place} has {text[:LONGEST_TEXT]!r} for {name}. {_ADVICE}")
