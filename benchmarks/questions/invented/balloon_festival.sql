CREATE TABLE Pilot (Pilot_ID INTEGER PRIMARY KEY, Name TEXT, Age INTEGER, Home_Town TEXT, Licence_Type TEXT,
  Hours_Logged INTEGER);
INSERT INTO Pilot VALUES
(1,'Arlen Fenwhistle',54,'Larkhollow','Commercial',2100),(2,'Brisa Montrevel',38,'Windmere','Commercial',940),
(3,'Caspar Nollowby',29,'Larkhollow','Private',210),(4,'Delphy Varnacre',46,'Stonebeck','Commercial',1560),
(5,'Emrick Saltonby',63,'Windmere','Private',780),(6,'Fiora Tendlewick',33,'Ashcombe','Commercial',620),
(7,'Galen Orrowmere',24,'Stonebeck','Student',35),(8,'Hesper Quillane',41,'Larkhollow','Commercial',1180),
(9,'Ivor Brackenthal',58,'Ferncross','Private',450),(10,'Junia Pelloway',22,'Windmere','Student',18),
(11,'Kestin Marlowick',49,'Larkhollow','Private',1020);
CREATE TABLE Balloon (Balloon_ID INTEGER PRIMARY KEY, Name TEXT, Manufacturer TEXT, Main_Color TEXT, Volume INTEGER,
  Basket_Capacity INTEGER, Year_Built INTEGER, Special_Shape TEXT, Owner_ID INTEGER REFERENCES Pilot(Pilot_ID));
INSERT INTO Balloon VALUES
(1,'Dawn Drifter','Aerolume','Red',5100,8,2016,'No',1),(2,'Plump Owl','Skyloom','Brown',2600,2,2019,'Yes',2),
(3,'Blue Thimble','Aerolume','Blue',2200,3,2011,'No',3),(4,'Grand Marigold','Zephyrworks','Yellow',8500,16,2021,'No',4),
(5,'Flying Teapot','Skyloom','Blue',3000,3,2014,'Yes',1),(6,'Ember Queen','Zephyrworks','Red',6800,12,2018,'No',8),
(7,'Mint Whisper','Cloudwright','Green',3400,5,2008,'No',5),(8,'Sun Biscuit','Aerolume','Yellow',4200,6,2022,'No',6),
(9,'Giant Radish','Skyloom','Red',2800,2,2023,'Yes',1),(10,'Old Patience','Cloudwright','White',1900,4,2003,'No',9),
(11,'Cobalt Dream','Aerolume','Blue',6000,10,2020,'No',4),(12,'Scarlet Hush','Zephyrworks','Red',3700,5,2012,'No',2);
CREATE TABLE Launch_Site (Site_ID INTEGER PRIMARY KEY, Site_Name TEXT, Town TEXT, Elevation INTEGER, Surface TEXT);
INSERT INTO Launch_Site VALUES
(1,'North Meadow','Larkhollow',120,'Grass'),(2,'Mill Paddock','Windmere',85,'Grass'),
(3,'Quarry Top','Stonebeck',410,'Gravel'),(4,'Old Airstrip','Larkhollow',140,'Asphalt'),
(5,'Abbey Lawn','Ashcombe',230,'Grass'),(6,'River Flat','Windmere',40,'Sand'),
(7,'Beacon Hill','Ferncross',520,'Grass'),(8,'Market Yard','Larkhollow',105,'Gravel');
CREATE TABLE Flight (Flight_ID INTEGER PRIMARY KEY, Balloon_ID INTEGER REFERENCES Balloon(Balloon_ID),
  Pilot_ID INTEGER REFERENCES Pilot(Pilot_ID), Site_ID INTEGER REFERENCES Launch_Site(Site_ID), Flight_Date TEXT,
  Session TEXT, Duration_Minutes INTEGER, Max_Altitude INTEGER, Num_Passengers INTEGER, Distance_Km REAL);
INSERT INTO Flight VALUES
(1,1,1,1,'2024-08-08','Morning',65,900,7,14.2),(2,4,4,1,'2024-08-08','Morning',70,750,15,12.8),
(3,2,2,2,'2024-08-08','Evening',35,400,1,5.1),(4,6,8,4,'2024-08-08','Evening',55,820,10,11.0),
(5,3,3,3,'2024-08-09','Morning',48,1100,2,9.6),(6,1,1,2,'2024-08-09','Morning',80,1250,6,19.5),
(7,8,6,5,'2024-08-09','Morning',60,680,5,10.3),(8,5,8,1,'2024-08-09','Evening',25,300,0,NULL),
(9,11,4,4,'2024-08-09','Evening',62,950,9,13.7),(10,4,4,1,'2024-08-10','Morning',75,870,14,16.4),
(11,7,5,3,'2024-08-10','Morning',95,1600,3,24.9),(12,1,2,1,'2024-08-10','Morning',58,720,7,12.1),
(13,6,8,2,'2024-08-10','Morning',67,1020,11,15.0),(14,9,1,5,'2024-08-10','Evening',20,250,1,2.4),
(15,3,7,6,'2024-08-10','Evening',30,350,0,4.3),(16,8,6,1,'2024-08-10','Evening',52,610,4,8.8),
(17,1,1,4,'2024-08-11','Morning',72,1400,5,26.2),(18,11,11,3,'2024-08-11','Morning',85,1320,4,18.1),
(19,2,2,2,'2024-08-11','Evening',40,480,1,NULL),(20,6,1,1,'2024-08-11','Morning',50,790,8,9.9);
CREATE TABLE Sponsor (Sponsor_ID INTEGER PRIMARY KEY, Name TEXT, Sector TEXT, Founded_Year INTEGER);
INSERT INTO Sponsor VALUES
(1,'Hearthglow Gas','Energy',1974),(2,'Crumbwell Bakery','Food',1998),(3,'Tallowby Bank','Banking',1921),
(4,'Fizzwick Soda','Food',2009),(5,'Voltmeadow','Energy',2015),(6,'Radio Larkspin','Media',1987),
(7,'Oatenhall Dairy','Food',1956),(8,'Brindlecover','Insurance',2003);
CREATE TABLE Sponsorship (Sponsor_ID INTEGER REFERENCES Sponsor(Sponsor_ID),
  Balloon_ID INTEGER REFERENCES Balloon(Balloon_ID), Amount INTEGER, PRIMARY KEY (Sponsor_ID, Balloon_ID));
INSERT INTO Sponsorship VALUES
(1,1,3000),(1,4,5000),(1,6,2500),(1,9,800),(2,5,1200),(2,8,1500),(3,4,9000),(3,11,4000),(4,1,1800),(4,2,900),
(4,4,2200),(5,6,3500),(6,2,600),(6,12,700);
