{% import 'modules/names.j2' as names with context -%}
{% import 'modules/sources.j2' as checked with context -%}
{# OR ALTER keeps the grants, and switches to new code in one statement. EXECUTE AS CALLER holds the
   code to the executor role's rights; by default it would run with the deploy role's. -#}
{% set handlers = [
  'api', 'auth', 'batch', 'children', 'collection', 'delta', 'exact_json', 'ingest', 'keyset', 'load', 'numbered', 'paging',
  'progress', 'runlog', 'warehouse',
] -%}
{% for name, api in checked.apis.items() -%}
CREATE OR ALTER PROCEDURE {{ names.procedure(name) }}(CONTROL_TABLE VARCHAR, SOURCE_NAME VARCHAR)
  RETURNS VARCHAR
  LANGUAGE PYTHON
  RUNTIME_VERSION = '3.13'
  PACKAGES = ('snowflake-snowpark-python', 'requests')
  IMPORTS = (
  {%- for module in handlers %}
    {{ (uploads.python ~ '/' ~ module ~ '.py') | sql_string }}{{ ',' if not loop.last }}
  {%- endfor %}
  )
  HANDLER = 'ingest.run'
  EXTERNAL_ACCESS_INTEGRATIONS = ({{ names.integration(name) }})
  {%- if api.secrets %}
  SECRETS = (
  {%- for secret in api.secrets -%}
    {{ secret | sql_string }} = {{ names.secret(secret) }}{{ ', ' if not loop.last }}
  {%- endfor -%}
  )
  {%- endif %}
  EXECUTE AS CALLER;

GRANT USAGE ON PROCEDURE {{ names.procedure(name) }}(VARCHAR, VARCHAR) TO ROLE {{ names.executor }};
{% endfor %}
