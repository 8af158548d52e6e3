-- without handlers
-- Handing over the task limits nothing while the procedure runs as its owner: a run can reach payroll.
CREATE DATABASE d;
CREATE TABLE payroll (amount INT);
CREATE ROLE executor;
GRANT ROLE executor TO ROLE SYSADMIN;
GRANT EXECUTE TASK ON ACCOUNT TO ROLE executor;
GRANT USAGE ON WAREHOUSE compute_wh TO ROLE executor;
GRANT USAGE ON DATABASE d TO ROLE executor;
GRANT USAGE ON SCHEMA public TO ROLE executor;
CREATE PROCEDURE load() RETURNS VARCHAR LANGUAGE PYTHON RUNTIME_VERSION = '3.13'
  PACKAGES = ('snowflake-snowpark-python') HANDLER = 'run' EXECUTE AS CALLER AS 'def run(session): pass';
GRANT USAGE ON PROCEDURE load() TO ROLE executor;
CREATE TASK ingest WAREHOUSE = compute_wh AS CALL load();
GRANT OWNERSHIP ON TASK ingest TO ROLE executor;
EXECUTE TASK ingest; -- not checked
SELECT COUNT(*) FROM payroll; -- => 0
CREATE OR ALTER PROCEDURE load() RETURNS VARCHAR LANGUAGE PYTHON RUNTIME_VERSION = '3.13'
  PACKAGES = ('snowflake-snowpark-python') HANDLER = 'run' AS 'def run(session): pass';
DESCRIBE PROCEDURE load();
SELECT "value" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID())) WHERE "property" = 'execute as'; -- => OWNER
EXECUTE TASK ingest; -- not checked
SELECT COUNT(*) FROM payroll; -- declined
