"""Runs a source's handlers on a laptop, against an environment that is deployed. From this folder:

    python -m local crm

The login comes from the SNOWFLAKE_* variables or --connection, and each secret from the environment variable
that snowship.yml names for it.
"""

import argparse
import logging
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

try:
    import snowflake.connector
    import yaml
    from ingest import IngestionFailed, Run
    from runlog import LoadError, logger
except ModuleNotFoundError as missing:
    sys.exit(f"{missing}. Install it: {sys.executable} -m pip install requests pyyaml snowflake-connector-python")

LOGIN_SETTINGS = ("account", "user", "password", "authenticator", "token", "private_key_file", "private_key_file_pwd")
ADDRESS_SETTINGS = ("host", "port", "protocol")


@dataclass
class Statement:
    connection: Any
    query: str
    params: Sequence[str] | None

    def collect(self) -> Sequence[Sequence[Any]]:
        with self.connection.cursor() as cursor:
            return list(cursor.execute(self.query, self.params))


@dataclass
class ConnectorSession:
    connection: Any

    def sql(self, query: str, params: Sequence[str] | None = None) -> Statement:
        return Statement(self.connection, query, params)


def secrets_of(environment: str) -> Callable[[str], str]:
    project = yaml.load((Path(__file__).resolve().parent.parent / "snowship.yml").read_bytes(), yaml.BaseLoader)
    environments = {name.upper(): settings or {} for name, settings in project["environments"].items()}
    if environment not in environments:
        sys.exit(
            f"snowship.yml has no environment {environment.lower()}; choose from {', '.join(project['environments'])}"
        )
    variables = (project.get("secrets") or {}) | (environments[environment].get("secrets") or {})

    def secret(name: str) -> str:
        if not (value := os.environ.get(variables[name])):
            raise LoadError(f"set the environment variable {variables[name]}")
        return value

    return secret


def main() -> None:
    parser = argparse.ArgumentParser("python -m local", description="Loads a source from this machine.")
    parser.add_argument("source", help="its name in sources.yml")
    parser.add_argument("--env", default="dev", type=str.upper, help="default: dev")
    parser.add_argument("--connection", help="a name in connections.toml, in place of the SNOWFLAKE_* variables")
    parser.add_argument("--role", help="default: the environment's task executor role")
    arguments = parser.parse_args()
    secret = secrets_of(arguments.env)

    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(levelname)-7s %(endpoint)s  %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)

    os.environ.setdefault("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")  # or the login probes cloud addresses
    variables = {name: os.environ.get(f"SNOWFLAKE_{name.upper()}") for name in LOGIN_SETTINGS + ADDRESS_SETTINGS}
    login: dict[str, Any] = {name: value for name, value in variables.items() if value}
    try:
        with snowflake.connector.connect(
            **({"connection_name": arguments.connection} if arguments.connection else login),
            role=arguments.role or f"{arguments.env}_TASK_EXECUTOR_ROLE",
            warehouse=f"{arguments.env}_INGEST_WH",
            paramstyle="qmark",
        ) as connection:
            session = ConnectorSession(connection)
            session.sql("USE SECONDARY ROLES NONE").collect()  # as in the task
            print(
                Run(session, f"{arguments.env}_T0_CONTROL.JOB_CONTROL.API_CONTROL", arguments.source, secret).load_all()
            )
    except IngestionFailed as failure:
        sys.exit(str(failure))
    except snowflake.connector.Error as error:
        sys.exit(f"{error}\nLog in with the SNOWFLAKE_* variables or --connection, as a user who has the role.")


if __name__ == "__main__":
    main()
