{#- A V script must render the same for good, so this one takes no name from a module. -#}
CREATE SCHEMA IF NOT EXISTS {{ environment }}_T0_CONTROL.JOB_CONTROL;

CREATE TABLE IF NOT EXISTS {{ environment }}_T0_CONTROL.JOB_CONTROL.API_CONTROL (
  SOURCE_NAME            VARCHAR,
  ENDPOINT               VARCHAR,
  SECONDARY_ENDPOINT     VARCHAR,       -- a path that is read for each record of ENDPOINT
  DELTA_KEY              VARCHAR,
  DELTA_VALUE            VARCHAR,       -- the watermark; set it to NULL to read everything again
  LAST_RUN_ID            VARCHAR,
  LAST_RUN_STATUS        VARCHAR,       -- RUNNING, SUCCEEDED, PARTIAL (out of time) or FAILED
  LAST_RUN_ROWS          NUMBER,
  LAST_RUN_TIME_UTC      TIMESTAMP_NTZ,
  DESTINATION_TABLE_NAME VARCHAR,
  SETTINGS               VARCHAR,       -- JSON, from sources.yml
  ENABLED                BOOLEAN DEFAULT TRUE,
  LAST_RUN_MESSAGE       VARCHAR,       -- the error or a warning
  LAST_SUCCESS_TIME_UTC  TIMESTAMP_NTZ,
  LAST_SWEEP_TIME_UTC    TIMESTAMP_NTZ,
  STATE                  VARCHAR        -- JSON: where an interrupted load goes on
);
