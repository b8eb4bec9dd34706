"""A small lending library on any engine, awkward on purpose, for the built-in analyst's tests."""

from contextlib import closing, contextmanager
from decimal import Decimal

from iquery.data.dataset import open_dataset
from iquery.models.builtin.domain import Domain
from iquery.models.builtin.interpret import interpret
from iquery.models.builtin.render import render
from iquery.settings import load_settings
from support import engines

STATEMENTS = [
    "CREATE TABLE author (author_id INT PRIMARY KEY, name VARCHAR(40), country VARCHAR(20))",
    "INSERT INTO author VALUES (1, 'Ada Quill', 'France'), (2, 'Bo Reed', 'Japan'), (3, 'Cy O''Dell', 'France'),"
    " (4, 'Di Moss', 'Chile')",
    "CREATE TABLE book (book_id INT PRIMARY KEY, title VARCHAR(40), author_id INT, genre VARCHAR(20), pages INT,"
    " price VARCHAR(10), in_print VARCHAR(3), FOREIGN KEY (author_id) REFERENCES author (author_id))",
    # The prices are text: as text, 9.5 would be the highest, and the blank would count as zero.
    "INSERT INTO book VALUES (1, 'Tides', 1, 'Poetry', 100, '9.5', 'Yes'), (2, 'Embers', 1, 'Crime', 300, '20', 'No'),"
    " (3, '100% Salt', 2, 'Crime', 200, '12.5', 'Yes'), (4, 'Fog', 3, 'Crime', 400, ' ', 'Yes'),"
    " (5, 'Moss | <b>Stone</b>', 1, 'Travel', NULL, '6', 'No')",
    "CREATE TABLE reader (reader_id INT PRIMARY KEY, first_name VARCHAR(20), last_name VARCHAR(20), sex VARCHAR(1),"
    " age INT, email VARCHAR(40))",
    "INSERT INTO reader VALUES (1, 'Eve', 'Lake', 'F', 30, 'eve@example.org'), (2, 'Fay', 'Hill', 'F', 70, NULL),"
    " (3, 'Gus', 'Lake', 'M', 20, ''), (4, 'Hal', 'Wood', 'M', 40, 'hal@example.org')",
    "CREATE TABLE loan (loan_id INT PRIMARY KEY, book_id INT, reader_id INT, loan_date DATE, fine INT,"
    " FOREIGN KEY (book_id) REFERENCES book (book_id), FOREIGN KEY (reader_id) REFERENCES reader (reader_id))",
    # One NULL key, and one reader who borrows one book twice.
    "INSERT INTO loan VALUES (1, 1, 1, '2020-01-05', 0), (2, 1, 1, '2020-01-31', 2), (3, 2, 1, '2020-02-01', 4),"
    " (4, 1, 2, '2021-03-01', 0), (5, 3, 3, '2021-12-31', 1), (6, 2, NULL, '2022-06-01', 3)",
]
DICTIONARY = """\
# A lending library

## book 图书

Copied from the publishers' lists.

| Column Name | Description | Value Explanation |
|-|-|-|
| genre | 体裁 | Crime (犯罪), Poetry (诗歌), Travel (游记) |
| pages | 页数 | |
| price | 价格, in dollars | |
| in_print | 是否在印 | |

## author 作者

Typed in at the desk.

## reader 读者

From the sign-up form.

## loan 借阅

| Column Name | Description |
|-|-|
| fine | 罚款 |
| loan_date | 借阅日期 |

## Business terms

- **doorstop** (大部头): a very long book, `pages >= 300`.
"""


@contextmanager
def library(dialect, folder):
    """Yields the database's URL, the dictionary's path and the open dataset."""
    dictionary = folder / "library.md"
    dictionary.write_text(DICTIONARY, encoding="utf-8")
    with engines.scratch(dialect, folder) as database:
        database.run(*STATEMENTS)
        with closing(open_dataset(database.url, [dictionary], load_settings(home=folder))) as dataset:
            yield database.url, dictionary, dataset


def readings(dataset, question, last=None):
    return interpret(question, [Domain.of(dataset.primary)], lambda: last)


def rows_of(dataset, query):
    result = dataset.primary.source.query(render(query, Domain.of(dataset.primary)))
    return [tuple(round(float(v), 2) if isinstance(v, float | Decimal) else v for v in row) for row in result.rows]
