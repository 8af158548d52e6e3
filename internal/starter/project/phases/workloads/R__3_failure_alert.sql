{% import 'modules/names.j2' as names with context -%}
{% set alert = names.jobs ~ '.INGESTION_FAILURE_ALERT' -%}
{% set failures = names.jobs ~ '.TASK_FAILURES' -%}
{% if alert_emails -%}

{% if alert_emails is string or alert_emails is not sequence or alert_emails is mapping -%}
  {{ fail('alert_emails must be a list, such as [data@example.com]') }}
{% endif -%}
{% for address in alert_emails if address is not string or address.count('@') != 1 or ',' in address or address.split() != [address] -%}
  {{ fail('alert_emails has "' ~ address ~ '", which is not one e-mail address') }}
{% endfor -%}
{% if not bootstrap.get('email_integration') -%}
  {{ fail('the alert needs email_integration under bootstrap in snowship.yml; set it, then run `snowship bootstrap --apply`') }}
{% endif -%}
{% set integration = bootstrap.email_integration -%}
{% set flags = ' --env ' ~ environment | lower ~ ' --role ' ~ bootstrap.monitor_role -%}

{# Failed runs that TASK_FAILURES lacks. A window of time would miss a run that reaches the history late,
   or between two alerts. A run that never started has no query id, so the key is its scheduled time. -#}
{% set new_failures -%}
    SELECT NAME, SCHEDULED_TIME, ATTEMPT_NUMBER, STATE, ERROR_MESSAGE, QUERY_START_TIME, COMPLETED_TIME
    FROM TABLE({{ names.control }}.INFORMATION_SCHEMA.TASK_HISTORY(
      DATABASE_NAME => {{ names.control | sql_string }}, SCHEMA_NAME => {{ names.jobs.split('.') | last | sql_string }},
      ERROR_ONLY => TRUE, RESULT_LIMIT => 10000)) AS run
    WHERE STARTSWITH(NAME, 'INGEST_') AND STATE IN ('FAILED', 'FAILED_AND_AUTO_SUSPENDED') AND NOT EXISTS (
      SELECT 1 FROM {{ failures }} AS known
      WHERE known.TASK_NAME = run.NAME AND known.SCHEDULED_TIME = run.SCHEDULED_TIME AND known.ATTEMPT_NUMBER = run.ATTEMPT_NUMBER)
{%- endset -%}

EXECUTE IMMEDIATE $$
DECLARE
  not_set_up EXCEPTION (-20001, 'This role does not own the e-mail integration yet. An ACCOUNTADMIN must run `snowship bootstrap --apply` again; then deploy again.');
BEGIN
  ALTER NOTIFICATION INTEGRATION {{ integration }} SET ENABLED = TRUE;
EXCEPTION
  WHEN STATEMENT_ERROR THEN RAISE not_set_up;
END;
$$;

{# Snowflake refuses an address that no user of the account has verified: better here than in the alert. -#}
ALTER NOTIFICATION INTEGRATION {{ integration }} SET ALLOWED_RECIPIENTS = ({{ alert_emails | unique | map('sql_string') | join(', ') }});

CREATE TABLE IF NOT EXISTS {{ failures }} (
  TASK_NAME      VARCHAR,
  SCHEDULED_TIME TIMESTAMP_LTZ,
  ATTEMPT_NUMBER NUMBER,
  MESSAGE        VARCHAR,
  MAILED_AT_UTC  TIMESTAMP_NTZ
);

ALTER ALERT IF EXISTS {{ alert }} SUSPEND;

{# Serverless: a check is billed for seconds, not for a warehouse's minute, and still runs when a resource
   monitor has suspended the warehouse. It stays the deploy role's, so that no handler can silence it. -#}
CREATE OR ALTER ALERT {{ alert }}
  SCHEDULE = '30 MINUTE'
  SUSPEND_ALERT_AFTER_NUM_FAILURES = 0
  IF (EXISTS (
    SELECT TASK_NAME FROM {{ failures }} WHERE MAILED_AT_UTC IS NULL
    UNION ALL
    SELECT NAME FROM (
    {{ new_failures }})
  ))
THEN BEGIN
  LET newest TIMESTAMP_LTZ := NULL;
  LET subject VARCHAR := '';
  LET body VARCHAR := '';

  {# A run that timed out could not name itself in its error, but has left its id in API_CONTROL. -#}
  INSERT INTO {{ failures }} (TASK_NAME, SCHEDULED_TIME, ATTEMPT_NUMBER, MESSAGE)
  SELECT NAME, SCHEDULED_TIME, ATTEMPT_NUMBER,
    NAME || ' failed in its run of ' || TO_VARCHAR(CONVERT_TIMEZONE('UTC', SCHEDULED_TIME), 'YYYY-MM-DD HH24:MI:SS') || ' UTC.'
    || IFF(STATE = 'FAILED_AND_AUTO_SUSPENDED',
      '\nSnowflake has suspended it. To restart it: ALTER TASK ' || {{ (names.jobs ~ '.') | sql_string }} || NAME || ' RESUME', '')
    || IFF(NAMED_ID IS NULL, '\n' || LEFT(COALESCE(ERROR_MESSAGE, 'Snowflake gave no reason.'), 400), '')
    || COALESCE('\nRun id: ' || COALESCE(NAMED_ID, LEFT_ID), '')
    || '\nsnowship logs ' || COALESCE(NAMED_ID, LEFT_ID, '--failed') || {{ flags | sql_string }}
  FROM (
    SELECT NAME, SCHEDULED_TIME, ATTEMPT_NUMBER, STATE, ERROR_MESSAGE,
      REGEXP_SUBSTR(ERROR_MESSAGE, 'run_id=([0-9a-f-]{36})', 1, 1, 'e') AS NAMED_ID, MAX(control.LAST_RUN_ID) AS LEFT_ID
    FROM (
    {{ new_failures }}) AS failed
    LEFT JOIN (SELECT SOURCE_NAME, LAST_RUN_ID, LAST_RUN_TIME_UTC FROM {{ names.api_control }}) AS control
      ON 'INGEST_' || UPPER(control.SOURCE_NAME) = failed.NAME AND control.LAST_RUN_TIME_UTC
        BETWEEN CONVERT_TIMEZONE('UTC', QUERY_START_TIME)::TIMESTAMP_NTZ AND CONVERT_TIMEZONE('UTC', COMPLETED_TIME)::TIMESTAMP_NTZ
    GROUP BY NAME, SCHEDULED_TIME, ATTEMPT_NUMBER, STATE, ERROR_MESSAGE);

  {# One mail holds 128,000 characters, so more than 100 failures wait for the next check. -#}
  SELECT MAX(SCHEDULED_TIME) INTO :newest
  FROM (SELECT SCHEDULED_TIME FROM {{ failures }} WHERE MAILED_AT_UTC IS NULL ORDER BY SCHEDULED_TIME LIMIT 100);

  SELECT {{ environment | sql_string }} || ': ' || COUNT(*) || IFF(COUNT(*) = 1, ' ingestion run', ' ingestion runs') || ' failed',
    LISTAGG(MESSAGE, '\n\n') WITHIN GROUP (ORDER BY SCHEDULED_TIME)
  INTO :subject, :body
  FROM {{ failures }} WHERE MAILED_AT_UTC IS NULL AND SCHEDULED_TIME <= :newest;

  {# Marked only afterwards, so that a mail which cannot be sent is tried again. -#}
  CALL SYSTEM$SEND_EMAIL({{ integration | sql_string }}, {{ alert_emails | unique | join(', ') | sql_string }}, :subject, :body);
  UPDATE {{ failures }} SET MAILED_AT_UTC = SYSDATE() WHERE MAILED_AT_UTC IS NULL AND SCHEDULED_TIME <= :newest;
END;

GRANT MONITOR ON ALERT {{ alert }} TO ROLE {{ bootstrap.monitor_role }};
ALTER ALERT {{ alert }} RESUME;

{% else -%}
-- Nobody is mailed until alert_emails in snowship.yml lists an address.
DROP ALERT IF EXISTS {{ alert }};
{% endif %}
