# Under each kind: queries on shop.sql. `says` is what the finding must hold; a query without it must get no finding
# of that kind. `only` names the engines that run a case; on those under `silent`, it must get no finding.
unknown_value:
  - {sql: "SELECT COUNT(*) FROM customer WHERE gender = 'male'", says: "customer.gender has no value 'male'. The nearest stored: 'Male'.", silent: [mariadb]}
  - {sql: "SELECT COUNT(*) FROM account WHERE internet = 'Fibre optic'", says: "'Fiber optic'"}
  - {sql: "SELECT COUNT(*) FROM account WHERE 'Fiber' = internet", says: "'Fiber optic'"}
  - {sql: "SELECT COUNT(*) FROM account a WHERE a.internet IN ('DSL', 'Fibre optic')", says: "'Fiber optic'"}
  - {sql: "SELECT COUNT(*) FROM account WHERE internet NOT IN ('Fibre optic')", says: "'Fiber optic'"}
  - {sql: "SELECT COUNT(*) FROM account WHERE internet <> 'Fibre optic'", says: "'Fiber optic'"}
  - {sql: "SELECT SUM(CASE WHEN churn = 'Yess' THEN 1 ELSE 0 END) FROM account", says: "'Yes'"}
  - {sql: "SELECT CASE gender WHEN 'Mael' THEN 1 ELSE 0 END FROM customer", says: "'Male'"}
  - {sql: "SELECT name FROM customer WHERE id IN (SELECT customer_id FROM account WHERE internet = 'DLS')", says: "'DSL'"}
  - {sql: "SELECT name FROM customer c WHERE EXISTS (SELECT 1 FROM invoice WHERE customer_id = c.id AND country = 'Norwya')", says: "'Norway'"}
  - {sql: "WITH c AS (SELECT gender AS sex FROM customer) SELECT * FROM c WHERE sex = 'Mal'", says: "customer.gender"}
  - {sql: "WITH c (sex) AS (SELECT gender FROM customer) SELECT * FROM (SELECT * FROM c) d WHERE d.sex = 'Mal'", says: "'Male'"}
  - {sql: "SELECT * FROM customer WHERE country = 'Brazil' OR country = 'Norwya'", says: "'Norway'"}
  - {sql: "SELECT * FROM customer WHERE LOWER(country) = 'norwya'", says: "'Norway'"}
  - {sql: "SELECT * FROM customer WHERE country = 'Oslo'", says: "'Oslo' is a value of customer.city"}
  - {sql: "SELECT * FROM customer WHERE country = 'DSL'", says: "account.internet"}
  - {sql: "SELECT * FROM customer WHERE country = 'Atlantis'", says: "Its values are"}
  - {sql: "SELECT * FROM customer WHERE city = '北京'", says: "'北京市'"}
  - {sql: "SELECT * FROM customer WHERE city = 'Sao Paulo'", says: "'São Paulo'", silent: [mariadb]}
  - {sql: "SELECT * FROM customer WHERE name = 'Ann O''Neal'", says: "'Ann O''Neil'"}
  - {sql: "SELECT * FROM account WHERE internet LIKE '%Fibre%'", says: "'Fiber optic'"}
  - {sql: "SELECT * FROM account WHERE internet LIKE 'fiber%'", says: "'Fiber optic'", silent: [sqlite, mariadb]}
  - {sql: "SELECT COUNT(*) FROM customer WHERE city = ''"}
  - {sql: "SELECT COUNT(*) FROM ticket WHERE topic = ''", says: "stored: ' '", only: [sqlite, duckdb, postgres]}
  - {sql: "SELECT COUNT(*) FROM customer WHERE senior = 'Yes'", says: "Its values are", only: [sqlite, mariadb]}
  - {sql: "SELECT COUNT(*) FROM account WHERE churn = 0", says: "'Yes'", only: [sqlite, mariadb]}
  - {sql: 'SELECT * FROM customer WHERE gender = "male"', says: "'Male'", only: [sqlite]}
  - {sql: "SELECT * FROM customer WHERE country = ANY(ARRAY['Brazil', 'Norwya'])", says: "'Norway'", only: [postgres, duckdb]}
  - {sql: "SELECT * FROM customer WHERE BINARY gender = 'male'", says: "'Male'", only: [mariadb]}
  - {sql: "SELECT * FROM customer WHERE gender = 'male' COLLATE NOCASE OR id = 0", only: [sqlite, duckdb]}
  - {sql: "SELECT * FROM customer WHERE gender = 'Male' AND city = 'Oslo'"}
  - {sql: "SELECT SUM(CASE WHEN LOWER(gender) = 'male' THEN 1 END) FROM customer"}
  - {sql: "SELECT * FROM customer WHERE country <> 'Atlantis' AND name <> ''"}
  - {sql: "SELECT * FROM invoice WHERE day = '2024-01-06 10:00:00' OR id = 99"}
  - {sql: "SELECT * FROM (SELECT CASE WHEN senior = 1 THEN 'old' END AS gender FROM customer) c WHERE gender = 'young'"}
  - {sql: "WITH customer AS (SELECT 'x' AS gender) SELECT * FROM customer WHERE gender = 'male'"}
  - {sql: "SELECT * FROM (SELECT city AS place FROM customer UNION SELECT country FROM customer) p WHERE place IN ('Oslo', 'Norway')"}
