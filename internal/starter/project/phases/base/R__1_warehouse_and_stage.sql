{% import 'modules/names.j2' as names with context -%}
{# Altered in place: a replaced warehouse would lose the resource monitor that bootstrap may have given it. -#}
CREATE WAREHOUSE IF NOT EXISTS {{ names.warehouse }} INITIALLY_SUSPENDED = TRUE;
ALTER WAREHOUSE {{ names.warehouse }} SET WAREHOUSE_SIZE = XSMALL AUTO_SUSPEND = 60 AUTO_RESUME = TRUE;
GRANT MONITOR ON WAREHOUSE {{ names.warehouse }} TO ROLE {{ bootstrap.monitor_role }};

{# Never OR REPLACE: that would delete the handlers under a running procedure. -#}
CREATE STAGE IF NOT EXISTS {{ names.stage }}
  ENCRYPTION = (TYPE = 'SNOWFLAKE_SSE')
  DIRECTORY = (ENABLE = TRUE);

{# Without this, what the handlers log never reaches the event table. -#}
ALTER SCHEMA {{ names.jobs }} SET LOG_LEVEL = INFO;
