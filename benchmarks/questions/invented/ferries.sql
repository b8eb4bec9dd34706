CREATE TABLE Port (
  PortId INTEGER PRIMARY KEY,
  PortName TEXT NOT NULL,
  Region TEXT,
  HasCafe INTEGER
);
INSERT INTO Port VALUES
(1,'Skarrow','Mainland',1),
(2,'Tolvay','North Isles',1),
(3,'Innisbeg','North Isles',0),
(4,'Port Ellery','Mainland',1),
(5,'Wrackholm','South Isles',0),
(6,'Ulsay','North Isles',0),
(7,'Marram Quay','South Isles',1);

CREATE TABLE Vessel (
  VesselId INTEGER PRIMARY KEY,
  VesselName TEXT NOT NULL,
  VesselType TEXT,
  YearBuilt INTEGER,
  PaxCapacity INTEGER,
  CarCapacity INTEGER,
  LastRefitDate TEXT
);
INSERT INTO Vessel VALUES
(1,'Kittiwake','RoRo',1998,420,80,'2024-11-05'),
(2,'Storm Petrel','Catamaran',2016,240,0,'2023-04-18'),
(3,'Isle Maiden','RoRo',2007,560,110,'2022-10-09'),
(4,'Puffin','Launch',2012,90,0,NULL),
(5,'Northern Tern','RoRo',2020,650,135,NULL),
(6,'Sea Aster','Catamaran',2019,310,24,'2024-02-27'),
(7,'Old Gannet','RoRo',1987,380,55,'2019-06-13'),
(8,'Dunlin','Launch',2003,70,0,'2021-03-22');

CREATE TABLE Route (
  RouteId INTEGER PRIMARY KEY,
  RouteCode TEXT NOT NULL,
  FromPortId INTEGER REFERENCES Port(PortId),
  ToPortId INTEGER REFERENCES Port(PortId),
  DistanceNm REAL,
  AdultFare REAL
);
INSERT INTO Route VALUES
(1,'R10',1,2,18.5,14.0),
(2,'R11',2,1,18.5,13.5),
(3,'R20',1,3,31.0,22.0),
(4,'R30',4,5,12.2,9.5),
(5,'R31',5,4,12.2,9.0),
(6,'R40',2,6,6.4,5.0),
(7,'R50',1,5,44.8,29.0),
(8,'R60',4,3,52.3,34.0);

CREATE TABLE Captain (
  CaptainId INTEGER PRIMARY KEY,
  FullName TEXT NOT NULL,
  HireDate TEXT,
  Salary INTEGER,
  HomePortId INTEGER REFERENCES Port(PortId)
);
INSERT INTO Captain VALUES
(1,'Ragna Voss','2009-04-01',68000,1),
(2,'Callum Dray','2015-08-17',59500,2),
(3,'Ifeoma Strand','2018-02-05',61200,1),
(4,'Piet Harlow','2021-06-28',48700,4),
(5,'Moira Keel','2012-10-15',64400,4),
(6,'Anders Pike','2023-03-06',45100,NULL),
(7,'Lucia Fairlie','2020-01-20',52300,1);

CREATE TABLE Sailing (
  SailingId INTEGER PRIMARY KEY,
  RouteId INTEGER REFERENCES Route(RouteId),
  VesselId INTEGER REFERENCES Vessel(VesselId),
  CaptainId INTEGER REFERENCES Captain(CaptainId),
  SailDate TEXT,
  Status TEXT,
  PaxCount INTEGER,
  CarCount INTEGER,
  DelayMins INTEGER
);
INSERT INTO Sailing VALUES
(501,1,5,3,'2024-10-06','Completed',475,69,33),
(502,6,2,5,'2024-10-07','Completed',96,0,33),
(503,3,1,5,'2024-10-13','Completed',121,69,10),
(504,3,5,3,'2024-10-21','Completed',500,50,57),
(505,1,5,2,'2024-10-29','Cancelled',NULL,NULL,NULL),
(506,5,5,5,'2024-10-31','Completed',440,94,0),
(507,4,1,3,'2024-11-05','Completed',155,71,0),
(508,2,5,3,'2024-11-15','Completed',165,39,0),
(509,4,1,3,'2024-11-16','Completed',283,38,0),
(510,1,4,1,'2024-11-17','Completed',90,0,0),
(511,2,1,3,'2024-11-18','Completed',167,34,0),
(512,4,1,5,'2024-11-29','Cancelled',NULL,NULL,NULL),
(513,5,1,2,'2024-12-02','Completed',347,76,25),
(514,5,1,2,'2024-12-07','Completed',166,18,7),
(515,1,6,3,'2024-12-08','Completed',101,9,22),
(516,1,1,1,'2024-12-19','Completed',202,61,0),
(517,2,5,4,'2024-12-21','Completed',605,35,7),
(518,5,1,4,'2024-12-28','Cancelled',NULL,NULL,NULL),
(519,2,5,3,'2025-01-16','Completed',338,42,0),
(520,3,2,7,'2025-01-19','Completed',68,0,72),
(521,7,1,3,'2025-01-23','Completed',342,48,0),
(522,1,2,7,'2025-02-13','Completed',100,0,0),
(523,4,1,1,'2025-02-19','Completed',414,51,0),
(524,1,2,2,'2025-02-25','Completed',221,0,39),
(525,3,5,1,'2025-02-27','Completed',343,70,11),
(526,6,5,1,'2025-02-28','Cancelled',NULL,NULL,NULL),
(527,5,1,5,'2025-03-03','Cancelled',NULL,NULL,NULL),
(528,3,6,2,'2025-03-06','Completed',294,20,10),
(529,4,2,1,'2025-03-16','Completed',149,0,0),
(530,2,5,4,'2025-03-25','Completed',369,70,0),
(531,1,1,1,'2025-03-29','Completed',299,59,0),
(532,4,2,3,'2025-03-31','Completed',213,0,0),
(533,4,1,1,'2025-04-06','Completed',138,28,0),
(534,4,2,2,'2025-04-08','Completed',140,0,20),
(535,7,6,1,'2025-04-21','Completed',307,11,18),
(536,2,1,2,'2025-05-11','Completed',134,31,0),
(537,1,3,1,'2025-05-13','Completed',367,64,30),
(538,3,2,3,'2025-05-21','Completed',150,0,0);