fan_out:
  - {sql: "SELECT SUM(i.total) FROM invoice i JOIN line l ON l.invoice_id = i.id", says: "the join to line repeats them, as it has several rows for one invoice_id"}
  - {sql: "SELECT AVG(total) FROM invoice, line WHERE invoice_id = invoice.id", says: "line"}
  - {sql: "SELECT i.id, SUM(total) FROM invoice i LEFT JOIN line l ON l.invoice_id = i.id GROUP BY 1", says: "line"}
  - {sql: "SELECT c.country, SUM(i.total) FROM customer c JOIN invoice i ON i.customer_id = c.id JOIN line l ON l.invoice_id = i.id GROUP BY c.country", says: "join to line"}
  - {sql: "SELECT country, COUNT(c.id) FROM customer c JOIN invoice i ON i.customer_id = c.id GROUP BY country", says: "COUNT(DISTINCT"}
  - {sql: "SELECT SUM(months) FROM account JOIN ticket USING (customer_id)", says: "join to ticket"}
  - {sql: "SELECT SUM(CASE WHEN l.quantity > 0 THEN i.total END) FROM invoice i JOIN line l ON l.invoice_id = i.id", says: "line"}
  - {sql: "WITH j AS (SELECT i.total AS t, l.item FROM invoice i JOIN line l ON l.invoice_id = i.id) SELECT SUM(t) FROM j", says: "line"}
  - {sql: "SELECT SUM(total) FROM (SELECT i.* FROM invoice i JOIN line l ON l.invoice_id = i.id) j", says: "line"}
  - {sql: "WITH l AS (SELECT invoice_id, item FROM line GROUP BY invoice_id, item) SELECT SUM(total) FROM invoice i JOIN l ON l.invoice_id = i.id", says: "join to l"}
  - {sql: "SELECT COUNT(*) FROM customer c JOIN invoice i ON i.customer_id = c.id JOIN ticket t ON t.customer_id = c.id", says: "combinations"}
  - {sql: "SELECT COUNT(*) FROM invoice JOIN ticket USING (customer_id)", says: "combinations"}
  - {sql: "SELECT SUM(months) FROM account a JOIN line l ON l.quantity < a.months", says: "join to line"}
  - {sql: "WITH a AS (SELECT total AS t FROM invoice i JOIN line l ON l.invoice_id = i.id), b AS (SELECT * FROM a) SELECT SUM(t) FROM b", says: "join to line"}
  - {sql: "SELECT (SELECT SUM(l.amount) FROM invoice i JOIN line l ON l.invoice_id = i.id WHERE i.customer_id = c.id) FROM customer c"}
  - {sql: "SELECT COUNT(*) FROM line a JOIN line b ON a.invoice_id = b.invoice_id"}
  - {sql: "SELECT SUM(total) FROM invoice CROSS JOIN ticket", says: "ticket"}
  - {sql: "SELECT SUM(l.amount) FROM invoice i JOIN line l ON l.invoice_id = i.id"}
  - {sql: "SELECT SUM(l.quantity * i.total) FROM invoice i JOIN line l ON l.invoice_id = i.id"}
  - {sql: "SELECT AVG(c.senior), SUM(a.months) FROM customer c JOIN account a ON a.customer_id = c.id"}
  - {sql: "SELECT MIN(total), MAX(total), COUNT(DISTINCT i.id), COUNT(*), COUNT(l.id) FROM invoice i JOIN line l ON l.invoice_id = i.id"}
  - {sql: "SELECT COUNT(*) FROM customer c JOIN invoice i ON i.customer_id = c.id JOIN line l ON l.invoice_id = i.id"}
  - {sql: "SELECT c.id, COUNT(c.id) FROM customer c JOIN invoice i ON i.customer_id = c.id GROUP BY c.id"}
  - {sql: "SELECT SUM(CASE WHEN i.total > 15 THEN 1 ELSE 0 END) FROM invoice i JOIN line l ON l.invoice_id = i.id"}
  - {sql: "SELECT item, SUM(total) FROM invoice i JOIN line l ON l.invoice_id = i.id GROUP BY item"}
  - {sql: "SELECT SUM(total) FROM invoice i JOIN line l ON l.invoice_id = i.id WHERE l.item = 'tea'"}
  - {sql: "SELECT SUM(total) FROM invoice i JOIN line l ON l.invoice_id = i.id WHERE i.id IN (2, 4)"}
  - {sql: "SELECT SUM(months) FROM account a JOIN ticket t ON t.customer_id = a.customer_id AND t.is_latest > 0"}
  - {sql: "SELECT SUM(total) FROM invoice i JOIN (SELECT invoice_id, SUM(amount) AS s FROM line GROUP BY 1) l ON l.invoice_id = i.id"}
  - {sql: "SELECT SUM(total) FROM invoice, (SELECT MAX(amount) AS m FROM line) top WHERE total < m"}
  - {sql: "SELECT SUM(total) FROM (SELECT DISTINCT i.id, i.total FROM invoice i JOIN line l ON l.invoice_id = i.id) j"}
  - {sql: "SELECT SUM(total) FROM invoice i WHERE EXISTS (SELECT 1 FROM line WHERE invoice_id = i.id)"}
