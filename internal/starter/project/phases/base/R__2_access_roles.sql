{% import 'modules/names.j2' as names with context -%}
CREATE DATABASE IF NOT EXISTS {{ names.bronze }};

{# Grant this role to the people and tools that read bronze data. -#}
CREATE ROLE IF NOT EXISTS {{ names.reader }};
GRANT ROLE {{ names.reader }} TO ROLE SYSADMIN;
GRANT USAGE ON DATABASE {{ names.bronze }} TO ROLE {{ names.reader }};

{# What every task needs. Tables, secrets and integrations are granted where they are created. -#}
GRANT USAGE ON WAREHOUSE {{ names.warehouse }} TO ROLE {{ names.executor }};
GRANT USAGE ON DATABASE {{ names.bronze }} TO ROLE {{ names.executor }};
GRANT USAGE ON DATABASE {{ names.control }} TO ROLE {{ names.executor }};
GRANT USAGE ON SCHEMA {{ names.jobs }} TO ROLE {{ names.executor }};
GRANT SELECT, UPDATE ON TABLE {{ names.api_control }} TO ROLE {{ names.executor }};
GRANT READ ON STAGE {{ names.stage }} TO ROLE {{ names.executor }};

{# A plan lists the stage. The monitor role inherits that, reads the watermarks, and sees objects but not into them. -#}
GRANT USAGE ON SCHEMA {{ names.jobs }} TO ROLE {{ bootstrap.plan_role }};
GRANT READ ON STAGE {{ names.stage }} TO ROLE {{ bootstrap.plan_role }};
GRANT SELECT ON TABLE {{ names.api_control }} TO ROLE {{ bootstrap.monitor_role }};
GRANT USAGE ON DATABASE {{ names.bronze }} TO ROLE {{ bootstrap.monitor_role }};
