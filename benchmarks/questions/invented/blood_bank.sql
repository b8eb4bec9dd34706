CREATE TABLE Ref_Blood_Types (Type_ID INTEGER PRIMARY KEY, Blood_Type TEXT, Rh_Factor TEXT, Target_Stock INTEGER);
INSERT INTO Ref_Blood_Types VALUES
(1,'O+','Positive',60),(2,'O-','Negative',45),(3,'A+','Positive',50),(4,'A-','Negative',20),
(5,'B+','Positive',25),(6,'B-','Negative',10),(7,'AB+','Positive',8),(8,'AB-','Negative',5);
CREATE TABLE Donors (
  Donor_ID INTEGER PRIMARY KEY, Donor_Name TEXT, Gender TEXT, Birth_Year INTEGER, Weight_Kg REAL, City TEXT,
  Phone TEXT, Type_ID INTEGER REFERENCES Ref_Blood_Types(Type_ID));
INSERT INTO Donors VALUES
(1,'Alba Renwold','Female',1985,64,'Marlhaven','555-0101',1),(2,'Corin Valtree','Male',1972,88,'Dunmere','555-0102',2),
(3,'Dessa Kirrow','Female',1998,57,'Marlhaven',NULL,3),(4,'Emeric Stallow','Male',1990,95,'Port Ellery','555-0104',1),
(5,'Farah Winsloe','Female',1967,71,'Dunmere','555-0105',5),(6,'Gideon Marrec','Male',2001,76,'Ashby Vale',NULL,3),
(7,'Hana Torvelle','Female',1993,61,'Port Ellery','555-0107',2),
(8,'Ivo Calderwyn','Male',1959,82,'Marlhaven','555-0108',4),
(9,'Juno Pethrick','Female',2004,54,'Ashby Vale','555-0109',1),
(10,'Kester Olwick','Male',1981,102,'Marlhaven','555-0110',7),(11,'Liora Benthal','Female',1976,68,'Dunmere',NULL,1),
(12,'Matteo Grisholm','Male',1995,79,'Marlhaven','555-0112',3),
(13,'Nessa Quillon','Female',1988,73,'Thornwick','555-0113',6);
CREATE TABLE Centers (
  Center_ID INTEGER PRIMARY KEY, Center_Name TEXT, City TEXT, Num_Chairs INTEGER, Year_Opened INTEGER, Mobile_YN TEXT);
INSERT INTO Centers VALUES
(1,'Central Donor Hall','Marlhaven',24,1987,'N'),(2,'Harbor Clinic','Port Ellery',12,2003,'N'),
(3,'Red Van','Dunmere',4,2016,'Y'),(4,'Campus Bus','Marlhaven',6,2019,'Y'),(5,'Millgate Rooms','Dunmere',15,1999,'N'),
(6,'Vale Annex','Ashby Vale',8,2011,'N'),(7,'Market Trailer','Marlhaven',3,2023,'Y'),
(8,'Northside Suite','Thornwick',10,2021,'N');
CREATE TABLE Donations (
  Donation_ID INTEGER PRIMARY KEY, Donor_ID INTEGER REFERENCES Donors(Donor_ID),
  Center_ID INTEGER REFERENCES Centers(Center_ID), Donation_Date TEXT, Component TEXT, Volume_ML INTEGER,
  Hemoglobin REAL, Status TEXT);
