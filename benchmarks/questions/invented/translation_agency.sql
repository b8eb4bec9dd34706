CREATE TABLE languages (lang_code TEXT PRIMARY KEY, language_name TEXT NOT NULL, script TEXT);
INSERT INTO languages VALUES
('en','English','Latin'),('de','German','Latin'),('fr','French','Latin'),('es','Spanish','Latin'),
('pl','Polish','Latin'),('uk','Ukrainian','Cyrillic'),('bg','Bulgarian','Cyrillic'),('el','Greek','Greek'),
('ko','Korean','Hangul'),('fi','Finnish','Latin');
CREATE TABLE clients (client_id INTEGER PRIMARY KEY, name TEXT NOT NULL, industry TEXT, country TEXT,
  credit_limit INTEGER, client_since INTEGER);
INSERT INTO clients VALUES
(1,'Veltrona Pharma','Healthcare','Germany',20000,2015),(2,'Quillbarrow Press','Publishing','Ireland',6000,2018),
(3,'Ostrevane Motors','Automotive','Germany',35000,2012),(4,'Pixelmarsh Games','Software','Canada',9000,2021),
(5,'Darnwick Trust','Finance','Ireland',15000,2017),(6,'Solmerra Clinics','Healthcare','Spain',7500,2020),
(7,'Nubrio Cloud','Software','Germany',12000,2022),(8,'Tessaly Fields','Food','France',NULL,2023),
(9,'Korvane Capital','Finance','Canada',18000,2019),(10,'Lumbrel Apps','Software','Spain',4000,2024);
CREATE TABLE translators (translator_id INTEGER PRIMARY KEY, name TEXT NOT NULL, country TEXT,
  native_lang TEXT REFERENCES languages(lang_code), rate_per_word REAL, years_experience INTEGER,
  is_certified INTEGER, email TEXT);
INSERT INTO translators VALUES
(1,'Ilsabet Vornweg','Germany','de',0.16,18,1,'vornweg@example.org'),
(2,'Corwen Thistlemoor','Ireland','en',0.14,12,1,'thistlemoor@example.org'),
(3,'Maelise Dorvanche','France','fr',0.15,9,0,'dorvanche@example.org'),
(4,'Teodal Brisquero','Spain','es',0.11,6,1,NULL),
(5,'Zofka Wrenowik','Poland','pl',0.09,4,0,'wrenowik@example.org'),
(6,'Oryna Velchurko','Poland','uk',0.08,7,1,'velchurko@example.org'),
(7,'Hanrik Oberquell','Austria','de',0.18,22,1,'oberquell@example.org'),
(8,'Pell Ashgrovan','Canada','en',0.12,3,0,NULL),
(9,'Yunsel Darim','Canada','ko',0.2,11,1,'darim@example.org'),
(10,'Lisandre Quovet','Canada','fr',0.13,15,0,'quovet@example.org'),
(11,'Brunja Kesselvik','Germany','de',0.1,2,0,NULL),
(12,'Nerith Kalovrakis','Spain','el',0.17,14,1,'kalovrakis@example.org');
CREATE TABLE specialties (specialty_id INTEGER PRIMARY KEY, specialty_name TEXT, surcharge_pct INTEGER);
INSERT INTO specialties VALUES
(1,'Legal',25),(2,'Medical',30),(3,'Technical',15),(4,'Marketing',5),(5,'Literary',10),(6,'Subtitling',0),
(7,'Patents',35),(8,'Tourism',3);
CREATE TABLE translator_specialties (translator_id INTEGER REFERENCES translators(translator_id),
  specialty_id INTEGER REFERENCES specialties(specialty_id), PRIMARY KEY (translator_id, specialty_id));
