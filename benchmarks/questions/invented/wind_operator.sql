CREATE TABLE wind_farms (
  farm_id INTEGER PRIMARY KEY, farm_name TEXT, region TEXT, is_offshore INTEGER, opened_year INTEGER, area_km2 REAL);
INSERT INTO wind_farms VALUES
(1,'Gannet Bank','North Coast',1,2015,42.5),(2,'Harrow Moor','Uplands',0,2008,12.0),
(3,'Skerry Deep','North Coast',1,2020,66.0),(4,'Larkfield','Eastern Plain',0,2011,8.4),
(5,'Black Tor','Uplands',0,2017,15.5),(6,'Saltmarsh Point','Estuary',0,2005,5.2),
(7,'Curlew Ridge','Uplands',0,2024,19.0),(8,'Outer Shoal','Estuary',1,2025,51.0);
CREATE TABLE turbine_models (
  model_id INTEGER PRIMARY KEY, model_name TEXT, manufacturer TEXT, rated_power_kw INTEGER, rotor_diameter_m INTEGER);
INSERT INTO turbine_models VALUES
(1,'Breeze 70','Aerolund',1500,70),(2,'Breeze 90','Aerolund',2300,90),(3,'Titan 150','Norvane',6000,150),
(4,'Titan 180','Norvane',9500,180),(5,'Kite 110','Zephra',3200,110),(6,'Kite 125','Zephra',4100,125),
(7,'Mistral 200','Halvik',12000,176),(8,'Breeze 50','Aerolund',850,52);
CREATE TABLE turbines (
  turbine_id INTEGER PRIMARY KEY, turbine_name TEXT, farm_id INTEGER REFERENCES wind_farms(farm_id),
  model_id INTEGER REFERENCES turbine_models(model_id), hub_height_m INTEGER, installed_on TEXT, status TEXT);
INSERT INTO turbines VALUES
(1,'GB-01',1,3,100,'2015-04-12','running'),(2,'GB-02',1,3,102,'2015-05-20','stopped'),
(3,'GB-03',1,4,118,'2019-08-03','running'),(4,'HM-01',2,1,65,'2008-03-15','retired'),
(5,'HM-02',2,2,80,'2008-06-01','running'),(6,'HM-03',2,2,78,'2012-09-09','running'),
(7,'HM-04',2,5,94,'2018-10-22','stopped'),(8,'HM-05',2,2,82,'2019-02-14','running'),
(9,'SD-01',3,4,125,'2020-07-07','running'),(10,'SD-02',3,4,122,'2021-03-30','running'),
(11,'LF-01',4,2,85,'2011-11-11','running'),(12,'LF-02',4,5,96,'2016-01-25','stopped'),
(13,'BT-01',5,6,105,'2017-05-05','running'),(14,'BT-02',5,6,108,'2017-06-18','running'),
(15,'BT-03',5,5,92,'2019-12-02','running'),(16,'SP-01',6,1,60,'2005-09-27','retired'),
(17,'CR-01',7,6,112,'2024-02-08','running');
CREATE TABLE technicians (
  tech_id INTEGER PRIMARY KEY, full_name TEXT, trade TEXT, hourly_rate REAL, hire_date TEXT,
  home_farm_id INTEGER REFERENCES wind_farms(farm_id), supervisor_id INTEGER REFERENCES technicians(tech_id));
INSERT INTO technicians VALUES
(1,'Orla Venncroft','electrical',58,'2009-02-02',1,NULL),(2,'Tobin Ashgarth','mechanical',52,'2010-06-14',2,NULL),
(3,'Mirela Dunwick','blades',61,'2016-09-01',1,1),(4,'Kasimir Pellow','electrical',44,'2018-03-19',3,1),
(5,'Yusra Thornlea','mechanical',47,'2019-11-04',2,2),(6,'Denholm Quarrie','hydraulics',39,'2021-01-11',5,2),
(7,'Ines Marlbeck','blades',54,'2020-05-25',4,2),(8,'Pavo Lindqvar','electrical',36,'2023-08-07',2,4),
(9,'Suki Harbrand','mechanical',33,'2024-04-15',NULL,5);
CREATE TABLE repairs (
  repair_id INTEGER PRIMARY KEY, turbine_id INTEGER REFERENCES turbines(turbine_id),
  tech_id INTEGER REFERENCES technicians(tech_id), repair_date TEXT, component TEXT, labour_hours REAL,
  parts_cost REAL, status TEXT);
INSERT INTO repairs VALUES
(1,1,1,'2023-01-17','generator',12,8400,'closed'),(2,2,3,'2023-03-05','blade',30,15200,'closed'),
(3,2,1,'2023-06-21','converter',6,3100,'closed'),(4,5,2,'2023-07-09','gearbox',40,26000,'closed'),
(5,4,5,'2023-09-13','brake',4,650,'closed'),(6,7,2,'2023-11-28','gearbox',36,21500,'closed'),
(7,9,4,'2024-01-08','converter',8,4300,'closed'),(8,13,6,'2024-02-19','brake',5,900,'closed'),
(9,2,5,'2024-03-03','gearbox',48,39000,'open'),(10,11,7,'2024-03-27','blade',22,7800,'closed'),
(11,12,7,'2024-05-16','blade',26,9900,'open'),(12,7,3,'2024-06-30','blade',18,6400,'open'),
(13,5,8,'2024-08-12','generator',10,5200,'closed'),(14,14,2,'2024-09-04','brake',3,480,'closed'),
(15,9,1,'2024-10-23','generator',14,11700,'closed'),(16,2,4,'2025-01-15','converter',7,NULL,'open'),
(17,13,2,'2025-02-06','gearbox',33,18800,'closed'),(18,3,3,'2025-03-11','blade',20,12600,'closed');
CREATE TABLE buyers (buyer_id INTEGER PRIMARY KEY, buyer_name TEXT, sector TEXT, region TEXT);
INSERT INTO buyers VALUES
(1,'Brightmere Energy','utility','Uplands'),(2,'Corvane Steel','industry','Estuary'),
(3,'Datahollow','technology','Eastern Plain'),(4,'Eastline Rail','transport','Eastern Plain'),
(5,'Fennick Power','utility','North Coast'),(6,'Glasswick Works','industry','Uplands'),
(7,'Hearthlight','utility','Estuary'),(8,'Ironquay Ferries','transport','North Coast');
CREATE TABLE supply_contracts (
  contract_id INTEGER PRIMARY KEY, farm_id INTEGER REFERENCES wind_farms(farm_id), buyer_id INTEGER,
  price_per_mwh REAL, annual_mwh INTEGER, start_year INTEGER, end_year INTEGER);
INSERT INTO supply_contracts VALUES
(1,1,1,72,40000,2015,2030),(2,1,2,68.5,25000,2019,2029),(3,2,1,51,12000,2010,2025),(4,3,3,81,55000,2021,2041),
(5,3,5,77,18000,2020,2032),(6,4,4,55,9000,2016,2026),(7,5,1,59,15000,2018,2028),(8,5,6,62,7000,2022,2027),
(9,3,2,84,6000,2023,2031),(10,2,4,49.5,5000,2014,2024),(11,7,3,66,11000,2024,2038),(12,1,1,75,8000,2024,2033);