INSERT INTO Donations VALUES
(1,1,1,'2023-02-10','Whole Blood',470,13.4,'Shipped'),(2,2,5,'2023-03-22','Whole Blood',480,15.2,'Shipped'),
(3,4,2,'2023-05-15','Plasma',720,16.1,'Shipped'),(4,1,1,'2023-07-01','Plasma',600,13.1,'Shipped'),
(5,5,3,'2023-08-19','Whole Blood',450,12.6,'Discarded'),(6,8,1,'2023-10-07','Platelets',280,14.3,'Shipped'),
(7,2,3,'2023-12-12','Whole Blood',475,15.0,'Shipped'),(8,3,4,'2024-01-20','Whole Blood',440,12.8,'Shipped'),
(9,7,2,'2024-02-14','Platelets',250,13.7,'Shipped'),(10,1,4,'2024-03-09','Whole Blood',465,13.5,'Shipped'),
(11,10,1,'2024-03-28','Plasma',800,16.8,'Stored'),(12,6,6,'2024-05-04','Whole Blood',455,14.9,'Discarded'),
(13,4,1,'2024-06-17','Platelets',300,15.8,'Shipped'),(14,2,5,'2024-07-23','Plasma',690,15.4,'Stored'),
(15,12,4,'2024-09-11','Whole Blood',485,14.6,'Shipped'),(16,7,2,'2024-11-02','Plasma',580,13.2,'Stored'),
(17,1,1,'2025-01-13','Plasma',610,12.9,'Stored'),(18,11,5,'2025-02-05','Whole Blood',460,13.9,'Stored'),
(19,8,1,'2025-02-21','Platelets',270,14.1,'Discarded');
CREATE TABLE Hospitals (
  Hospital_ID INTEGER PRIMARY KEY, Hospital_Name TEXT, City TEXT, Num_Beds TEXT, Ownership TEXT);
INSERT INTO Hospitals VALUES
(1,'Marlhaven General','Marlhaven','1100','Public'),(2,'Larch Grove Hospital','Marlhaven','240','Private'),
(3,'Dunmere Infirmary','Dunmere','520','Public'),(4,'Seaward Medical','Port Ellery','380','Public'),
(5,'Vale Cottage Hospital','Ashby Vale','65','Charity'),(6,'Kingfisher Surgical','Dunmere','90','Private'),
(7,'Eastmoor General','Eastmoor','610','Public'),(8,'Lantern House','Marlhaven','45','Charity');
CREATE TABLE Shipments (
  Shipment_ID INTEGER PRIMARY KEY, Donation_ID INTEGER REFERENCES Donations(Donation_ID),
  Hospital_ID INTEGER REFERENCES Hospitals(Hospital_ID), Ship_Date TEXT, Priority TEXT, Fee REAL);
INSERT INTO Shipments VALUES
(1,1,1,'2023-02-18','Routine',140),(2,2,3,'2023-03-25','Emergency',260),(3,3,4,'2023-06-30','Routine',95),
(4,4,1,'2023-08-14','Urgent',170),(5,6,2,'2023-10-09','Urgent',410),(6,7,1,'2024-01-03','Emergency',275),
(7,8,3,'2024-02-02','Routine',135),(8,9,4,'2024-02-16','Emergency',520),(9,10,7,'2024-03-21','Routine',155),
(10,13,1,'2024-06-20','Routine',390),(11,15,3,'2024-09-29','Urgent',190);
CREATE TABLE Blood_Requests (
  Request_ID INTEGER PRIMARY KEY, Hospital_ID INTEGER, Type_ID INTEGER REFERENCES Ref_Blood_Types(Type_ID),
  Request_Date TEXT, Units_Requested INTEGER, Status TEXT);
INSERT INTO Blood_Requests VALUES
(1,1,1,'2023-02-15',12,'Fulfilled'),(2,3,2,'2023-03-24',6,'Fulfilled'),(3,4,1,'2023-06-27',4,'Fulfilled'),
(4,2,4,'2023-10-08',2,'Fulfilled'),(5,1,2,'2024-01-02',10,'Fulfilled'),(6,3,3,'2024-01-30',8,'Fulfilled'),
(7,5,8,'2024-04-11',1,'Cancelled'),(8,7,1,'2024-03-18',7,'Fulfilled'),(9,1,5,'2024-10-06',5,'Pending'),
(10,4,2,'2024-12-19',9,'Pending'),(11,6,3,'2025-01-22',3,'Cancelled'),(12,1,1,'2025-02-17',15,'Pending');
