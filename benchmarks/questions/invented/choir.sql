CREATE TABLE chorister (
  id INTEGER PRIMARY KEY,
  full_name TEXT NOT NULL,
  voice_part TEXT,
  birth_yr INTEGER,
  date_joined DATE,
  annual_dues INTEGER,
  phone TEXT,
  mentor_id INTEGER REFERENCES chorister(id)
);
INSERT INTO chorister VALUES
(1,'Ada Lindqvist','soprano',1968,'2012-09-04',120,'555-0101',NULL),
(2,'Bram Okoro','bass',1959,'2010-01-12',90,'555-0102',NULL),
(3,'Cleo Marsh','alto',1985,'2017-09-12',120,NULL,NULL),
(4,'Dev Anand-Rowe','tenor',1991,'2019-02-05',110,'555-0104',2),
(5,'Elke Brandon','soprano',1977,'2015-04-21',130,'555-0105',1),
(6,'Farah Noone','alto',1999,'2022-09-06',60,NULL,3),
(7,'Gil Petrakis','bass',1972,'2018-10-02',125,'555-0107',2),
(8,'Hana Whitlow','soprano',2002,'2023-01-17',45,'555-0108',1),
(9,'Ivo Sandler','tenor',1964,'2014-03-11',100,NULL,NULL),
(10,'Juno Ferris','alto',NULL,'2021-11-09',115,'555-0110',3),
(11,'Kit Abelard','soprano',1994,'2022-02-15',105,'555-0111',1),
(12,'Lorna Teague','alto',1953,'2011-05-03',80,'555-0112',NULL),
(13,'Milo Crane','bass',1988,'2024-09-10',140,NULL,7),
(14,'Nia Solberg','soprano',1981,'2024-10-01',95,'555-0114',5);

CREATE TABLE venue (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  town TEXT,
  seats INTEGER,
  hire_fee INTEGER
);
INSERT INTO venue VALUES
(1,'St Orla''s Church','Harwick',220,150),
(2,'Corn Hall','Harwick',400,480),
(3,'Weir Barn','Lydden',120,90),
(4,'Maltings Studio','Penbury',160,210),
(5,'Abbey Cloister','Lydden',260,NULL),
(6,'Town Pavilion','Harwick',340,350);

CREATE TABLE concert (
  id INTEGER PRIMARY KEY,
  title TEXT NOT NULL,
  concert_date DATE,
  venue_id INTEGER REFERENCES venue(id),
  ticket_price REAL,
  tickets_sold INTEGER
);
INSERT INTO concert VALUES
(1,'Spring Voices','2023-04-22',1,10,174),
(2,'Midsummer Airs','2023-06-24',3,8,115),
(3,'Winter Lights','2023-12-16',2,15,362),
(4,'Songs of the Sea','2024-03-09',4,12,98),
(5,'Evensong Echoes','2024-05-18',1,9,141),
(6,'Harvest Home','2024-09-28',3,0,120),
(7,'Carols by Candle','2024-12-14',1,14,216),
(8,'New Year Gala','2025-01-11',2,20,287),
(9,'River Songs','2025-04-05',5,11,190),
(10,'Autumn Preview','2025-10-18',4,13,NULL);

CREATE TABLE piece (
  id INTEGER PRIMARY KEY,
  title TEXT NOT NULL,
  composer TEXT,
  lang TEXT,
  duration_min REAL,
  year_composed INTEGER,
  difficulty INTEGER
);
INSERT INTO piece VALUES
(1,'Lantern Hymn','Edda Morland','English',4.5,1921,2),
(2,'Lux Serena','Tomas Virel','Latin',6.0,1788,4),
(3,'The Salt Road','Edda Morland','English',7.5,1934,3),
(4,'Abendstille','Karl Ebbing','German',3.5,1856,2),
(5,'Missa Parva','Tomas Virel','Latin',18.0,1794,5),
(6,'Chant du Matin','Odile Ferrand','French',5.0,1902,3),
(7,'Barley Round',NULL,'English',2.0,NULL,1),
(8,'Winterlied','Karl Ebbing','German',4.0,1861,3),
(9,'Ave Stella','Odile Ferrand','Latin',5.5,1910,4),
(10,'Paper Boats','June Akande','English',3.0,2015,1),
(11,'Tidewater','Edda Morland','English',9.0,1940,5),
(12,'Nox Alta','June Akande','Latin',8.0,2021,4);

CREATE TABLE programme (
  concert_id INTEGER REFERENCES concert(id),
  piece_id INTEGER REFERENCES piece(id),
  running_order INTEGER,
  PRIMARY KEY (concert_id, piece_id)
);
INSERT INTO programme VALUES
(1,1,1),
(1,2,2),
(1,4,3),
(2,7,1),
(2,10,2),
(2,6,3),
(2,1,4),
(3,8,1),
(3,5,2),
(3,1,3),
(3,9,4),
(4,3,1),
(4,10,2),
(5,2,1),
(5,9,2),
(5,5,3),
(6,7,1),
(6,3,2),
(6,4,3),
(7,1,1),
(7,8,2),
(7,2,3),
(7,7,4),
(7,9,5),
(8,6,1),
(8,5,2),
(8,1,3),
(9,3,1),
(9,10,2),
(9,2,3);

CREATE TABLE appearance (
  chorister_id INTEGER REFERENCES chorister(id),
  concert_id INTEGER REFERENCES concert(id),
  sang_solo INTEGER NOT NULL,
  PRIMARY KEY (chorister_id, concert_id)
);
INSERT INTO appearance VALUES
(1,1,1),
(2,1,0),
(3,1,0),
(5,1,0),
(1,2,0),
(4,2,1),
(6,2,0),
(1,3,1),
(2,3,0),
(5,3,0),
(7,3,1),
(8,3,0),
(9,3,0),
(3,4,0),
(4,4,0),
(10,4,0),
(1,5,0),
(5,5,0),
(11,5,0),
(2,5,0),
(6,6,0),
(7,6,0),
(3,6,1),
(1,7,1),
(2,7,0),
(3,7,0),
(4,7,1),
(5,7,0),
(8,7,1),
(13,7,0),
(1,8,0),
(7,8,0),
(9,8,0),
(10,8,0),
(5,8,1),
(3,9,0),
(4,9,0),
(8,9,0),
(11,9,0);

