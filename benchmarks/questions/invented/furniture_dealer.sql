CREATE TABLE tblCategory (CatID INTEGER PRIMARY KEY, CatName TEXT, Room TEXT);
INSERT INTO tblCategory VALUES
(1,'Chair','Dining room'),(2,'Table','Dining room'),(3,'Sofa','Living room'),(4,'Wardrobe','Bedroom'),
(5,'Desk','Study'),(6,'Bookcase','Living room'),(7,'Sideboard','Dining room'),(8,'Bed','Bedroom');
CREATE TABLE tblSupplier (SupplierID INTEGER PRIMARY KEY, SupplierName TEXT, SupplierType TEXT, City TEXT);
INSERT INTO tblSupplier VALUES
(1,'Gavelmoor Rooms','Auction','Leeds'),(2,'Clearwell Vans','House clearance','York'),
(3,'Odile Farthingay','Private','Hull'),(4,'Second Lantern','Charity','Leeds'),
(5,'Hammerlow Lots','Auction','Derby'),(6,'Atticwise','House clearance','Leeds'),
(7,'Tobin Wexcombe','Private','York'),(8,'Bidthorne Hall','Auction','Durham');
CREATE TABLE tblItem (ItemID INTEGER PRIMARY KEY, ItemName TEXT, CatID INTEGER REFERENCES tblCategory(CatID),
  SupplierID INTEGER REFERENCES tblSupplier(SupplierID), Material TEXT, Condition TEXT, YearMade INTEGER,
  WidthCm TEXT, PurchasePrice REAL, AskingPrice REAL, DateAcquired TEXT);
INSERT INTO tblItem VALUES
(1,'Spindle Rocker',1,2,'Beech','Good',1935,'62',40,120,'2023-02-11'),
(2,'Farmhouse Trestle',2,1,'Oak','Fair',1910,'210',220,560,'2023-03-04'),
(3,'Buttoned Settee',3,5,'Leather','Good',1972,'195',380,890,'2023-04-19'),
(4,'Mirrored Armoire',4,1,'Walnut','Excellent',1895,'140',610,1450,'2023-05-27'),
(5,'Rolltop Bureau',5,3,'Oak','Good',1924,'122',260,640,'2023-06-15'),
(6,'Ladder Shelves',6,4,'Pine','Fair',1998,'75',15,55,'2023-08-02'),
(7,'Long Credenza',7,5,'Teak','Excellent',1964,'203',420,980,'2023-09-23'),
(8,'Captain Swivel',1,2,'Oak','Poor',1940,'58',25,150,'2023-10-30'),
(9,'Dropleaf Oval',2,6,'Teak','Good',1968,'98',90,270,'2023-12-08'),
(10,'Cottage Loveseat',3,4,'Fabric','Fair',2005,'135',50,140,'2024-01-13'),
(11,'Linen Press',4,2,'Pine','Poor',NULL,'110',70,230,'2024-01-29'),
(12,'Clerk Slope',5,1,'Mahogany','Fair',1880,'88',180,470,'2024-02-17'),
(13,'Barrister Stack',6,1,'Oak','Excellent',1915,'86',340,780,'2024-03-09'),
(14,'Cane Bistro',1,6,'Beech','Good',1955,'42',20,65,'2024-03-22'),
(15,'Carved Buffet',7,1,'Walnut','Good',1902,'168',450,1100,'2024-04-14'),
(16,'Sling Lounger',1,5,'Leather','Excellent',1975,'70',200,520,'2024-05-05'),
(17,'Nesting Trio',2,3,'Teak','Good',1966,'54',60,185,'2024-06-18'),
(18,'School Double',5,2,'Pine','Poor',NULL,'105',30,95,'2024-07-07'),
(19,'Chapel Seat',1,6,'Oak','Fair',1920,'45',18,70,'2024-08-21'),
(20,'Banquet Extender',2,5,'Mahogany','Good',1890,'260',700,1350,'2024-09-12');
CREATE TABLE tblCustomer (CustID INTEGER PRIMARY KEY, FirstName TEXT, LastName TEXT, City TEXT, Phone TEXT,
  IsTrade TEXT);
INSERT INTO tblCustomer VALUES
(1,'Marlo','Quenderby','Leeds','555-0101','Y'),(2,'Sabeth','Orlincott','York','555-0102','N'),
(3,'Dorran','Pickerwell','Leeds',NULL,'N'),(4,'Elowen','Straddock','Bath','555-0104','Y'),
(5,'Finlo','Garrowmede','Hull','555-0105','N'),(6,'Tamsel','Underbrack','York',NULL,'N'),
(7,'Wilda','Hethercombe','Leeds','555-0107','N'),(8,'Osric','Bellamarsh','Ripon','555-0108','Y'),
(9,'Neve','Callowfern','Leeds','555-0109','N'),(10,'Jory','Tanglewold','Bath','555-0110','N');
CREATE TABLE tblSale (SaleID INTEGER PRIMARY KEY, ItemID INTEGER UNIQUE REFERENCES tblItem(ItemID),
  CustID INTEGER REFERENCES tblCustomer(CustID), SaleDate TEXT, SalePrice REAL, PayMethod TEXT, DeliveryFee REAL);
INSERT INTO tblSale VALUES
(1,1,2,'2023-04-01',110,'Cash',0),(2,2,1,'2023-06-10',500,'Transfer',45),(3,3,4,'2023-07-22',890,'Card',80),
(4,5,1,'2023-11-03',600,'Card',35),(5,6,3,'2023-12-16',55,'Cash',0),(6,7,4,'2024-01-20',1020,'Transfer',90),
(7,9,5,'2024-02-24',250,'Card',25),(8,10,2,'2024-03-02',100,'Card',30),(9,13,1,'2024-03-30',720,'Transfer',40),
(10,14,7,'2024-05-11',65,'Cash',0),(11,15,6,'2024-06-29',990,'Card',60),(12,16,1,'2024-07-13',480,'Card',0),
(13,8,7,'2024-09-07',135,'Cash',15);
CREATE TABLE tblRestorer (RestorerID INTEGER PRIMARY KEY, RestorerName TEXT, Craft TEXT, HourlyRate REAL);
INSERT INTO tblRestorer VALUES
(1,'Abner Dovetree','Joinery',32),(2,'Cressa Tuftwell','Upholstery',28),(3,'Lorne Shellacre','Polishing',36),
(4,'Mabyn Rushlow','Caning',24),(5,'Piran Tenonby','Joinery',27),(6,'Ysolde Waxmere','Polishing',30),
(7,'Hob Brassick','Metalwork',40),(8,'Verity Springlow','Upholstery',26);
CREATE TABLE tblRepair (RepairID INTEGER PRIMARY KEY, ItemID INTEGER, RestorerID INTEGER, RepairDate TEXT,
  Hours REAL, PartsCost REAL);
INSERT INTO tblRepair VALUES
(1,2,1,'2023-03-20',4,22),(2,2,3,'2023-04-02',2,12),(3,3,2,'2023-05-09',6,85),(4,4,3,'2023-06-21',3,18),
(5,5,1,'2023-07-14',2.5,30),(6,8,5,'2023-11-18',1.5,9),(7,8,2,'2023-12-05',1,26),(8,8,6,'2024-01-10',0.5,5),
(9,11,5,'2024-02-19',3.5,14),(10,12,3,'2024-03-06',5,20),(11,14,4,'2024-04-03',1,11),
(12,15,1,'2024-05-01',7,48),(13,20,6,'2024-10-02',4.5,35),(14,12,1,'2024-03-25',2,16);
