BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'vidi','track_downloads','2027-01-04 15:20:58.199840+00:00');
INSERT INTO "_sqlite_migrations" VALUES(2,'vidi','track_comparisons','2027-01-04 15:20:58.200205+00:00');
INSERT INTO "_sqlite_migrations" VALUES(3,'vidi','keep_suggestions','2027-01-04 15:20:58.200553+00:00');
CREATE TABLE boxes ("file", "line", "extra", "id", "x", "y", "width", "height", "depth", key TEXT PRIMARY KEY);
CREATE TABLE clips ("file", "line", "extra", "id", "video", "start", "end", "labels", "status", "lang", "query", "reviewer", "event", key TEXT PRIMARY KEY);
INSERT INTO "clips" VALUES('annotations/clips/en.csv',4,'{}','c3c03a59978b451b','https://youtu.be/video000000',20.0,25.0,'["fog"]','accepted','en','','','','c3c03a59978b451b');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',5,'{}','c3c6457908159cae','https://youtu.be/video000000',30.0,35.0,'["fog"]','accepted','en','','','','c3c6457908159cae');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',6,'{}','c326d05b8939036f','https://youtu.be/video000001',0.0,5.0,'["flooded"]','accepted','en','','','','c326d05b8939036f');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',7,'{}','c4abe764b15e2ebd','https://youtu.be/video000001',10.0,15.0,'["flooded"]','accepted','en','','','','c4abe764b15e2ebd');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',8,'{}','c2117ee73cc67ff0','https://youtu.be/video000001',70.0,75.0,'[]','proposed','en','','','','c2117ee73cc67ff0');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',9,'{}','c7b56195e0b22c3e','https://youtu.be/video000003',0.0,5.0,'["tornado"]','accepted','en','','','','c7b56195e0b22c3e');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',10,'{}','c0c3c5f186788682','https://youtu.be/video000003',10.0,15.0,'["on fire", "tornado"]','accepted','en','','','','c0c3c5f186788682');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',11,'{}','c1ed56f37479144b','https://youtu.be/video000004',0.0,5.0,'["fog"]','accepted','en','','','','c1ed56f37479144b');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',12,'{}','c784805cf683507b','https://youtu.be/video000004',10.0,15.0,'["fog"]','accepted','en','','','','c784805cf683507b');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',13,'{}','c84a91dc39c589e3','https://youtu.be/video000006',0.0,5.0,'["wildfire"]','accepted','en','','','','c84a91dc39c589e3');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',14,'{}','c562829610f452bc','https://youtu.be/video000006',10.0,15.0,'["wildfire"]','accepted','en','','','','c562829610f452bc');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',15,'{}','cde05dbd81b2b90f','https://youtu.be/video000006',20.0,25.0,'["wildfire"]','accepted','en','','','','cde05dbd81b2b90f');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',16,'{}','cf792efca3b49e5b','https://youtu.be/video000006',30.0,35.0,'["on fire", "wildfire"]','accepted','en','','','','cf792efca3b49e5b');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',17,'{}','c1c3960a7bf5c07e','https://youtu.be/video000006',40.0,45.0,'["wildfire"]','accepted','en','','','','c1c3960a7bf5c07e');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',18,'{}','cc9d7ac7d7877ba9','https://youtu.be/video000007',0.0,5.0,'["tornado"]','accepted','en','','','','cc9d7ac7d7877ba9');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',19,'{}','cf25dc967a9d9228','https://youtu.be/video000007',10.0,15.0,'["tornado"]','accepted','en','','','','cf25dc967a9d9228');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',20,'{}','c0e21ff26ed5fb73','https://youtu.be/video000007',20.0,25.0,'["on fire", "tornado"]','accepted','en','','','','c0e21ff26ed5fb73');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',21,'{}','c2bea00de030f5b5','https://youtu.be/video000009',0.0,5.0,'["flooded"]','accepted','en','','','','c2bea00de030f5b5');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',22,'{}','c91cb8f064fba901','https://youtu.be/video000009',10.0,15.0,'["flooded"]','accepted','en','','','','c91cb8f064fba901');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',23,'{}','cec35aaf68855713','https://youtu.be/video000009',20.0,25.0,'["flooded", "on fire"]','accepted','en','','','','cec35aaf68855713');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',24,'{}','c6d5c6d35c8531b8','https://youtu.be/video000009',30.0,35.0,'["flooded"]','accepted','en','','','','c6d5c6d35c8531b8');
INSERT INTO "clips" VALUES('annotations/clips/tr.csv',2,'{}','cb603ffa83b779e8','https://youtu.be/video000002',0.0,5.0,'["on fire", "wildfire"]','accepted','tr','','','','cb603ffa83b779e8');
INSERT INTO "clips" VALUES('annotations/clips/tr.csv',3,'{}','c4def4791fc584ac','https://youtu.be/video000005',0.0,5.0,'["flooded"]','accepted','tr','','','','c4def4791fc584ac');
INSERT INTO "clips" VALUES('annotations/clips/tr.csv',4,'{}','cafe7b122b93270e','https://youtu.be/video000005',10.0,15.0,'["flooded"]','accepted','tr','','','','cafe7b122b93270e');
INSERT INTO "clips" VALUES('annotations/clips/tr.csv',5,'{}','c4742e1bafdd0118','https://youtu.be/video000005',20.0,25.0,'["flooded"]','accepted','tr','','','','c4742e1bafdd0118');
INSERT INTO "clips" VALUES('annotations/clips/tr.csv',6,'{}','c68cf4eb688bd94e','https://youtu.be/video000005',30.0,35.0,'["flooded"]','accepted','tr','','','','c68cf4eb688bd94e');
INSERT INTO "clips" VALUES('annotations/clips/tr.csv',7,'{}','c4818c416c069348','https://youtu.be/video000005',40.0,45.0,'["flooded"]','accepted','tr','','','','c4818c416c069348');
INSERT INTO "clips" VALUES('annotations/clips/tr.csv',8,'{}','ccfbaa73f8adc829','https://youtu.be/video000008',0.0,5.0,'["fog"]','accepted','tr','','','','ccfbaa73f8adc829');
INSERT INTO "clips" VALUES('annotations/clips/tr.csv',9,'{}','c4c7218ce9b60208','https://youtu.be/video000008',10.0,15.0,'["fog"]','accepted','tr','','','','c4c7218ce9b60208');
INSERT INTO "clips" VALUES('annotations/clips/tr.csv',10,'{}','c2c2e1a0045cbc05','local:a8e3cae43a55292b/sel baskını.mp4',0.0,2.0,'["flooded"]','accepted','tr','','','','c2c2e1a0045cbc05');
INSERT INTO "clips" VALUES('annotations/clips/und.csv',2,'{}','c71ec541bf94aaaa','https://youtu.be/-dashvideo1',1.5,4.25,'["none"]','accepted',NULL,'','','','c71ec541bf94aaaa');
INSERT INTO "clips" VALUES('annotations/clips/und.csv',3,'{}','cb6c29d55e84d59f','local:a.jpg',NULL,NULL,'["flooded"]','accepted',NULL,'','','','cb6c29d55e84d59f');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',3,'{}','c37a257e5a86f283','https://youtu.be/video000000',10.0,15.0,'["fog"]','rejected','en','','','','c37a257e5a86f283');
INSERT INTO "clips" VALUES('annotations/clips/en.csv',2,'{}','c31544821a40adf2','https://youtu.be/video000000',0.5,5.0,'["fog"]','accepted','en','','','','c31544821a40adf2');
CREATE TABLE "compared" (
   "key" TEXT PRIMARY KEY,
   "outcome" TEXT
);
CREATE TABLE "downloads" (
   "key" TEXT PRIMARY KEY,
   "size" INTEGER
);
INSERT INTO "downloads" VALUES('c2c2e1a0045cbc05.mp4',2656);
CREATE TABLE "failures" (
   "key" TEXT PRIMARY KEY,
   "reason" TEXT
);
CREATE TABLE "files" (
   "name" TEXT PRIMARY KEY,
   "kind" TEXT,
   "digest" TEXT,
   "header" TEXT
);
INSERT INTO "files" VALUES('annotations/clips/en.csv','clips','e2d8d1db454b081276664f31f86e6e57b66f1b1f1bfd84b7754c2cdf9f6df416f7c22f909fd2745072254c8f22a45e4ffe7d82ed9015dfa849e426f9b4ad6c1a','{"columns": ["id", "video", "start", "end", "labels", "status", "lang", "query", "reviewer"], "notes": []}');
INSERT INTO "files" VALUES('annotations/clips/tr.csv','clips','80f61a15bc4f21aeb81793e0bc7fed59aba3a80bc6af2a238dcdb3d521b7052cf7c22f909fd2745072254c8f22a45e4ffe7d82ed9015dfa849e426f9b4ad6c1a','{"columns": ["id", "video", "start", "end", "labels", "status", "lang", "query", "reviewer"], "notes": []}');
INSERT INTO "files" VALUES('annotations/imported.csv','imported','3d342f5d5aae46c1d88caa3be480158c373270f5be892b276e1102af3ef60747f7c22f909fd2745072254c8f22a45e4ffe7d82ed9015dfa849e426f9b4ad6c1a','{"columns": ["id", "labels"], "notes": []}');
INSERT INTO "files" VALUES('annotations/clips/und.csv','clips','447173c4ff6c53fd31aa944be5c6ad4f95f36392c13ebe122f045914b65eac8ef7c22f909fd2745072254c8f22a45e4ffe7d82ed9015dfa849e426f9b4ad6c1a','{"columns": ["id", "video", "start", "end", "labels", "status", "lang", "query", "reviewer"], "notes": []}');
INSERT INTO "files" VALUES('annotations/sources.csv','sources','59629076a43f621feb9f915aa20dbc1cb61d1268411007b6d5d26da65b89a55af7c22f909fd2745072254c8f22a45e4ffe7d82ed9015dfa849e426f9b4ad6c1a','{"columns": ["video", "title", "channel", "licence", "duration", "gone", "since", "copied_from"], "notes": []}');
INSERT INTO "files" VALUES('annotations/duplicates.csv','pairs','1dcb63470100f387feeab3fd9a521043856322c751e4b5e988e2c8de914be0fff7c22f909fd2745072254c8f22a45e4ffe7d82ed9015dfa849e426f9b4ad6c1a','{"columns": ["a", "b", "score", "offset", "kind", "verdict", "reviewer"], "notes": []}');
INSERT INTO "files" VALUES('annotations/sequences.csv','sequences','b59db38a91a47e635ac3c8a8cc0cd6e42b8d3406131696988e710e0189923b2bf7c22f909fd2745072254c8f22a45e4ffe7d82ed9015dfa849e426f9b4ad6c1a','{"columns": ["id", "event", "date", "crs", "x", "y", "labels", "flood_fraction", "mapped_fraction", "scenes", "days_to_clear"], "notes": []}');
INSERT INTO "files" VALUES('annotations/splits/default.csv','placements','8cec7a821603fe0a51815e7ace571c3685f92748ec3862f31905d702b74194eaf7c22f909fd2745072254c8f22a45e4ffe7d82ed9015dfa849e426f9b4ad6c1a','{"columns": ["unit", "part"], "notes": []}');
INSERT INTO "files" VALUES('annotations/frozen/default.csv','frozen','795d5e363a527cccbbea32fed166dbceb122d293efe3cf2c8bdd878b184def23f7c22f909fd2745072254c8f22a45e4ffe7d82ed9015dfa849e426f9b4ad6c1a','{"columns": ["id", "video", "start", "end", "labels", "part"], "notes": []}');
INSERT INTO "files" VALUES('annotations/splits/folds.csv','placements','25a8f0580a2149367c622c00e071ea01d16d9cf70def55d7ba87c30ac8bc948bf7c22f909fd2745072254c8f22a45e4ffe7d82ed9015dfa849e426f9b4ad6c1a','{"columns": ["unit", "part"], "notes": []}');
CREATE TABLE frozen ("file", "line", "extra", "id", "video", "start", "end", "labels", "part", key TEXT PRIMARY KEY);
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',2,'{}','c31544821a40adf2','https://youtu.be/video000000',0.5,5.0,'["fog"]','test','annotations/frozen/default.csv c31544821a40adf2');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',3,'{}','c3c03a59978b451b','https://youtu.be/video000000',20.0,25.0,'["fog"]','test','annotations/frozen/default.csv c3c03a59978b451b');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',4,'{}','c3c6457908159cae','https://youtu.be/video000000',30.0,35.0,'["fog"]','test','annotations/frozen/default.csv c3c6457908159cae');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',5,'{}','c326d05b8939036f','https://youtu.be/video000001',0.0,5.0,'["flooded"]','val','annotations/frozen/default.csv c326d05b8939036f');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',6,'{}','c4abe764b15e2ebd','https://youtu.be/video000001',10.0,15.0,'["flooded"]','val','annotations/frozen/default.csv c4abe764b15e2ebd');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',7,'{}','c7b56195e0b22c3e','https://youtu.be/video000003',0.0,5.0,'["tornado"]','val','annotations/frozen/default.csv c7b56195e0b22c3e');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',8,'{}','c0c3c5f186788682','https://youtu.be/video000003',10.0,15.0,'["on fire", "tornado"]','val','annotations/frozen/default.csv c0c3c5f186788682');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',9,'{}','c84a91dc39c589e3','https://youtu.be/video000006',0.0,5.0,'["wildfire"]','val','annotations/frozen/default.csv c84a91dc39c589e3');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',10,'{}','c562829610f452bc','https://youtu.be/video000006',10.0,15.0,'["wildfire"]','val','annotations/frozen/default.csv c562829610f452bc');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',11,'{}','cde05dbd81b2b90f','https://youtu.be/video000006',20.0,25.0,'["wildfire"]','val','annotations/frozen/default.csv cde05dbd81b2b90f');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',12,'{}','cf792efca3b49e5b','https://youtu.be/video000006',30.0,35.0,'["on fire", "wildfire"]','val','annotations/frozen/default.csv cf792efca3b49e5b');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',13,'{}','c1c3960a7bf5c07e','https://youtu.be/video000006',40.0,45.0,'["wildfire"]','val','annotations/frozen/default.csv c1c3960a7bf5c07e');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',14,'{}','ccfbaa73f8adc829','https://youtu.be/video000008',0.0,5.0,'["fog"]','val','annotations/frozen/default.csv ccfbaa73f8adc829');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',15,'{}','c4c7218ce9b60208','https://youtu.be/video000008',10.0,15.0,'["fog"]','val','annotations/frozen/default.csv c4c7218ce9b60208');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',16,'{}','c2bea00de030f5b5','https://youtu.be/video000009',0.0,5.0,'["flooded"]','test','annotations/frozen/default.csv c2bea00de030f5b5');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',17,'{}','c91cb8f064fba901','https://youtu.be/video000009',10.0,15.0,'["flooded"]','test','annotations/frozen/default.csv c91cb8f064fba901');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',18,'{}','cec35aaf68855713','https://youtu.be/video000009',20.0,25.0,'["flooded", "on fire"]','test','annotations/frozen/default.csv cec35aaf68855713');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',19,'{}','c6d5c6d35c8531b8','https://youtu.be/video000009',30.0,35.0,'["flooded"]','test','annotations/frozen/default.csv c6d5c6d35c8531b8');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',20,'{}','cb6c29d55e84d59f','local:a.jpg',NULL,NULL,'["flooded"]','test','annotations/frozen/default.csv cb6c29d55e84d59f');
INSERT INTO "frozen" VALUES('annotations/frozen/default.csv',21,'{}','c2c2e1a0045cbc05','local:a8e3cae43a55292b/sel baskını.mp4',0.0,2.0,'["flooded"]','val','annotations/frozen/default.csv c2c2e1a0045cbc05');
CREATE TABLE imported ("file", "line", "extra", "id", "labels", key TEXT PRIMARY KEY);
INSERT INTO "imported" VALUES('annotations/imported.csv',2,'{}','c0c3c5f186788682','["on fire", "tornado"]','c0c3c5f186788682');
INSERT INTO "imported" VALUES('annotations/imported.csv',3,'{}','c0e21ff26ed5fb73','["on fire", "tornado"]','c0e21ff26ed5fb73');
INSERT INTO "imported" VALUES('annotations/imported.csv',4,'{}','c1c3960a7bf5c07e','["wildfire"]','c1c3960a7bf5c07e');
INSERT INTO "imported" VALUES('annotations/imported.csv',5,'{}','c1ed56f37479144b','["fog"]','c1ed56f37479144b');
INSERT INTO "imported" VALUES('annotations/imported.csv',6,'{}','c2117ee73cc67ff0','[]','c2117ee73cc67ff0');
INSERT INTO "imported" VALUES('annotations/imported.csv',7,'{}','c2bea00de030f5b5','["flooded"]','c2bea00de030f5b5');
INSERT INTO "imported" VALUES('annotations/imported.csv',8,'{}','c2c2e1a0045cbc05','["flooded"]','c2c2e1a0045cbc05');
INSERT INTO "imported" VALUES('annotations/imported.csv',9,'{}','c31544821a40adf2','["fog"]','c31544821a40adf2');
INSERT INTO "imported" VALUES('annotations/imported.csv',10,'{}','c326d05b8939036f','["flooded"]','c326d05b8939036f');
INSERT INTO "imported" VALUES('annotations/imported.csv',11,'{}','c37a257e5a86f283','["fog"]','c37a257e5a86f283');
INSERT INTO "imported" VALUES('annotations/imported.csv',12,'{}','c3c03a59978b451b','["fog"]','c3c03a59978b451b');
INSERT INTO "imported" VALUES('annotations/imported.csv',13,'{}','c3c6457908159cae','["fog"]','c3c6457908159cae');
INSERT INTO "imported" VALUES('annotations/imported.csv',14,'{}','c4742e1bafdd0118','["flooded"]','c4742e1bafdd0118');
INSERT INTO "imported" VALUES('annotations/imported.csv',15,'{}','c4818c416c069348','["flooded"]','c4818c416c069348');
INSERT INTO "imported" VALUES('annotations/imported.csv',16,'{}','c4abe764b15e2ebd','["flooded"]','c4abe764b15e2ebd');
INSERT INTO "imported" VALUES('annotations/imported.csv',17,'{}','c4c7218ce9b60208','["fog"]','c4c7218ce9b60208');
INSERT INTO "imported" VALUES('annotations/imported.csv',18,'{}','c4def4791fc584ac','["flooded"]','c4def4791fc584ac');
INSERT INTO "imported" VALUES('annotations/imported.csv',19,'{}','c562829610f452bc','["wildfire"]','c562829610f452bc');
INSERT INTO "imported" VALUES('annotations/imported.csv',20,'{}','c68cf4eb688bd94e','["flooded"]','c68cf4eb688bd94e');
INSERT INTO "imported" VALUES('annotations/imported.csv',21,'{}','c6d5c6d35c8531b8','["flooded"]','c6d5c6d35c8531b8');
INSERT INTO "imported" VALUES('annotations/imported.csv',22,'{}','c71ec541bf94aaaa','["none"]','c71ec541bf94aaaa');
INSERT INTO "imported" VALUES('annotations/imported.csv',23,'{}','c784805cf683507b','["fog"]','c784805cf683507b');
INSERT INTO "imported" VALUES('annotations/imported.csv',24,'{}','c7b56195e0b22c3e','["tornado"]','c7b56195e0b22c3e');
INSERT INTO "imported" VALUES('annotations/imported.csv',25,'{}','c84a91dc39c589e3','["wildfire"]','c84a91dc39c589e3');
INSERT INTO "imported" VALUES('annotations/imported.csv',26,'{}','c91cb8f064fba901','["flooded"]','c91cb8f064fba901');
INSERT INTO "imported" VALUES('annotations/imported.csv',27,'{}','cafe7b122b93270e','["flooded"]','cafe7b122b93270e');
INSERT INTO "imported" VALUES('annotations/imported.csv',28,'{}','cb603ffa83b779e8','["on fire", "wildfire"]','cb603ffa83b779e8');
INSERT INTO "imported" VALUES('annotations/imported.csv',29,'{}','cc9d7ac7d7877ba9','["tornado"]','cc9d7ac7d7877ba9');
INSERT INTO "imported" VALUES('annotations/imported.csv',30,'{}','ccfbaa73f8adc829','["fog"]','ccfbaa73f8adc829');
INSERT INTO "imported" VALUES('annotations/imported.csv',31,'{}','cde05dbd81b2b90f','["wildfire"]','cde05dbd81b2b90f');
INSERT INTO "imported" VALUES('annotations/imported.csv',32,'{}','cec35aaf68855713','["flooded", "on fire"]','cec35aaf68855713');
INSERT INTO "imported" VALUES('annotations/imported.csv',33,'{}','cf25dc967a9d9228','["tornado"]','cf25dc967a9d9228');
INSERT INTO "imported" VALUES('annotations/imported.csv',34,'{}','cf792efca3b49e5b','["on fire", "wildfire"]','cf792efca3b49e5b');
CREATE TABLE known ("file", "line", "extra", "rule", "subject", key TEXT PRIMARY KEY);
CREATE TABLE pairs ("file", "line", "extra", "a", "b", "score", "offset", "kind", "verdict", "reviewer", key TEXT PRIMARY KEY);
INSERT INTO "pairs" VALUES('annotations/duplicates.csv',2,'{}','c31544821a40adf2','c6d5c6d35c8531b8',NULL,NULL,'copy','confirmed','','c31544821a40adf2 c6d5c6d35c8531b8');
CREATE TABLE placements ("file", "line", "extra", "unit", "part", key TEXT PRIMARY KEY);
INSERT INTO "placements" VALUES('annotations/splits/default.csv',2,'{}','a-0-0','train','annotations/splits/default.csv a-0-0');
INSERT INTO "placements" VALUES('annotations/splits/default.csv',3,'{}','a-1-0','train','annotations/splits/default.csv a-1-0');
INSERT INTO "placements" VALUES('annotations/splits/default.csv',4,'{}','b-0-0','test','annotations/splits/default.csv b-0-0');
INSERT INTO "placements" VALUES('annotations/splits/default.csv',5,'{}','b-1-0','test','annotations/splits/default.csv b-1-0');
INSERT INTO "placements" VALUES('annotations/splits/default.csv',6,'{}','https://youtu.be/-dashvideo1','train','annotations/splits/default.csv https://youtu.be/-dashvideo1');
INSERT INTO "placements" VALUES('annotations/splits/default.csv',7,'{}','https://youtu.be/video000000','test','annotations/splits/default.csv https://youtu.be/video000000');
INSERT INTO "placements" VALUES('annotations/splits/default.csv',8,'{}','https://youtu.be/video000001','val','annotations/splits/default.csv https://youtu.be/video000001');
INSERT INTO "placements" VALUES('annotations/splits/default.csv',9,'{}','https://youtu.be/video000002','train','annotations/splits/default.csv https://youtu.be/video000002');
INSERT INTO "placements" VALUES('annotations/splits/default.csv',10,'{}','https://youtu.be/video000003','val','annotations/splits/default.csv https://youtu.be/video000003');
INSERT INTO "placements" VALUES('annotations/splits/default.csv',11,'{}','https://youtu.be/video000004','train','annotations/splits/default.csv https://youtu.be/video000004');
INSERT INTO "placements" VALUES('annotations/splits/default.csv',12,'{}','https://youtu.be/video000005','train','annotations/splits/default.csv https://youtu.be/video000005');
INSERT INTO "placements" VALUES('annotations/splits/default.csv',13,'{}','https://youtu.be/video000006','val','annotations/splits/default.csv https://youtu.be/video000006');
INSERT INTO "placements" VALUES('annotations/splits/default.csv',14,'{}','https://youtu.be/video000007','train','annotations/splits/default.csv https://youtu.be/video000007');
INSERT INTO "placements" VALUES('annotations/splits/default.csv',15,'{}','https://youtu.be/video000008','val','annotations/splits/default.csv https://youtu.be/video000008');
INSERT INTO "placements" VALUES('annotations/splits/default.csv',16,'{}','https://youtu.be/video000009','test','annotations/splits/default.csv https://youtu.be/video000009');
INSERT INTO "placements" VALUES('annotations/splits/default.csv',17,'{}','local:a.jpg','test','annotations/splits/default.csv local:a.jpg');
INSERT INTO "placements" VALUES('annotations/splits/default.csv',18,'{}','local:a8e3cae43a55292b/sel baskını.mp4','val','annotations/splits/default.csv local:a8e3cae43a55292b/sel baskını.mp4');
INSERT INTO "placements" VALUES('annotations/splits/folds.csv',2,'{}','a-0-0','fold1','annotations/splits/folds.csv a-0-0');
INSERT INTO "placements" VALUES('annotations/splits/folds.csv',3,'{}','a-1-0','fold1','annotations/splits/folds.csv a-1-0');
INSERT INTO "placements" VALUES('annotations/splits/folds.csv',4,'{}','b-0-0','fold2','annotations/splits/folds.csv b-0-0');
INSERT INTO "placements" VALUES('annotations/splits/folds.csv',5,'{}','b-1-0','fold2','annotations/splits/folds.csv b-1-0');
INSERT INTO "placements" VALUES('annotations/splits/folds.csv',6,'{}','https://youtu.be/-dashvideo1','fold1','annotations/splits/folds.csv https://youtu.be/-dashvideo1');
INSERT INTO "placements" VALUES('annotations/splits/folds.csv',7,'{}','https://youtu.be/video000000','fold1','annotations/splits/folds.csv https://youtu.be/video000000');
INSERT INTO "placements" VALUES('annotations/splits/folds.csv',8,'{}','https://youtu.be/video000001','fold1','annotations/splits/folds.csv https://youtu.be/video000001');
INSERT INTO "placements" VALUES('annotations/splits/folds.csv',9,'{}','https://youtu.be/video000002','fold1','annotations/splits/folds.csv https://youtu.be/video000002');
INSERT INTO "placements" VALUES('annotations/splits/folds.csv',10,'{}','https://youtu.be/video000003','fold2','annotations/splits/folds.csv https://youtu.be/video000003');
INSERT INTO "placements" VALUES('annotations/splits/folds.csv',11,'{}','https://youtu.be/video000004','fold2','annotations/splits/folds.csv https://youtu.be/video000004');
INSERT INTO "placements" VALUES('annotations/splits/folds.csv',12,'{}','https://youtu.be/video000005','fold2','annotations/splits/folds.csv https://youtu.be/video000005');
INSERT INTO "placements" VALUES('annotations/splits/folds.csv',13,'{}','https://youtu.be/video000006','fold2','annotations/splits/folds.csv https://youtu.be/video000006');
INSERT INTO "placements" VALUES('annotations/splits/folds.csv',14,'{}','https://youtu.be/video000007','fold1','annotations/splits/folds.csv https://youtu.be/video000007');
INSERT INTO "placements" VALUES('annotations/splits/folds.csv',15,'{}','https://youtu.be/video000008','fold2','annotations/splits/folds.csv https://youtu.be/video000008');
INSERT INTO "placements" VALUES('annotations/splits/folds.csv',16,'{}','https://youtu.be/video000009','fold1','annotations/splits/folds.csv https://youtu.be/video000009');
INSERT INTO "placements" VALUES('annotations/splits/folds.csv',17,'{}','local:a.jpg','fold2','annotations/splits/folds.csv local:a.jpg');
INSERT INTO "placements" VALUES('annotations/splits/folds.csv',18,'{}','local:a8e3cae43a55292b/sel baskını.mp4','fold1','annotations/splits/folds.csv local:a8e3cae43a55292b/sel baskını.mp4');
CREATE TABLE reviews ("file", "line", "extra", "id", "reviewer", "status", "labels", "first_reviewer", "first_status", "first_labels", key TEXT PRIMARY KEY);
CREATE TABLE sequences ("file", "line", "extra", "id", "event", "date", "crs", "x", "y", "labels", "flood_fraction", "mapped_fraction", "scenes", "days_to_clear", key TEXT PRIMARY KEY);
INSERT INTO "sequences" VALUES('annotations/sequences.csv',2,'{}','a-0-0','a','2022-03-01','EPSG:32632',9932800.0,5120000.0,'["flooded"]',NULL,NULL,NULL,NULL,'a-0-0');
INSERT INTO "sequences" VALUES('annotations/sequences.csv',3,'{}','a-1-0','a','2022-03-01','EPSG:32632',9937920.0,5120000.0,'["none"]',NULL,NULL,NULL,NULL,'a-1-0');
INSERT INTO "sequences" VALUES('annotations/sequences.csv',4,'{}','b-0-0','b','2022-03-01','EPSG:32632',10035200.0,5120000.0,'["flooded"]',NULL,NULL,NULL,NULL,'b-0-0');
INSERT INTO "sequences" VALUES('annotations/sequences.csv',5,'{}','b-1-0','b','2022-03-01','EPSG:32632',10040320.0,5120000.0,'["none"]',NULL,NULL,NULL,NULL,'b-1-0');
CREATE TABLE sources ("file", "line", "extra", "video", "title", "channel", "licence", "duration", "gone", "since", "copied_from", "description", key TEXT PRIMARY KEY);
INSERT INTO "sources" VALUES('annotations/sources.csv',2,'{}','local:a8e3cae43a55292b/sel baskını.mp4','','','',2.0,'','','','','local:a8e3cae43a55292b/sel baskını.mp4');
CREATE TABLE "suggestions" (
   "key" TEXT PRIMARY KEY,
   "suggestion" TEXT
);
INSERT INTO "suggestions" VALUES('c2c2e1a0045cbc05','["a model", [["flooded", 0.9]]]');
CREATE TABLE "ties" (
   "video" TEXT,
   "tie" TEXT,
   PRIMARY KEY ("video", "tie")
);
INSERT INTO "ties" VALUES('local:a8e3cae43a55292b/sel baskını.mp4','local:sel baskını.mp4');
INSERT INTO "ties" VALUES('local:a8e3cae43a55292b/sel baskını.mp4','a8e3cae43a55292b');
INSERT INTO "ties" VALUES('local:a.jpg','local:a.jpg');
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
CREATE INDEX "idx_clips_video"
    ON "clips" ("video");
CREATE INDEX "idx_placements_unit"
    ON "placements" ("unit");
CREATE INDEX "idx_frozen_id"
    ON "frozen" ("id");
CREATE INDEX "idx_pairs_a"
    ON "pairs" ("a");
CREATE INDEX "idx_pairs_b"
    ON "pairs" ("b");
CREATE INDEX "idx_ties_tie"
    ON "ties" ("tie");
COMMIT;
PRAGMA user_version = 327372724;
