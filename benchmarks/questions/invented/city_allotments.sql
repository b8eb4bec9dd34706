CREATE TABLE Site (
  SiteId INTEGER PRIMARY KEY, Name TEXT, Ward TEXT, SoilType TEXT, YearFounded INTEGER, HasWater TEXT);
INSERT INTO Site VALUES
(1,'Foxglove Lane','Northgate','clay',1921,'Yes'),(2,'Gasworks Field','Riverside','loam',1948,'Yes'),
(3,'Old Orchard','Northgate','loam',1908,'No'),(4,'Railway Sidings','Eastfield','sandy',1975,'Yes'),
(5,'Tanners Meadow','Riverside','silt',1939,'No'),(6,'Windmill Rise','Hillcrest','chalk',1994,'Yes'),
(7,'Beacon Green','Northgate','clay',2012,'Yes'),(8,'Canal End','Eastfield','loam',2023,'No');
CREATE TABLE Gardener (
  GardenerId INTEGER PRIMARY KEY, FirstName TEXT, LastName TEXT, Age INTEGER, Ward TEXT, JoinDate TEXT, Email TEXT);
INSERT INTO Gardener VALUES
(1,'Edda','Brambleton',71,'Northgate','1998-04-02','edda@example.org'),
(2,'Rufus','Okenshaw',45,'Riverside','2015-03-14','rufus@example.org'),
(3,'Nalini','Westerby',38,'Northgate','2019-06-21','nalini@example.org'),
(4,'Gorm','Tillowby',66,'Eastfield','2004-09-30',NULL),
(5,'Petra','Sallowmere',29,'Hillcrest','2022-02-11','petra@example.net'),
(6,'Idris','Fennimoor',53,'Riverside','2011-05-05','idris@example.net'),
(7,'Wilma','Corrowdale',80,'Northgate','1989-08-19',NULL),
(8,'Anselm','Brambleton',41,'Eastfield','2019-10-08','anselm@example.org'),
(9,'Lumi','Hartwhistle',24,'Riverside','2024-01-27','lumi@example.org'),
(10,'Bastian','Yarrowick',59,'Hillcrest','2013-07-16',NULL),
(11,'Chiara','Nettlecombe',34,'Northgate','2023-11-03','chiara@example.net'),
(12,'Osei','Marrowgate',48,'Eastfield','2024-05-22','osei@example.org');
CREATE TABLE Plot (
  PlotId INTEGER PRIMARY KEY, PlotCode TEXT, SiteId INTEGER REFERENCES Site(SiteId),
  TenantId INTEGER REFERENCES Gardener(GardenerId), AreaSqm INTEGER, AnnualRent REAL, HasShed TEXT);
INSERT INTO Plot VALUES
(1,'F1',1,1,250,90,'Yes'),(2,'F2',1,3,125,48,'No'),(3,'F3',1,NULL,130,50,'No'),(4,'F4',1,1,110,42,'No'),
(5,'F5',1,2,200,76,'Yes'),(6,'G1',2,2,240,105,'Yes'),(7,'G2',2,6,180,80,'Yes'),(8,'G3',2,NULL,90,38,'No'),
(9,'O1',3,7,300,85,'Yes'),(10,'O2',3,1,150,45,'No'),(11,'R1',4,4,220,70,'Yes'),(12,'R2',4,8,100,35,'No'),
(13,'R3',4,NULL,160,55,'Yes'),(14,'R4',4,NULL,75,28,'No'),(15,'T1',5,6,270,72,'No'),
(16,'W1',6,10,190,95,'Yes'),(17,'W2',6,5,60,33,'No'),(18,'B1',7,8,80,52,'No');
CREATE TABLE Crop (CropId INTEGER PRIMARY KEY, Name TEXT, Family TEXT, DaysToMature TEXT);
INSERT INTO Crop VALUES
(1,'Potato','Nightshade','110'),(2,'Tomato','Nightshade','85'),(3,'Runner Bean','Legume','75'),
(4,'Pea','Legume','60'),(5,'Kale','Brassica','65'),(6,'Leek','Allium','150'),(7,'Garlic','Allium','240'),
(8,'Courgette','Cucurbit','55'),(9,'Radish','Brassica','28'),(10,'Swede','Brassica','95');
CREATE TABLE Harvest (
  HarvestId INTEGER PRIMARY KEY, PlotId INTEGER REFERENCES Plot(PlotId), CropId INTEGER REFERENCES Crop(CropId),
  HarvestDate TEXT, WeightKg REAL);
INSERT INTO Harvest VALUES
(1,1,1,'2023-08-20',62),(2,1,2,'2023-09-02',18.5),(3,2,4,'2023-06-25',4.2),(4,6,1,'2023-08-28',48),
(5,7,8,'2023-07-19',27),(6,9,6,'2023-11-12',14),(7,11,1,'2023-09-10',35),(8,16,5,'2023-10-30',7.5),
(9,1,1,'2024-08-17',70),(10,4,7,'2024-07-06',3.4),(11,5,3,'2024-08-05',12),(12,6,2,'2024-08-23',22),
(13,7,2,'2024-09-08',16),(14,9,1,'2024-09-15',55),(15,12,4,'2024-06-18',5.1),(16,15,8,'2024-07-27',31),
(17,17,2,'2024-08-30',6.8),(18,10,5,'2024-11-04',9),(19,1,3,'2024-07-31',10.5),(20,11,6,'2024-12-01',11);
CREATE TABLE Inspection (
  InspectionId INTEGER PRIMARY KEY, PlotId INTEGER REFERENCES Plot(PlotId), InspectionDate TEXT, Inspector TEXT,
  Score INTEGER, Outcome TEXT);
INSERT INTO Inspection VALUES
(1,1,'2023-05-10','Hollin Drayce',92,'Pass'),(2,2,'2023-05-11','Hollin Drayce',58,'Warning'),
(3,6,'2023-06-14','Maeve Tarrowby',81,'Pass'),(4,12,'2023-07-03','Jory Pendrake',35,'Fail'),
(5,9,'2023-09-21','Maeve Tarrowby',88,'Pass'),(6,1,'2024-04-16','Jory Pendrake',97,'Pass'),
(7,2,'2024-04-17','Hollin Drayce',74,'Pass'),(8,12,'2024-05-08','Jory Pendrake',52,'Warning'),
(9,15,'2024-06-12','Maeve Tarrowby',41,'Fail'),(10,16,'2024-06-26','Hollin Drayce',85,'Pass'),
(11,7,'2024-08-01','Hollin Drayce',63,'Warning'),(12,12,'2024-09-19','Hollin Drayce',30,'Fail'),
(13,11,'2024-10-02','Jory Pendrake',79,'Pass');
CREATE TABLE WaitingList (
  GardenerId INTEGER REFERENCES Gardener(GardenerId), SiteId INTEGER REFERENCES Site(SiteId), DateApplied TEXT,
  PRIMARY KEY (GardenerId, SiteId));
INSERT INTO WaitingList VALUES
(9,2,'2024-02-01'),(9,5,'2024-02-15'),(9,3,'2024-06-09'),(11,3,'2023-11-20'),(11,7,'2024-01-12'),
(12,8,'2024-06-03'),(5,3,'2023-04-18'),(3,7,'2022-10-25'),(12,3,'2024-07-14');
