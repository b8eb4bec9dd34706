CREATE TABLE Zones (
  zone_id INTEGER PRIMARY KEY,
  zone_name TEXT NOT NULL,
  surcharge REAL
);
INSERT INTO Zones VALUES
(1,'Old Town',0),
(2,'Docklands',2.5),
(3,'University',1.0),
(4,'Northgate',1.5),
(5,'Riverside',2.0),
(6,'Airfield',6.0);

CREATE TABLE Riders (
  rider_id INTEGER PRIMARY KEY,
  rider_name TEXT NOT NULL,
  start_dt TEXT,
  hourly_rate REAL,
  contract TEXT,
  home_zone_id INTEGER REFERENCES Zones(zone_id)
);
INSERT INTO Riders VALUES
(1,'Zeke','2021-05-10',15.5,'FT',1),
(2,'Marisol','2022-03-01',14.75,'FT',2),
(3,'Tam','2023-07-24',13.0,'PT',1),
(4,'Oksana','2020-11-16',16.8,'FT',3),
(5,'Bilal','2024-01-08',12.6,'PT',4),
(6,'Roo','2023-02-13',13.9,'PT',2),
(7,'Henrik','2024-09-02',14.2,'FT',1),
(8,'Yara','2025-02-17',12.2,'PT',NULL),
(9,'Cosmo','2022-08-29',15.1,'FT',5);

CREATE TABLE Bikes (
  bike_id INTEGER PRIMARY KEY,
  model TEXT,
  bike_type TEXT,
  cost REAL,
  purchase_dt TEXT,
  rider_id INTEGER REFERENCES Riders(rider_id)
);
INSERT INTO Bikes VALUES
(1,'Haulio Max','cargo',2900,'2022-04-12',1),
(2,'Swift One','road',780,'2021-06-01',1),
(3,'Voltra City','electric',2150,'2023-03-20',2),
(4,'Swift One','road',820,'2023-08-02',3),
(5,'Haulio Mini','cargo',2300,'2021-01-25',4),
(6,'Voltra City','electric',2240,'2024-02-14',5),
(7,'Plainline','fixie',460,'2022-10-07',6),
(8,'Voltra Tour','electric',2680,'2024-09-11',NULL),
(9,'Swift Two','road',990,'2024-10-03',7),
(10,'Plainline','fixie',430,'2020-12-05',NULL),
(11,'Swift Two','road',940,'2024-05-22',4);

CREATE TABLE Clients (
  client_id INTEGER PRIMARY KEY,
  company TEXT NOT NULL,
  sector TEXT,
  credit_limit INTEGER,
  zone_id INTEGER REFERENCES Zones(zone_id)
);
INSERT INTO Clients VALUES
(1,'Abbot & Finch','legal',2000,1),
(2,'Bluebell Pharmacy','medical',1500,3),
(3,'Crumb Bakery','food',500,1),
(4,'Delta Print','media',1200,2),
(5,'Everly Labs','medical',3500,3),
(6,'Foxe Chambers','legal',2500,1),
(7,'Gingko Deli','food',NULL,5),
(8,'Harbour Studio','media',800,2),
(9,'Ivers Notary','legal',NULL,4),
(10,'Juniper Clinic','medical',1800,4);

