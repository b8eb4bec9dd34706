CREATE TABLE customer (id INTEGER PRIMARY KEY, name VARCHAR(40), gender VARCHAR(10), senior INTEGER, country VARCHAR(20), city VARCHAR(20), referrer INTEGER);
INSERT INTO customer VALUES (1, 'Ann O''Neil', 'Female', 0, 'Norway', 'Oslo', NULL), (2, 'Bo', 'Male', 1, 'Norway', 'Bergen', 1), (3, 'Cy', 'Male', 0, 'Brazil', 'São Paulo', 1), (4, 'Di', 'Female', 1, '中国', '北京市', 2), (5, 'Ed', 'Male', 0, 'Brazil', 'Recife', NULL);
CREATE TABLE account (customer_id INTEGER, internet VARCHAR(20), charges VARCHAR(20), reading VARCHAR(20), price VARCHAR(20), since VARCHAR(4), units VARCHAR(4), churn VARCHAR(3), months INTEGER, bytes BIGINT);
INSERT INTO account VALUES (1, 'Fiber optic', '999.9', '10', '$1,200.50', '2019', '9', 'No', 5, 7), (2, 'DSL', '1500.1', 'n/a', '$300', '2020', '10', 'Yes', 14, 8), (3, 'Fiber optic', ' ', '20', '$99.50', '2021', '100', 'No', 30, 9), (4, 'No', '500', '60', '$400', '2020', '2', 'No', 7, 10), (5, 'DSL', '', '30', '$500', '2018', '3', 'Yes', 1, 11);
CREATE TABLE invoice (id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL, total DECIMAL(8, 2), day VARCHAR(19));
INSERT INTO invoice VALUES (1, 1, 10.5, '2024-01-05 10:00:00'), (2, 1, 20.5, '2024-02-01 11:00:00'), (3, 2, 30.5, '2024-02-03 12:00:00'), (4, 3, 40.5, '2024-03-09 13:00:00');
CREATE TABLE line (id INTEGER PRIMARY KEY, invoice_id INTEGER, item VARCHAR(10), quantity INTEGER, amount DECIMAL(8, 2));
INSERT INTO line VALUES (1, 1, 'tea', 1, 4.25), (2, 1, 'jam', 2, 6.25), (3, 2, 'tea', 1, 20.5), (4, 3, 'tea', 3, 10.25), (5, 3, 'jam', 1, 10.25), (6, 3, 'oil', 1, 10), (7, 4, 'oil', 4, 40.5);
CREATE TABLE ticket (customer_id INTEGER, topic VARCHAR(10), is_latest INTEGER);
INSERT INTO ticket VALUES (1, 'bill', 0), (1, 'bill', 0), (1, 'speed', 1), (2, ' ', 1);
CREATE TABLE courier (id INTEGER PRIMARY KEY, name VARCHAR(20), rate INTEGER);
INSERT INTO courier VALUES (1, 'Ash', 2), (2, 'Ash', 3), (3, 'Bay', 3), (4, 'Cob', 1), (5, 'Dee', NULL), (6, 'Elm', 1), (7, 'Fir', 1), (8, 'Gum', 1), (9, 'Hop', 1), (10, 'Ivy', 0);
CREATE TABLE parcel (id INTEGER PRIMARY KEY, courier_id INTEGER, state VARCHAR(10), fee INTEGER NOT NULL, tip INTEGER, sent_at TIMESTAMP, due DATE, noted VARCHAR(10), iso VARCHAR(10), weight FLOAT(24), took TIME, details JSON, FOREIGN KEY (courier_id) REFERENCES courier (id));
INSERT INTO parcel VALUES (1, 1, 'lost', 10, 1, '2024-01-05 09:00:00', '2024-01-06', '25/01/2024', '2024-01-25', 2.3, '01:45:00', '{"box": {"size": "big"}}'), (2, 1, 'home', 20, NULL, '2024-01-31 08:05:00', '2024-01-31', '03/02/2024', '2024-02-03', 0.5, '00:45:00', '{"box": {"size": "small"}}'), (3, 2, NULL, 30, 2, '2024-01-31 17:30:00', '2024-02-01', '14/12/2023', '2023-12-14', 2.3, '02:30:00', '{"box": {"size": "big"}}'), (4, 3, 'home', 40, 3, '2024-02-02 11:00:00', '2024-02-03', '01/03/2024', '2024-03-01', 7.1, '00:10:00', '{}'), (5, NULL, 'home', 50, 4, '2024-02-09 12:00:00', '2024-02-10', '09/03/2024', '2024-03-09', 1, '00:20:00', '{}');
CREATE TABLE refund (id INTEGER PRIMARY KEY, parcel_id INTEGER, amount INTEGER, FOREIGN KEY (parcel_id) REFERENCES parcel (id));
INSERT INTO refund VALUES (101, 1, 5), (102, 3, 7)
