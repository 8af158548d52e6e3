{% import 'modules/names.j2' as names with context -%}
{% import 'modules/sources.j2' as checked with context -%}
{# Altered in place: a replaced secret would lose its grants. No other script prints a secret, so a
   rotation re-applies this one alone. -#}
{% for name in checked.apis.values() | map(attribute='secrets') | sum(start=[]) | unique -%}
CREATE SECRET IF NOT EXISTS {{ names.secret(name) }} TYPE = GENERIC_STRING SECRET_STRING = {{ secrets[name] | sql_string }};
ALTER SECRET {{ names.secret(name) }} SET SECRET_STRING = {{ secrets[name] | sql_string }};
GRANT READ ON SECRET {{ names.secret(name) }} TO ROLE {{ names.executor }};
GRANT USAGE ON SECRET {{ names.secret(name) }} TO ROLE {{ bootstrap.monitor_role }};
{% endfor %}