CREATE TABLE Jobs (
  job_no INTEGER PRIMARY KEY,
  client_id INTEGER REFERENCES Clients(client_id),
  rider_id INTEGER REFERENCES Riders(rider_id),
  drop_zone_id INTEGER REFERENCES Zones(zone_id),
  job_dt TEXT,
  service TEXT,
  dist_km REAL,
  weight_kg REAL,
  fee REAL,
  status TEXT,
  rating INTEGER
);
INSERT INTO Jobs VALUES
(7001,1,7,5,'2025-01-03','standard',11.5,17.5,19.99,'delivered',4),
(7002,2,2,1,'2025-01-05','standard',6.1,4.8,13.18,'delivered',NULL),
(7003,6,4,4,'2025-01-10','standard',8.3,0.9,16.5,'delivered',5),
(7004,3,4,4,'2025-01-11','overnight',9.9,8.3,18.67,'delivered',2),
(7005,10,7,2,'2025-01-14','standard',6.2,11.2,14.03,'delivered',5),
(7006,1,NULL,1,'2025-01-16','standard',3.9,15.9,10.65,'cancelled',NULL),
(7007,5,2,2,'2025-01-22','express',8.0,10.2,22.2,'delivered',3),
(7008,2,6,4,'2025-01-24','standard',2.1,1.3,8.16,'delivered',NULL),
(7009,1,1,1,'2025-01-30','overnight',7.8,16.8,15.88,'delivered',NULL),
(7010,6,1,2,'2025-02-07','express',8.1,1.5,22.45,'failed',NULL),
(7011,6,7,1,'2025-02-08','standard',8.5,15.5,17.03,'delivered',NULL),
(7012,2,1,3,'2025-02-09','standard',6.2,13.6,13.85,'delivered',3),
(7013,1,2,2,'2025-02-12','express',9.7,5.5,25.77,'delivered',4),
(7014,2,1,1,'2025-02-14','express',1.6,11.9,8.43,'delivered',4),
(7015,4,1,2,'2025-02-16','express',8.1,16.3,22.78,'delivered',3),
(7016,3,2,1,'2025-02-19','overnight',6.8,12.7,14.4,'delivered',NULL),
(7017,4,1,2,'2025-02-22','express',3.8,4.7,13.21,'cancelled',NULL),
(7018,1,3,2,'2025-02-23','express',4.9,16.5,15.44,'delivered',NULL),
(7019,4,7,4,'2025-03-08','standard',11.0,12.5,19.7,'delivered',4),
(7020,6,5,2,'2025-03-09','overnight',9.1,4.1,16.99,'delivered',2),
(7021,3,2,1,'2025-03-12','overnight',12.0,9.7,20.81,'failed',NULL),
(7022,5,1,1,'2025-03-15','standard',2.7,2.3,8.9,'delivered',4),
(7023,2,4,1,'2025-03-18','standard',7.9,5.2,16.08,'delivered',2),
(7024,1,3,3,'2025-03-22','overnight',7.7,10.8,15.33,'delivered',5),
(7025,1,NULL,1,'2025-03-24','express',10.0,14.4,26.12,'cancelled',NULL),
(7026,1,5,1,'2025-03-28','standard',2.7,15.5,9.44,'delivered',2),
(7027,2,4,5,'2025-03-31','express',8.6,6.9,23.65,'delivered',2),
(7028,4,1,4,'2025-04-01','standard',3.7,17.1,10.29,'delivered',3),
(7029,4,4,2,'2025-04-05','express',11.0,14.2,28.79,'delivered',4),
(7030,4,4,1,'2025-04-08','express',11.9,14.5,30.27,'failed',NULL),
(7031,2,4,4,'2025-04-10','standard',3.6,14.0,10.02,'delivered',3),
(7032,2,1,2,'2025-04-11','standard',5.6,9.8,12.98,'delivered',NULL),
(7033,5,2,1,'2025-04-12','standard',3.4,3.3,10.06,'delivered',5),
(7034,7,7,2,'2025-04-13','overnight',4.4,8.1,11.67,'cancelled',NULL),
(7035,2,1,4,'2025-04-14','express',7.4,4.2,21.1,'delivered',5),
(7036,3,1,1,'2025-04-17','overnight',0.9,14.4,6.65,'delivered',5),
(7037,1,1,2,'2025-04-21','standard',4.3,4.8,11.48,'delivered',4),
(7038,10,1,1,'2025-04-22','standard',4.8,0.5,12.01,'delivered',4),
(7039,4,1,3,'2025-04-24','standard',10.1,6.1,18.36,'delivered',5),
(7040,1,1,2,'2025-04-25','express',6.3,0.5,18.96,'delivered',5);

