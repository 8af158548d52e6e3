CREATE DATABASE d;
CREATE TABLE t (n INT);
CREATE EVENT TABLE events;
ALTER ACCOUNT SET EVENT_TABLE = d.public.events;
CREATE PROCEDURE py(code TEXT) RETURNS TEXT $PYTHON EXECUTE AS CALLER AS $$
import logging, os
def run(session, code):
    names = {**globals(), "session": session, "sql": lambda text, *params: session.sql(text, params=params).collect()}
    exec(code, names)
    return names.get("result")
$$;

CALL py($$
import datetime as dt, decimal
from snowflake.snowpark import Row, Session
from snowflake.snowpark.exceptions import SnowparkSQLException
print("not a message")
assert isinstance(session, Session) and "SNOWFLAKE_DISABLE_PLATFORM_DETECTION" not in os.environ
values = (10**37 + 1, decimal.Decimal("-1.50"), 0.1, "é'😀", True, None, b"\0\xff", dt.date(1969, 7, 20),
          dt.time(1, 2, 3, 4), dt.datetime(1969, 12, 31, 23, 59, 59, 5))
[row] = sql("SELECT ?, ?::NUMBER(9,2), ?, ?, ?, ?, ?, ?, ?, ?", *values)
assert row == values and [type(cell) for cell in row[:3]] == [int, decimal.Decimal, float], row
[row] = sql("""SELECT 1 AS a, PARSE_JSON('[1]') AS "b", '2026-01-01'::TIMESTAMP_LTZ::TIMESTAMP_LTZ AS c""")
assert (row[0], row["A"], row.A, row.b, str(row.C)) == (1, 1, 1, "[\n  1\n]", "2026-01-01 00:00:00-08:00"), row
assert list(row.as_dict()) == ["A", "b", "C"] and not hasattr(row, "a")
session.sql("INSERT INTO t VALUES (1)")
assert sql("INSERT INTO IDENTIFIER(?) VALUES (?)", "d.public.t", "2")[0]["number of rows inserted"] == 1
sql("TRUNCATE TABLE IDENTIFIER(?)", "events")
assert sql("CALL py(?)", "result = 'inner'")[0].PY == "inner"
try:
    sql("SELECT * FROM missing")
except SnowparkSQLException as error:
    result = error.sql_error_code
$$); -- PY => 2003
SELECT n FROM t; -- => 2
CREATE PROCEDURE echo(v VARIANT, n NUMBER(9,2)) RETURNS OBJECT $PYTHON AS $$
def run(session, v, n):
    try:
        session.sql("CREATE TEMPORARY TABLE scratch (n INT)").collect()
    except Exception as error:
        return {"v": v["a"], "n": repr(n), "refused": error.sql_error_code}
$$;
CALL echo(PARSE_JSON('{"a": [1]}'), 2);
SELECT TO_JSON(echo) FROM TABLE(RESULT_SCAN(-1)); -- => {"n":"Decimal('2.00')","refused":90236,"v":[1]}

-- What the sandbox lacks ends the call, whatever the handler would do about an exception.
CALL py('try: sql("INSERT INTO t SELECT LENGTH(SOUNDEX(''x''))")\nexcept BaseException: sql("DELETE FROM t")'); -- declined
CALL py('try: session.table("t")\nexcept BaseException: pass'); -- declined
CALL py('from snowflake.snowpark.functions import col'); -- declined
SELECT n FROM t; -- => 2

