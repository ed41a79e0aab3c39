-- Makes the archives. Files lie in a bucket, so that no machine's path is stored, and nothing here expires or comes due.

-- Tables: a checkpoint, deletion vectors, mapped columns, a change feed, keys, and a commit of two tables.
CREATE SCHEMA shop COMMENT 'what is sold';
USE shop;
CREATE TABLE orders (id BIGINT NOT NULL PRIMARY KEY, city STRING, amount DECIMAL(10, 2) DEFAULT 1, day DATE) PARTITIONED BY (day)
TBLPROPERTIES (delta.enableDeletionVectors = true, delta.enableChangeDataFeed = true, delta.columnMapping.mode = 'name', delta.checkpointInterval = 2);
CREATE TABLE clicks (at TIMESTAMP, page STRING);
BEGIN;
INSERT INTO orders VALUES (1, 'Oslo', 10, '2025-03-01'), (2, 'Oslo', 20, '2025-03-01'), (3, 'Kyoto', 5.5, '2025-03-02'), (4, NULL, 7, '2025-03-01');
INSERT INTO clicks VALUES ('2025-03-01 10:00:10', 'a'), ('2025-03-01 10:00:20', 'a'), ('2025-03-01 10:01:30', 'b');
COMMIT;
DELETE FROM orders WHERE id = 2;
INSERT INTO orders WITH (txnAppId = 'loader', txnVersion = 7) VALUES (5, 'Oslo', 30, '2025-03-02');

-- The files that have been loaded.
COPY (VALUES (1, 'one'), (2, 'two') AS v(n, word)) TO 's3://lake/landing/first.csv' (FORMAT csv, HEADER);
CREATE TABLE loaded (n INT, word STRING);
COPY INTO loaded FROM 's3://lake/landing' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true');
CREATE STREAMING TABLE landed AS SELECT * FROM STREAM read_files('s3://lake/landing', format => 'csv');

-- Streams with offsets, a watermark, and each kind of state.
CREATE STREAMING TABLE copied AS SELECT * FROM STREAM(clicks);
CREATE STREAMING TABLE per_minute AS SELECT window.start, count(*) AS views, count(DISTINCT page) AS pages
FROM STREAM(clicks) WATERMARK at DELAY OF INTERVAL 10 SECONDS GROUP BY window(at, '1 minute');
CREATE STREAMING TABLE per_page AS SELECT page, count(*) AS views, min(at) AS earliest FROM STREAM(clicks) GROUP BY page;
CREATE STREAMING TABLE pages AS SELECT DISTINCT page FROM STREAM(clicks);
CREATE STREAMING TABLE returns AS SELECT a.page, a.at, b.at AS again FROM STREAM(clicks) a JOIN STREAM(clicks) b ON a.page = b.page AND a.at < b.at;

-- The side tables of AUTO CDC.
CREATE TABLE changes (id INT, name STRING, op STRING, seq INT);
INSERT INTO changes VALUES (1, 'ann', 'upsert', 1), (1, 'anna', 'upsert', 5), (2, 'bo', 'upsert', 2), (2, NULL, 'delete', 6);
CREATE STREAMING TABLE latest TBLPROPERTIES (pipelines.cdc.tombstoneGCThresholdInSeconds = 3000000000)
FLOW AUTO CDC FROM STREAM(changes) KEYS (id) APPLY AS DELETE WHEN op = 'delete' SEQUENCE BY seq COLUMNS id, name;
CREATE STREAMING TABLE history
FLOW AUTO CDC FROM STREAM(changes) KEYS (id) APPLY AS DELETE WHEN op = 'delete' SEQUENCE BY seq COLUMNS id, name STORED AS SCD TYPE 2;

-- Views whose refresh fails if it cannot use what is stored. The second has keys of many types.
CREATE MATERIALIZED VIEW revenue SCHEDULE CRON '0 0 0 1 1 ? 2199' AT TIME ZONE 'Europe/Oslo' REFRESH POLICY INCREMENTAL STRICT AS
SELECT city, count(*) AS orders, sum(amount) AS total, avg(amount) AS mean, max(day) AS last FROM orders GROUP BY city;
CREATE MATERIALIZED VIEW typed REFRESH POLICY INCREMENTAL STRICT AS
SELECT page = 'a' AS b, length(page) / 2 AS f, binary(page) AS x, date(at) AS d, array(page, NULL) AS a, named_struct('p', page) AS s, count(*) AS n
FROM clicks GROUP BY ALL;

-- What only the catalog and its backup have.
CREATE VIEW large (id COMMENT 'the order') AS SELECT id FROM orders WHERE amount >= 10;
CREATE FUNCTION taxed(amount DECIMAL(10, 2), rate DOUBLE DEFAULT 0.25) RETURNS DOUBLE RETURN amount * (1 + rate);
CREATE FUNCTION orders_of(place STRING) RETURNS TABLE (id BIGINT) RETURN SELECT id FROM orders WHERE city = place;
CREATE TABLE outside LOCATION 's3://lake/outside' AS SELECT 42 AS n;
CREATE TABLE plain (n INT, word STRING) USING csv OPTIONS (header = 'true') LOCATION 's3://lake/landing';
CREATE CATALOG etl;
CREATE PIPELINE nightly TARGET etl.main SCHEDULE EVERY 1 HOUR CONFIGURATION (skipped = 'b') AS $$
  CREATE STREAMING TABLE kept (CONSTRAINT wanted EXPECT (page <> '${skipped}') ON VIOLATION DROP ROW) AS SELECT * FROM STREAM(deltasql.shop.clicks);
  CREATE MATERIALIZED VIEW counted AS SELECT count(*) AS n FROM kept
$$;
ALTER PIPELINE nightly PAUSE;
REFRESH PIPELINE nightly;

ALTER USER admin PASSWORD 'admin-secret';
CREATE ROLE analysts;
CREATE USER ann PASSWORD 'ann-secret' IN ROLE analysts;
GRANT USE SCHEMA ON SCHEMA shop TO analysts;
GRANT SELECT ON large TO analysts;
GRANT SELECT ON loaded TO ann;
GRANT READ FILES ON LOCATION 's3://lake/outside' TO ann;

-- For unfinished.sql.
CREATE TABLE debits (amount INT);
CREATE TABLE credits (amount INT);

BACKUP CATALOG TO 's3://lake/catalog.backup';
