-- Follows store.sql. Only one of the two logs can be written, and then the server stops.
BEGIN;
INSERT INTO debits VALUES (-5);
INSERT INTO credits VALUES (5);
COMMIT;