text_as_number:
  - {sql: "SELECT AVG(charges) FROM account", says: "2 are blank and 0 are not numbers", only: [sqlite, mariadb]}
  - {sql: "SELECT AVG(CAST(charges AS DECIMAL(8, 2))) FROM account", says: "counts as 0", only: [sqlite, mariadb]}
  - {sql: "SELECT AVG(CAST(NULLIF(charges, '') AS REAL)) FROM account", says: "1 are blank", only: [sqlite]}
  - {sql: "SELECT AVG(CASE WHEN churn = 'No' THEN charges END) FROM account", says: "counts as 0", only: [sqlite, mariadb]}
  - {sql: "SELECT AVG(reading) FROM account", says: "0 are blank and 1 are not numbers", only: [sqlite, mariadb]}
  - {sql: "SELECT SUM(price) FROM account", says: "misread", only: [sqlite, mariadb]}
  - {sql: "SELECT MAX(charges) FROM account", says: "compared by their characters"}
  - {sql: "SELECT MAX(c) FROM (SELECT charges AS c FROM account) a", says: "account.charges"}
  - {sql: "SELECT customer_id FROM account ORDER BY units DESC LIMIT 1", says: "account.units"}
  - {sql: "SELECT units AS u FROM account ORDER BY u", says: "account.units"}
  - {sql: "SELECT units FROM account ORDER BY 1", says: "account.units"}
  - {sql: "SELECT COUNT(*) FROM account WHERE charges > '600'", says: "account.charges"}
  - {sql: "SELECT COUNT(*) FROM account WHERE charges > 600", says: "account.charges", only: [sqlite, mariadb], silent: [mariadb]}
  - {sql: "SELECT AVG(charges) FROM account WHERE TRIM(charges) <> ''", only: [sqlite, mariadb]}
  - {sql: "WITH a AS (SELECT charges FROM account WHERE TRIM(charges) <> '') SELECT AVG(charges) FROM a", only: [sqlite, mariadb]}
  - {sql: "SELECT SUM(charges), AVG(units) FROM account", only: [sqlite, mariadb]}
  - {sql: "SELECT MAX(since), MIN(internet), COUNT(charges), AVG(LENGTH(charges)), MAX(months) FROM account"}
  - {sql: "SELECT MAX(CAST(units AS DECIMAL(8, 0))) FROM account"}
  - {sql: "SELECT MAX(day) FROM invoice"}
integer_division:
  - {sql: "SELECT SUM(senior) / COUNT(*) FROM customer", says: "1.0 * SUM(senior) / COUNT(*)", silent: [mariadb, duckdb]}
  - {sql: "SELECT 100 * SUM(CASE WHEN churn = 'Yes' THEN 1 ELSE 0 END) / NULLIF(COUNT(*), 0) FROM account", says: "drops", silent: [mariadb, duckdb]}
  - {sql: "SELECT SUM(senior) / COUNT(*) * 100.0 FROM customer", says: "drops", silent: [mariadb, duckdb]}
  - {sql: "WITH n AS (SELECT COUNT(*) AS a FROM invoice) SELECT a / (SELECT COUNT(*) FROM line) FROM n", says: "drops", silent: [mariadb, duckdb]}
  - {sql: "SELECT months / 12 FROM account", says: "drops", silent: [mariadb, duckdb]}
  - {sql: "SELECT SUM(bytes) / COUNT(*) FROM account", says: "drops", silent: [mariadb, duckdb, postgres]}
  - {sql: "SELECT 1.0 * SUM(senior) / COUNT(*), AVG(senior) / 2, CAST(SUM(senior) AS FLOAT) / COUNT(*) FROM customer"}
  - {sql: "SELECT SUM(total) / COUNT(*) FROM invoice"}
  - {sql: "SELECT months / 12 AS years, COUNT(*) FROM account GROUP BY 1"}
  - {sql: "SELECT (months / 12) * 12 FROM account"}
null_in_not_in:
  - {sql: "SELECT name FROM customer WHERE id NOT IN (SELECT referrer FROM customer)", says: "customer.referrer has NULLs"}
  - {sql: "WITH r AS (SELECT referrer FROM customer) SELECT COUNT(*) FROM customer WHERE NOT (id IN (SELECT referrer FROM r))", says: "NOT EXISTS"}
  - {sql: "SELECT name FROM customer WHERE id NOT IN (SELECT i.customer_id FROM customer c LEFT JOIN invoice i ON i.customer_id = c.id)", says: "NULL"}
  - {sql: "SELECT name FROM customer WHERE id NOT IN (1, NULL)", says: "out of the list"}
  - {sql: "SELECT name FROM customer WHERE id <> ALL (SELECT referrer FROM customer)", says: "NULL", only: [postgres, mariadb, duckdb]}
  - {sql: "SELECT name FROM customer WHERE id < 3 AND id NOT IN (SELECT referrer FROM customer WHERE referrer IS NOT NULL)"}
  - {sql: "SELECT name FROM customer WHERE id NOT IN (SELECT customer_id FROM account)"}
  - {sql: "SELECT name FROM customer WHERE id IN (SELECT referrer FROM customer)"}
  - {sql: "SELECT COUNT(*) FROM customer c WHERE id NOT IN (SELECT referrer FROM customer r WHERE r.country = c.country)", says: "has NULLs"}
