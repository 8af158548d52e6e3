-- without handlers
-- The task's owner needs EXECUTE TASK, and USAGE on the warehouse, database, schema and procedure.
CREATE DATABASE d;
CREATE SCHEMA jobs;
CREATE ROLE executor;
GRANT ROLE executor TO ROLE SYSADMIN;
CREATE PROCEDURE load() RETURNS VARCHAR AS $$ BEGIN RETURN 'ok'; END $$;
CREATE TASK ingest WAREHOUSE = compute_wh SCHEDULE = '60 MINUTES' AS CALL d.jobs.load();
GRANT OWNERSHIP ON TASK ingest TO ROLE executor COPY CURRENT GRANTS;
ALTER TASK ingest RESUME; -- fails 91089 EXECUTE TASK privilege
GRANT EXECUTE TASK ON ACCOUNT TO ROLE executor;
ALTER TASK ingest RESUME; -- fails 91089 warehouse
GRANT USAGE ON WAREHOUSE compute_wh TO ROLE executor;
ALTER TASK ingest RESUME;
EXECUTE TASK ingest; -- fails 2003 Database 'D'
GRANT USAGE ON DATABASE d TO ROLE executor;
EXECUTE TASK ingest; -- fails 2003 Schema 'D.JOBS'
GRANT USAGE ON SCHEMA jobs TO ROLE executor;
EXECUTE TASK ingest; -- fails 2141 D.JOBS.LOAD
GRANT USAGE ON PROCEDURE load() TO ROLE executor;
EXECUTE TASK ingest; -- not checked