INSERT INTO translator_specialties VALUES
(1,1),(1,2),(1,3),(1,7),(2,1),(2,5),(3,4),(3,5),(4,2),(4,4),(5,3),(6,2),(7,1),(7,2),(7,3),(8,6),(9,3),(9,6),
(10,4),(12,3);
CREATE TABLE jobs (job_id INTEGER PRIMARY KEY, title TEXT NOT NULL, client_id INTEGER REFERENCES clients(client_id),
  translator_id INTEGER REFERENCES translators(translator_id), source_lang TEXT REFERENCES languages(lang_code),
  target_lang TEXT REFERENCES languages(lang_code), word_count INTEGER, status TEXT, due_date TEXT,
  delivered_date TEXT);
INSERT INTO jobs VALUES
(1,'Dosage Leaflet',1,2,'de','en',2400,'delivered','2023-09-15','2023-09-14'),
(2,'Trial Protocol',1,1,'en','de',18500,'delivered','2023-11-30','2023-12-04'),
(3,'Consent Form',1,4,'de','es',1300,'delivered','2024-01-20','2024-01-20'),
(4,'Harbour Novel',2,3,'en','fr',64000,'delivered','2024-03-01','2024-03-12'),
(5,'Poetry Sampler',2,2,'fr','en',5200,'cancelled','2024-04-10',NULL),
(6,'Gearbox Manual',3,5,'de','pl',27000,'delivered','2024-02-15','2024-02-10'),
(7,'Warranty Terms',3,2,'de','en',4100,'delivered','2024-03-18','2024-03-17'),
(8,'Dealer Brochure',3,3,'de','fr',3300,'delivered','2024-05-06','2024-05-08'),
(9,'Brake Manual',3,6,'de','uk',15500,'in progress','2024-09-30',NULL),
(10,'Quest Dialogue',4,9,'en','ko',41000,'delivered','2024-06-21','2024-06-20'),
(11,'Store Listing',4,1,'en','de',800,'delivered','2024-03-27','2024-03-25'),
(12,'Annual Report',5,7,'en','de',22000,'delivered','2024-04-30','2024-04-29'),
(13,'Loan Contract',5,10,'en','fr',6700,'in progress','2024-10-11',NULL),
(14,'Patient Guide',6,2,'es','en',9100,'delivered','2024-07-05','2024-07-11'),
(15,'Discharge Notes',6,6,'es','uk',1900,'delivered','2024-07-19','2024-07-18'),
(16,'Admin Manual',7,4,'en','es',12500,'in progress','2024-10-25',NULL),
(17,'Privacy Notice',7,NULL,'en','bg',2900,'quoted','2024-11-15',NULL),
(18,'Fund Prospectus',9,1,'en','de',16000,'in progress','2024-11-01',NULL),
(19,'Merger Contract',9,NULL,'fr','en',7800,'quoted','2025-01-10',NULL),
(20,'Recall Letter',3,2,'de','en',650,'delivered','2024-08-02','2024-08-01'),
(21,'Trailer Captions',4,8,'ko','en',450,'cancelled','2024-08-16',NULL),
(22,'Label Update',1,5,'en','pl',1100,'in progress','2025-02-03',NULL);
CREATE TABLE invoices (invoice_no TEXT PRIMARY KEY, job_id INTEGER REFERENCES jobs(job_id), issued_on TEXT,
  amount REAL, status TEXT);
INSERT INTO invoices VALUES
('INV-101',1,'2023-09-18',520,'paid'),('INV-102',2,'2023-10-20',2000,'paid'),('INV-103',2,'2023-12-06',2300,'paid'),
('INV-104',3,'2024-01-23',240,'paid'),('INV-105',4,'2024-01-08',6000,'paid'),
('INV-106',4,'2024-03-15',6400,'overdue'),('INV-107',6,'2024-02-13',3900,'paid'),
('INV-108',7,'2024-03-20',860,'paid'),('INV-109',8,'2024-05-10',710,'overdue'),
('INV-110',10,'2024-06-25',10800,'paid'),('INV-111',12,'2024-05-02',5300,'paid'),
('INV-112',14,'2024-07-15',1850,'open'),('INV-113',15,'2024-07-22',290,'overdue'),
('INV-114',9,'2024-08-05',950,'open'),('INV-115',18,'2024-08-27',1700,'open'),
('INV-116',16,'2024-09-02',1000,'open');