last_day_lost:
  - {sql: "SELECT SUM(fee) FROM parcel WHERE sent_at BETWEEN '2024-01-01' AND '2024-01-31'", says: "(2), as parcel.sent_at is compared with its very start. Write sent_at < '2024-02-01'."}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE '2024-01-31' >= sent_at AND fee > 25", says: "(1)"}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE sent_at = '2024-01-31'", says: "sent_at >= '2024-01-31' AND sent_at < '2024-02-01'"}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE sent_at <= DATE '2024-01-31'", says: "(2)", only: [duckdb, mariadb, postgres]}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE sent_at <= DATE('2024-02-01', '-1 day')", says: "(2)", only: [sqlite]}
  - {sql: "SELECT SUM(CASE WHEN sent_at <= '2024-01-31' THEN fee END) FROM parcel", says: "(2)"}
  - {sql: "SELECT COUNT(p.id) FROM courier c LEFT JOIN parcel p ON p.courier_id = c.id AND p.sent_at <= '2024-01-31'", says: "(2)"}
  - {sql: "WITH p AS (SELECT sent_at AS t FROM parcel) SELECT * FROM p WHERE t IN ('2024-02-02')", says: "(1)"}
  - {sql: "SELECT * FROM invoice WHERE day = '2024-01-05'", says: "invoice.day"}
  - {sql: "SELECT * FROM parcel WHERE iso BETWEEN '2024-01' AND '2024-03'", says: "iso < '2024-04'"}
  - {sql: "SELECT SUM(fee) FROM parcel WHERE due BETWEEN '2024-01-01' AND '2024-01-31'"}
  - {sql: "SELECT SUM(fee) FROM parcel WHERE sent_at BETWEEN '2024-01-01' AND '2024-01-30'"}
  - {sql: "SELECT SUM(fee) FROM parcel WHERE sent_at <= '2024-01-31' AND state = 'lost'"}
  - {sql: "SELECT SUM(fee) FROM parcel WHERE sent_at <= '2024-01-31 23:59:59' OR sent_at < '2024-02-02'"}
date_format:
  - {sql: "SELECT COUNT(*) FROM parcel WHERE iso >= '02/01/2024'", says: "another format than parcel.iso (such as '2024-01-25')"}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE iso >= '2024-2-1'", says: "another format"}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE iso < 'Feb 1, 2024'", says: "another format"}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE iso = '20240203'", says: "another format"}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE iso >= '2024-02-03 00:00:00'", says: "another format"}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE due >= 2024-02-01", says: "another format", only: [sqlite]}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE due >= '2025'", says: "another format", only: [sqlite]}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE fee < '2024-02-01'", says: "such as 10", only: [sqlite]}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE noted = '2024-02-03'", says: "another format"}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE noted >= '01/02/2024'", says: "does not sort by time"}
  - {sql: "SELECT MAX(noted) FROM parcel", says: "does not sort by time"}
  - {sql: "SELECT strftime('%Y', noted) FROM parcel", says: "gives NULL", only: [sqlite]}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE due >= '02/01/2024'", says: "the day or the month first", only: [postgres, mariadb]}
  - {sql: "SELECT MAX(iso) FROM parcel WHERE iso >= '2024' AND iso < '2024-03' AND due > '2024-01-01' AND noted = '03/02/2024'"}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE iso >= '2024-02-02 00:00:00' AND iso <= '2024-03-01 23:59:59'"}
  - {sql: "SELECT strftime('%Y', sent_at), julianday(iso) FROM parcel", only: [sqlite]}
