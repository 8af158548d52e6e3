{% import 'modules/names.j2' as names with context -%}
{% from 'modules/loads.j2' import loads with context -%}
{# Tables are created here, not by the handlers, so the executor role owns none and can drop none. -#}
{% for name in sources -%}
CREATE SCHEMA IF NOT EXISTS {{ names.schema(name) }};
GRANT USAGE ON SCHEMA {{ names.schema(name) }} TO ROLE {{ names.executor }};
GRANT USAGE ON SCHEMA {{ names.schema(name) }} TO ROLE {{ names.reader }};
GRANT USAGE ON SCHEMA {{ names.schema(name) }} TO ROLE {{ bootstrap.monitor_role }};
{% for load in loads if load.source == name %}
{%- set table = names.table(load) %}
CREATE TABLE IF NOT EXISTS {{ table }} (
  RECORD        VARIANT,
  RECORD_KEY    VARCHAR,
  PARENT_KEY    VARCHAR,
  RECORD_DELTA  VARCHAR,
  RECORD_HASH   VARCHAR,
  RUN_ID        VARCHAR,
  LOADED_AT_UTC TIMESTAMP_NTZ
);
GRANT SELECT, INSERT ON TABLE {{ table }} TO ROLE {{ names.executor }};
GRANT SELECT ON TABLE {{ table }} TO ROLE {{ names.reader }};
GRANT REFERENCES ON TABLE {{ table }} TO ROLE {{ bootstrap.monitor_role }};
{% endfor %}
{%- endfor %}