-- The log outlasts a rollback and the process.
CALL py('logging.error("off")');
ALTER DATABASE d SET LOG_LEVEL = ERROR;
ALTER SCHEMA public SET LOG_LEVEL = INFO;
CALL py($$
sql("BEGIN"); sql("DELETE FROM t")
logging.debug("too fine")
logging.getLogger("job").warning("half %s", "way", extra={"run_id": "r1", "rows": 10**20})
os._exit(3)$$); -- fails 100357 exit status 3
CALL py('sql("BEGIN"); sql("DELETE FROM t"); raise ValueError("bad é")'); -- fails 100357 ValueError: bad é
CALL py('sql("BEGIN"); sql("DELETE FROM t")'); -- fails 90237
SELECT n, CURRENT_TRANSACTION() FROM t; -- => 2 | NULL
SELECT record:severity_text::TEXT, value::TEXT, scope:name::TEXT, record_attributes:run_id::TEXT, record_attributes:"rows"::INT,
  record_attributes['exception.type']::TEXT, resource_attributes['snow.executable.name']::TEXT, DATEDIFF(minute, timestamp, SYSDATE()) < 9
FROM events ORDER BY timestamp; -- => WARN | half way | job | r1 | 100000000000000000000 | NULL | PY(CODE VARCHAR):VARCHAR(16777216) | true ; FATAL | exception | NULL | NULL | NULL | ValueError | PY(CODE VARCHAR):VARCHAR(16777216) | true
ALTER ACCOUNT UNSET EVENT_TABLE;
CALL py('logging.info("by default")');
SELECT value::TEXT FROM snowflake.telemetry.events; -- => by default

CREATE WAREHOUSE brief STATEMENT_TIMEOUT_IN_SECONDS = 1;
CALL py('import time; sql("BEGIN"); sql("DELETE FROM t"); time.sleep(3600)'); -- fails 630
USE WAREHOUSE compute_wh;
SELECT n FROM t; -- => 2

-- Staged files, and only the secrets that are bound.
CREATE STAGE code;
PUT file://$DIR/*.py @code/v1 AUTO_COMPRESS = FALSE;
CREATE SECRET token TYPE = GENERIC_STRING SECRET_STRING = 't';
CREATE SECRET login TYPE = PASSWORD USERNAME = 'u' PASSWORD = 'p';
CREATE SECRET unbound TYPE = GENERIC_STRING SECRET_STRING = 'x';
CREATE NETWORK RULE api TYPE = HOST_PORT MODE = EGRESS VALUE_LIST = ('example.com');
CREATE EXTERNAL ACCESS INTEGRATION access ALLOWED_NETWORK_RULES = (api) ALLOWED_AUTHENTICATION_SECRETS = ALL ENABLED = TRUE;
CREATE PROCEDURE staged() RETURNS TEXT LANGUAGE PYTHON RUNTIME_VERSION = '3.13' PACKAGES = ('snowflake-snowpark-python')
  HANDLER = 'main.run' IMPORTS = ('@code/v1/main.py');
CALL staged(); -- => ok
CREATE PROCEDURE peek(alias TEXT) RETURNS TEXT $PYTHON IMPORTS = ('@code/v1/util.py')
  EXTERNAL_ACCESS_INTEGRATIONS = (access) SECRETS = ('a' = token, 'b' = login) AS $$
import _snowflake, os, sys
from snowflake.snowpark import secrets
def run(session, alias):
    files = [os.path.exists(sys._xoptions["snowflake_import_directory"] + name) for name in ("util.py", "main.py")]
    return secrets.get_generic_secret_string(alias), _snowflake.get_username_password("b").password, files
$$;
CALL peek('a'); -- => ('t', 'p', [True, False])
CALL peek('unbound'); -- fails 100357 do not bind it
ALTER INTEGRATION access SET ALLOWED_AUTHENTICATION_SECRETS = (login);
CALL peek('a'); -- fails 1008 do not allow secret
DROP SECRET token;
CALL peek('a'); -- fails 2003 Secret

CREATE PROCEDURE needy() RETURNS TEXT LANGUAGE PYTHON RUNTIME_VERSION = '3.13' HANDLER = 'run'
  PACKAGES = ('snowflake-snowpark-python', 'no-such-package>=2') AS 'def run(session): pass';
CALL needy(); -- fails 999004 -m pip install 'no-such-package>=2'