empty_range:
  - {sql: "SELECT COUNT(*) FROM parcel WHERE due BETWEEN '2031-01-01' AND '2031-12-31'", says: "due runs from '2024-01-06' to '2024-02-10'"}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE due >= '2023-01-01' AND due < '2024-01-01'", says: "due < '2024-01-01'"}
  - {sql: "SELECT * FROM parcel WHERE fee BETWEEN 40 AND 20", says: "from 10 to 50"}
  - {sql: "SELECT SUM(CASE WHEN fee > 900 THEN 1 ELSE 0 END) FROM parcel", says: "fee > 900"}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE strftime('%Y', due) = 2024", says: "from '2024' to '2024'", only: [sqlite]}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE EXTRACT(YEAR FROM due) = 2031", says: "2024", only: [duckdb, mariadb, postgres]}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE due >= '2024-01-10' AND due < '2024-01-20'", says: "due >= '2024-01-10' AND due < '2024-01-20'"}
  - {sql: "SELECT COUNT(*) FROM line WHERE item = 'tea' AND item = 'jam'", says: "INTERSECT"}
  - {sql: "SELECT COUNT(*) FROM line a, line b WHERE a.item = 'tea' AND b.item = 'jam' AND a.id = b.id"}
  - {sql: "WITH t AS (SELECT COUNT(*) AS n FROM parcel WHERE fee > 900) SELECT id, n FROM courier, t", says: "fee > 900"}
  - {sql: "SELECT (SELECT COUNT(*) FROM parcel p LEFT JOIN refund r ON r.parcel_id = p.id WHERE COALESCE(r.amount, 0) = 0)"}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE fee < 0"}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE fee > 40 AND state = 'lost'"}
  - {sql: "SELECT id FROM parcel WHERE fee > 900 OR fee < 20"}
  - {sql: "SELECT CASE WHEN fee > 900 THEN 'dear' ELSE 'cheap' END FROM parcel"}
  - {sql: "SELECT courier_id, COUNT(*) AS n FROM parcel GROUP BY courier_id HAVING COUNT(*) > 9"}
nulls_dropped:
  - {sql: "SELECT COUNT(*) FROM parcel WHERE state <> 'lost'", says: "where state is NULL (1)"}
  - {sql: "SELECT id FROM parcel WHERE state NOT IN ('lost') AND fee > 10", says: "state is NULL"}
  - {sql: "SELECT id FROM parcel WHERE state NOT LIKE 'lo%'", says: "state is NULL"}
  - {sql: "SELECT id FROM parcel WHERE NOT (tip > 2)", says: "tip is NULL"}
  - {sql: "SELECT SUM(CASE WHEN state <> 'lost' THEN 1 ELSE 0 END) FROM parcel", says: "state is NULL"}
  - {sql: "SELECT p.id FROM parcel p LEFT JOIN refund r ON r.parcel_id = p.id WHERE r.id <> 101", says: "r.id is NULL (3)"}
  - {sql: "SELECT id FROM parcel WHERE state <> 'lost' OR state IS NULL"}
  - {sql: "SELECT id FROM parcel WHERE state <> 'lost' AND state IS NOT NULL"}
  - {sql: "SELECT id FROM parcel WHERE state <> 'lost' AND fee > 30"}
  - {sql: "SELECT id FROM parcel WHERE COALESCE(state, '') <> 'lost' AND state <> '' AND fee <> 10"}
  - {sql: "SELECT AVG(tip) FROM parcel WHERE tip <> 4"}
equals_null:
  - {sql: "SELECT COUNT(*) FROM parcel WHERE tip = 0 OR tip = NULL", says: "Write tip IS NULL"}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE tip <> NULL", says: "tip IS NOT NULL"}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE fee = 10 OR fee = NULL"}
null_arithmetic:
  - {sql: "SELECT SUM(p.fee - r.amount) FROM parcel p LEFT JOIN refund r ON r.parcel_id = p.id", says: "(3)"}
  - {sql: "SELECT p.id FROM refund r RIGHT JOIN parcel p ON r.parcel_id = p.id WHERE p.fee - r.amount > 5", says: "COALESCE(r.amount, 0)"}
  - {sql: "SELECT p.id, p.fee - r.back FROM parcel p LEFT JOIN (SELECT parcel_id, SUM(amount) AS back FROM refund GROUP BY 1) r ON r.parcel_id = p.id", says: "r.back"}
  - {sql: "SELECT p.id, SUM(p.fee) - SUM(r.amount) FROM parcel p LEFT JOIN refund r ON r.parcel_id = p.id GROUP BY p.id", says: "SUM(r.amount)"}
  - {sql: "SELECT SUM(p.fee * c.rate) FROM parcel p LEFT JOIN courier c ON c.id = p.courier_id", says: "c.rate"}
  - {sql: "SELECT COALESCE(SUM(fee + tip), 0) FROM parcel", says: "not always filled"}
  - {sql: "SELECT SUM(p.fee - COALESCE(r.amount, 0)) FROM parcel p LEFT JOIN refund r ON r.parcel_id = p.id"}
  - {sql: "SELECT SUM(COALESCE(p.fee - r.amount, p.fee)), SUM(p.fee) - SUM(r.amount) FROM parcel p LEFT JOIN refund r ON r.parcel_id = p.id"}
  - {sql: "SELECT SUM(p.fee - r.amount) FROM parcel p LEFT JOIN refund r ON r.parcel_id = p.id WHERE p.id IN (1, 3)"}
  - {sql: "SELECT SUM(p.fee * c.rate) FROM courier c LEFT JOIN parcel p ON c.id = p.courier_id"}
  - {sql: "SELECT a.fee - b.fee FROM parcel a LEFT JOIN parcel b ON b.id = a.id - 1"}
