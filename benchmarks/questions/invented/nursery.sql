CREATE TABLE growers (
  grower_id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  county TEXT,
  is_organic INTEGER NOT NULL
);
INSERT INTO growers VALUES
(1,'Alder Row Growers','Kent',1),
(2,'Brackenfold Farm','Devon',0),
(3,'Cobbet & Daughters','Kent',0),
(4,'Dewpond Liners','Norfolk',1),
(5,'Eastmoor Roots','Devon',1),
(6,'Fenny Lane Stock','Kent',0),
(7,'Gorsehill Plugs',NULL,0);

CREATE TABLE plants (
  plant_id INTEGER PRIMARY KEY,
  common_name TEXT NOT NULL,
  category TEXT,
  light_needs TEXT,
  list_price REAL,
  mature_height_cm INTEGER,
  stock_qty INTEGER,
  grower_id INTEGER REFERENCES growers(grower_id)
);
INSERT INTO plants VALUES
(1,'Lavender','shrub','full sun',8.5,60,120,1),
(2,'Hosta','perennial','shade',7.25,45,64,2),
(3,'Japanese Maple','tree','part shade',48.0,400,9,3),
(4,'Rosemary','herb','full sun',4.75,90,85,1),
(5,'Foxglove','perennial','part shade',5.5,150,0,4),
(6,'Silver Birch','tree','full sun',36.0,1200,14,3),
(7,'Hydrangea','shrub','part shade',18.0,140,31,2),
(8,'Thyme','herb','full sun',3.2,20,150,1),
(9,'Lady Fern','fern','shade',9.4,80,22,5),
(10,'Crab Apple','tree','full sun',42.5,600,0,6),
(11,'Boxwood','shrub','shade',14.0,110,47,3),
(12,'Mint','herb','part shade',2.9,NULL,96,NULL),
(13,'Peony','perennial','full sun',16.5,85,18,2),
(14,'Royal Fern','fern','shade',12.0,160,7,5),
(15,'Camellia','shrub','part shade',27.0,250,12,2),
(16,'Aster','perennial','full sun',6.1,NULL,40,4),
(17,'Sage','herb','full sun',3.8,50,58,1),
(18,'Hellebore','perennial','shade',11.3,35,26,2);

CREATE TABLE customers (
  customer_id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  town TEXT,
  account_type TEXT,
  email TEXT,
  joined_on DATE
);
INSERT INTO customers VALUES
(1,'Mara Quill','Ashby','retail','mara@example.com','2021-03-14'),
(2,'Greenhem Landscapes','Bexford','trade','office@greenhem.example','2020-06-02'),
(3,'Tobias Wren','Ashby','retail',NULL,'2022-09-21'),
(4,'Ines Carvell','Corley','retail','ines@example.com','2023-01-30'),
(5,'Plot Nine Gardens','Ashby','trade','hello@plotnine.example','2021-11-08'),
(6,'Owen Tarrant','Bexford','retail',NULL,'2023-05-17'),
(7,'Hedge & Spade','Dunmere','trade',NULL,'2022-02-25'),
(8,'Priya Holt','Corley','retail','priya@example.com','2023-08-04'),
(9,'Felix Marrow','Ashby','retail','felix@example.com','2024-02-12'),
(10,'Nell Ostrey','Bexford','retail','nell@example.com','2024-07-19'),
(11,'Sana Birkett','Elmstow','retail',NULL,'2022-12-01');

CREATE TABLE orders (
  order_id INTEGER PRIMARY KEY,
  customer_id INTEGER NOT NULL REFERENCES customers(customer_id),
  order_date DATE,
  status TEXT,
  delivery_fee REAL
);
INSERT INTO orders VALUES
(101,2,'2024-04-16','delivered',12.0),
(102,1,'2024-04-18','delivered',15.0),
(103,5,'2024-05-12','delivered',15.0),
(104,3,'2024-06-03','cancelled',0),
(105,2,'2024-06-04','delivered',12.0),
(106,4,'2024-06-06','delivered',9.5),
(107,7,'2024-08-03','delivered',9.5),
(108,1,'2024-10-15','delivered',15.0),
(109,2,'2024-10-18','cancelled',15.0),
(110,6,'2024-10-25','delivered',12.0),
(111,5,'2024-10-30','delivered',15.0),
(112,8,'2024-11-16','delivered',4.5),
(113,2,'2024-11-18','delivered',12.0),
(114,4,'2024-12-12','cancelled',0),
(115,1,'2024-12-26','delivered',12.0),
(116,9,'2025-01-09','pending',0),
(117,7,'2025-01-17','delivered',0),
(118,5,'2025-04-04','pending',0),
(119,2,'2025-04-11','pending',4.5),
(120,3,'2025-04-16','pending',4.5);

CREATE TABLE order_items (
  order_id INTEGER REFERENCES orders(order_id),
  plant_id INTEGER REFERENCES plants(plant_id),
  qty INTEGER,
  unit_price REAL,
  PRIMARY KEY (order_id, plant_id)
);
INSERT INTO order_items VALUES
(101,13,15,14.85),
(102,4,3,4.75),
(102,5,4,5.5),
(102,8,1,3.2),
(103,13,25,14.85),
(104,12,6,2.9),
(104,1,3,8.5),
(105,5,5,4.95),
(105,7,7,16.2),
(106,11,1,14.0),
(107,11,5,12.6),
(107,1,26,7.65),
(108,4,2,4.75),
(109,15,17,24.3),
(110,12,6,2.9),
(110,1,2,8.5),
(110,7,6,18.0),
(111,8,14,2.88),
(111,1,15,7.65),
(112,12,1,2.9),
(113,5,5,4.95),
(113,2,6,6.53),
(114,15,5,27.0),
(114,4,2,4.75),
(114,8,4,3.2),
(115,3,6,48.0),
(115,12,4,2.9),
(116,11,4,14.0),
(117,1,30,7.65),
(117,6,23,32.4),
(118,1,10,7.65),
(118,4,17,4.28),
(119,1,9,7.65),
(120,13,1,16.5),
(120,6,5,36.0);

