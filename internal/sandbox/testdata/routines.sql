CREATE DATABASE d;
CREATE STAGE code;
PUT file://$DIR/*.py @code/v1 AUTO_COMPRESS = FALSE;
PUT file://$DIR/main.py @code/v2 AUTO_COMPRESS = FALSE;
PUT file://$DIR/main.py @code/zipped;
CREATE SECRET allowed TYPE = GENERIC_STRING SECRET_STRING = 'a';
CREATE SECRET stray TYPE = GENERIC_STRING SECRET_STRING = 'b';
CREATE NETWORK RULE api TYPE = HOST_PORT MODE = EGRESS VALUE_LIST = ('example.com');
CREATE EXTERNAL ACCESS INTEGRATION access ALLOWED_NETWORK_RULES = (api) ALLOWED_AUTHENTICATION_SECRETS = (allowed) ENABLED = TRUE;

CREATE PROCEDURE p() RETURNS TEXT LANGUAGE PYTHON RUNTIME_VERSION = '3.13' PACKAGES = ('snowflake-snowpark-python')
  HANDLER = 'main.run' IMPORTS = ('@code/zipped/main.py'); -- fails 100112
CREATE PROCEDURE p() RETURNS TEXT LANGUAGE PYTHON RUNTIME_VERSION = '3.13' PACKAGES = ('snowflake-snowpark-python')
  HANDLER = 'main.run' IMPORTS = ('@code/v1/main.py', '@code/v2/main.py'); -- fails 1008 unique
CREATE PROCEDURE p() RETURNS TEXT LANGUAGE PYTHON RUNTIME_VERSION = '3.13' PACKAGES = ('snowflake-snowpark-python')
  HANDLER = 'mian.run' IMPORTS = ('@code/v1/main.py'); -- fails 100357
CREATE PROCEDURE p() RETURNS TEXT LANGUAGE PYTHON RUNTIME_VERSION = '2.7' PACKAGES = ('snowflake-snowpark-python')
  HANDLER = 'main.run' IMPORTS = ('@code/v1/main.py'); -- fails 1008 RUNTIME_VERSION
CREATE PROCEDURE p() RETURNS TEXT LANGUAGE PYTHON RUNTIME_VERSION = '3.13' PACKAGES = ('snowflake-snowpark-python')
  HANDLER = 'main.run' IMPORTS = ('@code/v1/main.py') EXTERNAL_ACCESS_INTEGRATIONS = (access) SECRETS = ('s' = stray); -- fails 1008 STRAY
CREATE PROCEDURE p() RETURNS TEXT LANGUAGE PYTHON RUNTIME_VERSION = '3.13' PACKAGES = ('snowflake-snowpark-python')
  HANDLER = 'main.run' IMPORTS = ('@code/v1/main.py', '@code/v1/util.py') EXTERNAL_ACCESS_INTEGRATIONS = (access) SECRETS = ('s' = allowed);
CREATE OR ALTER PROCEDURE p() RETURNS TEXT LANGUAGE PYTHON RUNTIME_VERSION = '3.13' PACKAGES = ('snowflake-snowpark-python')
  HANDLER = 'main.other' IMPORTS = ('@code/v2/main.py'); -- fails 1008 HANDLER
CREATE OR ALTER PROCEDURE p() RETURNS TEXT LANGUAGE PYTHON RUNTIME_VERSION = '3.13' PACKAGES = ('snowflake-snowpark-python')
  HANDLER = 'main.run' IMPORTS = ('@code/v2/main.py');
DESCRIBE PROCEDURE p();
SELECT "value" FROM TABLE(RESULT_SCAN(-1)) WHERE "property" = 'imports'; -- => [@D.PUBLIC.CODE/v2/main.py]

-- Argument types tell overloads apart.
CREATE PROCEDURE p(n INT, s STRING DEFAULT 'x') RETURNS FLOAT AS BEGIN RETURN 1; END;
SHOW USER PROCEDURES IN ACCOUNT; -- arguments min_num_arguments => P() RETURN VARCHAR | 0 ; P(NUMBER, VARCHAR) RETURN FLOAT | 1
CREATE PROCEDURE unclosed() RETURNS INT AS $$ BEGIN RETURN 1; $$; -- fails 1003
CALL p(1, 2, 3); -- fails 2141
CALL p(1); -- P => 1
DROP PROCEDURE p(FLOAT); -- fails 2003
DROP PROCEDURE p(NUMBER, VARCHAR);

-- The creator needs READ on the stage and the secrets, and USAGE on the integration.
CREATE ROLE author;
GRANT ROLE author TO USER admin;
GRANT USAGE ON DATABASE d TO ROLE author;
GRANT USAGE, CREATE FUNCTION ON SCHEMA public TO ROLE author;
GRANT USAGE ON WAREHOUSE compute_wh TO ROLE author;
GRANT USAGE ON SECRET allowed TO ROLE author;
USE SECONDARY ROLES NONE;
USE ROLE author;
CREATE FUNCTION f() RETURNS TEXT LANGUAGE PYTHON RUNTIME_VERSION = '3.13' HANDLER = 'main.run' IMPORTS = ('@code/v1/main.py'); -- fails 2003 Stage
CREATE FUNCTION f() RETURNS TEXT LANGUAGE PYTHON EXTERNAL_ACCESS_INTEGRATIONS = (access); -- fails 2003 ACCESS
CREATE FUNCTION f() RETURNS TEXT LANGUAGE PYTHON SECRETS = ('s' = allowed); -- fails 3001 READ

CREATE FUNCTION twice(n INT) RETURNS INT AS 'm * 2'; -- fails 904
CREATE FUNCTION twice(n INT) RETURNS INT AS 'n * 2';
SELECT twice(21); -- => 42
CREATE FUNCTION js(n FLOAT) RETURNS FLOAT LANGUAGE JAVASCRIPT AS 'return N';
SELECT js(1); -- declined
SHOW USER FUNCTIONS; -- name language => JS | JAVASCRIPT ; TWICE | SQL