null_sorted_first:
  - {sql: "SELECT name FROM courier ORDER BY rate DESC LIMIT 1", says: "rate is NULL", silent: [sqlite, mariadb, duckdb]}
  - {sql: "SELECT name, rate FROM courier ORDER BY 2 LIMIT 3", says: "rate is NULL", silent: [postgres, duckdb]}
  - {sql: "SELECT * FROM parcel WHERE id = (SELECT id FROM parcel ORDER BY tip LIMIT 1)", says: "tip", silent: [postgres, duckdb]}
  - {sql: "SELECT c.id FROM courier c LEFT JOIN parcel p ON p.courier_id = c.id GROUP BY c.id ORDER BY SUM(fee) DESC LIMIT 1", says: "SUM(fee)", only: [postgres]}
  - {sql: "SELECT name FROM courier WHERE rate IS NOT NULL ORDER BY rate LIMIT 1"}
  - {sql: "SELECT name FROM courier ORDER BY rate DESC NULLS LAST LIMIT 2", only: [postgres, sqlite, duckdb]}
  - {sql: "SELECT name FROM courier ORDER BY rate NULLS FIRST LIMIT 2", only: [postgres, sqlite, duckdb]}
  - {sql: "SELECT name FROM courier ORDER BY rate LIMIT 50"}
ties_cut:
  - {sql: "SELECT name FROM courier WHERE rate > 0 ORDER BY rate DESC LIMIT 1", says: "2 rows tie on rate, and the LIMIT keeps 1"}
  - {sql: "SELECT * FROM courier WHERE rate > 0 ORDER BY rate DESC LIMIT 5", says: "5 rows tie on rate, and the LIMIT keeps 2"}
  - {sql: "SELECT item, COUNT(*) AS n FROM line GROUP BY item ORDER BY n LIMIT 1", says: "COUNT(*)"}
  - {sql: "WITH c AS (SELECT * FROM courier WHERE rate > 0) SELECT name FROM c ORDER BY rate DESC LIMIT 1 OFFSET 1", says: "2 rows"}
  - {sql: "SELECT * FROM invoice WHERE id = (SELECT invoice_id FROM line GROUP BY invoice_id ORDER BY COUNT(*) LIMIT 1)", says: "2 rows"}
  - {sql: "SELECT name, senior FROM customer UNION SELECT item, 0 FROM line ORDER BY senior DESC LIMIT 1", says: "2 rows"}
  - {sql: "SELECT name FROM courier WHERE rate > 0 ORDER BY rate DESC FETCH FIRST 1 ROW ONLY", says: "2 rows", only: [postgres, duckdb, mariadb]}
  - {sql: "SELECT name FROM courier WHERE rate > 0 ORDER BY rate DESC FETCH FIRST 1 ROW WITH TIES", only: [postgres, mariadb]}
  - {sql: "SELECT name FROM courier WHERE rate > 0 ORDER BY rate DESC LIMIT 2"}
  - {sql: "SELECT name FROM courier WHERE rate > 0 ORDER BY rate DESC, id LIMIT 1"}
  - {sql: "SELECT rate FROM courier WHERE rate > 0 ORDER BY rate DESC LIMIT 1"}
  - {sql: "SELECT country FROM customer WHERE id IN (3, 5) ORDER BY senior LIMIT 1"}
  - {sql: "SELECT (SELECT item FROM line WHERE invoice_id = i.id ORDER BY amount LIMIT 1) FROM invoice i"}
disjoint_keys:
  - {sql: "SELECT c.name, COUNT(r.id) FROM courier c LEFT JOIN refund r ON r.id = c.id GROUP BY c.name", says: "refund.id and courier.id have no value in common"}
  - {sql: "SELECT COUNT(*) FROM customer JOIN line ON item = city", says: "They look like 'tea' and 'Oslo'"}
  - {sql: "SELECT * FROM invoice JOIN refund USING (id)", says: "invoice.id"}
  - {sql: "SELECT id FROM invoice WHERE id NOT IN (SELECT id FROM refund)", says: "no value in common"}
  - {sql: "SELECT c.id FROM courier c LEFT JOIN parcel p ON p.courier_id = c.id WHERE p.id IS NULL"}
  - {sql: "SELECT COUNT(*) FROM courier c JOIN parcel p ON p.courier_id = c.id WHERE c.name = 'Ivy'"}
wrong_join_key:
  - {sql: "SELECT c.name, p.fee FROM courier c JOIN parcel p ON p.id = c.id", says: "parcel.courier_id = courier.id"}
  - {sql: "SELECT name FROM courier WHERE id IN (SELECT id FROM parcel WHERE fee > 10)", says: "by chance"}
  - {sql: "SELECT c.name, r.amount FROM courier c JOIN refund r ON c.id = r.parcel_id", says: "JOIN parcel ON parcel.courier_id = courier.id JOIN refund ON refund.parcel_id = parcel.id"}
  - {sql: "SELECT c.name, p.fee FROM courier c JOIN parcel p ON p.courier_id = c.id JOIN refund r ON r.parcel_id = p.id"}
  - {sql: "SELECT c.name FROM customer c JOIN courier d ON d.id = c.id"}
