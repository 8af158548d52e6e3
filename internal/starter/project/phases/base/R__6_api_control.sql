{% import 'modules/names.j2' as names with context -%}
{% from 'modules/loads.j2' import loads with context -%}
{# An endpoint that sources.yml no longer lists stops loading, and keeps its watermark and its data.
   Both statements commit together. Neither touches what the handlers write. -#}
UPDATE {{ names.api_control }} SET ENABLED = FALSE WHERE ENABLED;
{% if loads %}
MERGE INTO {{ names.api_control }} AS target
USING (
  SELECT * FROM (VALUES
  {%- for load in loads %}
    ({{ [load.source, load.path, load.child_path, load.delta_key, names.table(load)] | map('sql_string') | join(', ') }},
     {{ load.settings | tojson | sql_string }}){{ ',' if not loop.last }}
  {%- endfor %}
  ) AS v (SOURCE_NAME, ENDPOINT, SECONDARY_ENDPOINT, DELTA_KEY, DESTINATION_TABLE_NAME, SETTINGS)
) AS source
ON UPPER(target.SOURCE_NAME) = UPPER(source.SOURCE_NAME) AND target.ENDPOINT = source.ENDPOINT
  AND EQUAL_NULL(target.SECONDARY_ENDPOINT, source.SECONDARY_ENDPOINT)
WHEN MATCHED THEN UPDATE SET
  SOURCE_NAME = source.SOURCE_NAME, DELTA_KEY = source.DELTA_KEY, DESTINATION_TABLE_NAME = source.DESTINATION_TABLE_NAME,
  SETTINGS = source.SETTINGS, ENABLED = TRUE
WHEN NOT MATCHED THEN INSERT (SOURCE_NAME, ENDPOINT, SECONDARY_ENDPOINT, DELTA_KEY, DESTINATION_TABLE_NAME, SETTINGS, ENABLED)
  VALUES (source.SOURCE_NAME, source.ENDPOINT, source.SECONDARY_ENDPOINT, source.DELTA_KEY, source.DESTINATION_TABLE_NAME, source.SETTINGS, TRUE);
{% endif %}
