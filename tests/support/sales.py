"""A small shop with two fact tables, orphans and NULLs, on any engine; and a dictionary of metrics for it."""

from pathlib import Path

SCHEMA = """
CREATE TABLE customer (id INTEGER PRIMARY KEY, name VARCHAR(20), country VARCHAR(20), status VARCHAR(10));
CREATE TABLE product (id INTEGER PRIMARY KEY, title VARCHAR(20), price DECIMAL(8, 2));
CREATE TABLE invoice (id INTEGER PRIMARY KEY, customer_id INTEGER, issued DATE, total DECIMAL(8, 2),
    FOREIGN KEY (customer_id) REFERENCES customer (id));
CREATE TABLE line (id INTEGER PRIMARY KEY, invoice_id INTEGER, product_id INTEGER, quantity INTEGER,
    FOREIGN KEY (invoice_id) REFERENCES invoice (id), FOREIGN KEY (product_id) REFERENCES product (id));
CREATE TABLE refund (id INTEGER PRIMARY KEY, invoice_id INTEGER, reason VARCHAR(20), amount DECIMAL(8, 2));
INSERT INTO customer VALUES (1, 'Ann', 'France', 'open'), (2, 'Bo', 'China', 'open'), (3, 'Cy', 'China', 'closed'),
    (4, 'Di', 'Peru', 'open');
INSERT INTO product VALUES (1, 'tea', 10), (2, 'cup', 5);
INSERT INTO invoice VALUES (1, 1, '2023-03-10', 100), (2, 1, '2024-01-31', 50), (3, 2, '2024-03-03', 200),
    (4, 3, '2024-03-04', 40), (5, NULL, '2024-04-01', 10);
INSERT INTO line VALUES (1, 1, 1, 7), (2, 1, 2, 6), (3, 2, 1, 5), (4, 3, 1, 10), (5, 3, 1, 10), (6, 4, 2, 8);
INSERT INTO refund VALUES (1, 1, 'broken', 20), (2, 1, 'late', 5), (3, 3, 'late', 30), (4, NULL, 'gift', 1)
"""

DICTIONARY = """\
# Sales

- **net revenue** (净收入): sales less refunds, `SUM(invoice.total) - SUM(refund.amount)`
- **average order value**: `net revenue / COUNT(invoice.id)`
- **active customer**: `customer.status = 'open'`
- **active sales**: `SUM(invoice.total) FILTER (WHERE active customer)`
- **list value**: `SUM(line.quantity * product.price)`
- **buyers**: `COUNT(DISTINCT invoice.customer_id)`
"""


def fill(database):
    database.run(*SCHEMA.split(";"))
    return database.url


def dictionary(folder, text=DICTIONARY, name="sales.md"):
    (path := Path(folder) / name).write_text(text, encoding="utf-8")
    return path