several_rows:
  - {sql: "SELECT SUM(total) FROM invoice WHERE customer_id = (SELECT id FROM customer WHERE country = 'Norway')", says: "Use IN", only: [sqlite]}
  - {sql: "SELECT id, (SELECT item FROM line WHERE invoice_id = i.id) FROM invoice i", says: "several values", only: [sqlite]}
  - {sql: "SELECT id, (SELECT item FROM line WHERE invoice_id = i.id) FROM invoice i WHERE id IN (2, 4)"}
  - {sql: "SELECT * FROM customer WHERE country = (SELECT country FROM customer WHERE id < 3)", only: [sqlite]}
  - {sql: "SELECT * FROM invoice WHERE total > (SELECT AVG(total) FROM invoice) AND id IN (SELECT invoice_id FROM line)"}
unknown_json_path:
  - {sql: "SELECT COUNT(*) FROM parcel WHERE JSON_EXTRACT(details, '$.box.Size') IS NOT NULL", says: "'$.box.size'", only: [sqlite, mariadb, duckdb]}
  - {sql: "SELECT details -> 'box' ->> 'colour' FROM parcel", says: "'$.box.size'", only: [sqlite, postgres, duckdb]}
  - {sql: "SELECT details #>> '{box,sise}' FROM parcel", says: "'$.box.size'", only: [postgres]}
  - {sql: "SELECT JSON_VALUE(details, '$.size') FROM parcel", says: "'$.box.size'", only: [mariadb]}
  - {sql: "SELECT JSON_EXTRACT(details, '$.box.size') FROM parcel WHERE id = 4", only: [sqlite, mariadb, duckdb]}
  - {sql: "SELECT details -> 'box' ->> 'size' FROM parcel", only: [sqlite, postgres, duckdb]}
zero_or_null:
  - {sql: "SELECT item, SUM(CASE WHEN quantity = 9 THEN 1 ELSE 0 END) FROM line GROUP BY item", says: "is 0 in every row"}
  - {sql: "SELECT 1.0 * COUNT(CASE WHEN quantity = 9 THEN 1 END) / COUNT(*) FROM line", says: "is 0"}
  - {sql: "SELECT id, NULLIF(fee, fee) FROM parcel", says: "is NULL in every row"}
  - {sql: "SELECT c.name, p.fee FROM courier c LEFT JOIN parcel p ON p.courier_id = c.id WHERE c.id > 5", says: "p.fee"}
  - {sql: "SELECT name, senior FROM customer WHERE senior = 0"}
  - {sql: "SELECT c.id, COUNT(p.id) AS n FROM courier c LEFT JOIN parcel p ON p.courier_id = c.id GROUP BY c.id ORDER BY n LIMIT 7"}
  - {sql: "SELECT item, SUM(CASE WHEN amount IS NULL THEN 1 ELSE 0 END), 0, NULL FROM line GROUP BY item"}
  - {sql: "SELECT COUNT(*) FROM line WHERE quantity = 9"}
  - {sql: "SELECT name, referrer FROM customer WHERE id = 1"}
float_equality:
  - {sql: "SELECT COUNT(*) FROM parcel WHERE weight = 2.3", says: "show 2.3 (2)", silent: [sqlite, duckdb]}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE weight BETWEEN 2.3 AND 9", says: "show 2.3 (2)", silent: [sqlite, duckdb]}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE weight = 0.5 OR weight > 2.3 OR weight = 4.4"}
  - {sql: "SELECT COUNT(*) FROM parcel WHERE CAST(weight AS DECIMAL(20, 5)) = 2.3"}
time_as_number:
  - {sql: "SELECT SUM(took) FROM parcel", says: "SUM(took) reads each time", only: [mariadb, sqlite]}
  - {sql: "SELECT AVG(TIMEDIFF(due, sent_at)) FROM parcel", says: "hhmmss", only: [mariadb]}
  - {sql: "SELECT AVG(due - sent_at) FROM parcel", says: "subtracts", only: [mariadb, sqlite]}
  - {sql: "SELECT MAX(due) - MIN(due) FROM parcel", says: "subtracts", silent: [postgres, duckdb]}
  - {sql: "SELECT SUM(TIME_TO_SEC(took)), MAX(took) FROM parcel WHERE due - sent_at > 0", only: [mariadb]}
repeated_rows:
  - {sql: "SELECT c.name FROM customer c JOIN invoice i ON i.customer_id = c.id", says: "Only 3 of these 4 rows differ: the join to invoice repeats rows of customer"}
  - {sql: "SELECT c.name, i.total FROM customer c JOIN invoice i ON i.customer_id = c.id"}
  - {sql: "SELECT l.item FROM line l JOIN invoice i ON l.invoice_id = i.id"}
  - {sql: "SELECT country FROM customer"}
or_precedence:
  - {sql: "SELECT id FROM line WHERE item = 'tea' OR item = 'jam' AND quantity > 1", says: "item = 'tea' pass without quantity > 1 (2)"}
  - {sql: "SELECT id FROM line WHERE quantity > 1 AND item = 'tea' OR item = 'jam'", says: "item = 'jam' pass without"}
  - {sql: "SELECT id FROM line WHERE item = 'tea' OR (item = 'jam' AND quantity > 1)"}
  - {sql: "SELECT id FROM line WHERE item = 'tea' OR item = 'jam' AND quantity > 0"}
  - {sql: "SELECT id FROM line WHERE item = 'tea' AND quantity > 2 OR item = 'jam' AND quantity > 1"}
  - {sql: "SELECT id FROM line WHERE amount > 30 OR item = 'jam' AND quantity > 1"}
ungrouped_column:
  - {sql: "SELECT city, COUNT(*) FROM customer GROUP BY country", says: "city is neither", only: [sqlite, mariadb]}
  - {sql: "SELECT item, MAX(amount) FROM line", says: "item is neither", only: [sqlite, mariadb], silent: [sqlite]}
  - {sql: "SELECT c.name, COUNT(*) FROM customer c JOIN invoice i ON i.customer_id = c.id GROUP BY i.customer_id", only: [sqlite, mariadb]}
  - {sql: "SELECT country, COUNT(*) FROM customer GROUP BY city", only: [sqlite, mariadb]}
  - {sql: "SELECT item, COUNT(*) AS n FROM line GROUP BY invoice_id HAVING n = 1", only: [sqlite, mariadb]}
unmatched_counted:
  - {sql: "SELECT c.id, COUNT(*) FROM customer c LEFT JOIN invoice i ON i.customer_id = c.id GROUP BY c.id", says: "Write COUNT(i.customer_id)"}
  - {sql: "SELECT c.id, COUNT(i.id) FROM customer c LEFT JOIN invoice i ON i.customer_id = c.id GROUP BY c.id"}
  - {sql: "SELECT c.name, COUNT(*) FROM parcel p LEFT JOIN courier c ON p.courier_id = c.id GROUP BY c.name"}
  - {sql: "SELECT c.country, COUNT(*) FROM customer c LEFT JOIN invoice i ON i.customer_id = c.id WHERE i.id IS NULL GROUP BY c.country"}
partial_exclusion:
  - {sql: "SELECT DISTINCT i.id FROM invoice i JOIN line l ON l.invoice_id = i.id WHERE l.item <> 'jam'", says: "NOT EXISTS"}
  - {sql: "SELECT i.id, SUM(l.amount) FROM invoice i JOIN line l ON l.invoice_id = i.id WHERE l.item <> 'jam' GROUP BY i.id"}
  - {sql: "SELECT l.id FROM invoice i JOIN line l ON l.invoice_id = i.id WHERE i.customer_id <> 1"}
  - {sql: "SELECT i.id FROM invoice i JOIN line l ON l.invoice_id = i.id WHERE l.item <> 'jam' AND i.id = 2"}
rows_lost_in_join:
  - {sql: "SELECT 100.0 * SUM(CASE WHEN c.name = 'Bay' THEN 1 END) / COUNT(*) FROM parcel p JOIN courier c ON c.id = p.courier_id", says: "p.courier_id is NULL"}
  - {sql: "SELECT 100.0 * SUM(CASE WHEN c.name = 'Bay' THEN 1 END) / COUNT(*) FROM parcel p LEFT JOIN courier c ON c.id = p.courier_id"}
  - {sql: "SELECT 100.0 * SUM(tip) / COUNT(*) FROM parcel p JOIN courier c ON c.id = p.courier_id WHERE c.name = 'Bay'"}
  - {sql: "SELECT 100.0 * SUM(rate) / COUNT(*) FROM parcel p JOIN courier c ON c.id = p.courier_id WHERE fee < 50"}
merged_groups:
  - {sql: "SELECT c.name, SUM(fee) FROM courier c JOIN parcel p ON p.courier_id = c.id GROUP BY c.name", says: "Group by c.id as well"}
  - {sql: "SELECT c.name, SUM(fee) FROM courier c JOIN parcel p ON p.courier_id = c.id GROUP BY c.id, c.name"}
  - {sql: "SELECT c.name, SUM(fee) FROM courier c JOIN parcel p ON p.courier_id = c.id WHERE fee > 20 GROUP BY c.name"}
  - {sql: "SELECT country, SUM(total) FROM customer c JOIN invoice i ON i.customer_id = c.id GROUP BY country"}
server_warning:
  - {sql: "SELECT SUM(reading) FROM account", says: "1292: Truncated incorrect DOUBLE value: 'n/a'", only: [mariadb]}
  - {sql: "SELECT fee / (id - 1) FROM parcel", says: "Division by 0", only: [mariadb]}
  - {sql: "SELECT SUM(charges) FROM account", only: [mariadb]}
empty:
  - {sql: "SELECT * FROM invoice WHERE total > 1000", says: "no total"}
  - {sql: "SELECT SUM(total) FROM invoice WHERE total > 1000", says: "no total"}
  - {sql: "SELECT COUNT(*) FROM invoice WHERE total > 1000"}
  - {sql: "SELECT referrer FROM customer WHERE id = 1"}
truncated:
  - {sql: "SELECT a.id FROM line a, line b, line c, line d", says: "no total"}
  - {sql: "SELECT id FROM line LIMIT 2"}
