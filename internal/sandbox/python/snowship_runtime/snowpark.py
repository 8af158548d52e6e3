"""The part of Snowpark that the sandbox has. Any other part stops the call."""

import sys
from collections.abc import Iterable, Sequence
from types import ModuleType
from typing import Any, NoReturn

from . import secrets
from .channel import channel
from .values import from_cell, to_bind


def _lack(owner: str, name: str) -> NoReturn:
    if name.startswith("_"):  # Python's own machinery asks for such names
        raise AttributeError(name)
    channel.decline(f"{owner}.{name}; of Snowpark it has session.sql(...).collect() and the secrets")


class SnowparkClientException(Exception):
    __module__ = "snowflake.snowpark.exceptions"


class SnowparkSQLException(SnowparkClientException):
    __module__ = "snowflake.snowpark.exceptions"

    def __init__(
        self,
        message: str,
        *,
        error_code: str | None = None,
        sfqid: str | None = None,
        query: str | None = None,
        sql_error_code: int | None = None,
        raw_message: str | None = None,
    ) -> None:
        super().__init__((f"({error_code}): " if error_code else "") + (f"{sfqid}: " if sfqid else "") + message)
        self.message, self.error_code, self.sfqid, self.query = message, error_code, sfqid, query
        self.sql_error_code, self.raw_message = sql_error_code, raw_message


class Row(tuple[Any, ...]):
    _fields: Sequence[str]

    def __new__(cls, *values: Any, **named: Any) -> "Row":
        if values and named:
            raise ValueError("a Row takes values or named values, not both")
        return cls._of(list(named), values or named.values())

    @classmethod
    def _of(cls, fields: Sequence[str], values: Iterable[Any]) -> "Row":
        row = tuple.__new__(cls, values)
        row._fields = fields
        return row

    def __reduce__(self) -> tuple[Any, ...]:
        return Row._of, (self._fields, tuple(self))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return Row(*super().__getitem__(key))
        if not isinstance(key, str):
            return super().__getitem__(key)
        if key not in self._fields:
            raise KeyError(key)
        return super().__getitem__(self._fields.index(key))

    def __getattr__(self, name: str) -> Any:
        if name not in self._fields:
            raise AttributeError(f"Row object has no attribute {name}")
        return self[name]

    def __contains__(self, item: object) -> bool:
        return item in self._fields if self._fields else super().__contains__(item)

    def __repr__(self) -> str:
        labels = [f"{name}=" for name in self._fields] or [""] * len(self)
        return f"Row({', '.join(f'{label}{value!r}' for label, value in zip(labels, self, strict=True))})"

    def as_dict(self, recursive: bool = False) -> dict[str, Any]:
        if not self._fields or len(set(self._fields)) < len(self):
            raise TypeError("a Row needs a distinct name for each value to become a dict")
        return dict(zip(self._fields, self, strict=True))

    asDict = as_dict


class DataFrame:
    def __init__(self, query: str, params: Sequence[Any]) -> None:
        self._query, self._params = query, params

    def collect(
        self,
        *,
        statement_params: dict[str, str] | None = None,
        block: bool = True,
        log_on_exception: bool = False,
        case_sensitive: bool = True,
    ) -> list[Row]:
        if not block or not case_sensitive:
            channel.decline("collect() with block=False or case_sensitive=False")
        self._query.encode()  # a lone surrogate must fail, not turn into another character
        parameters = {name.upper(): str(value) for name, value in (statement_params or {}).items()}
        values = [(kind, None if text is None else text.encode()) for kind, text in map(to_bind, self._params)]
        binds = [{"type": kind, "size": None if text is None else len(text)} for kind, text in values]
        texts = b"".join(text or b"" for _, text in values)
        answer = channel.ask("query", {"sql": self._query, "binds": binds, "parameters": parameters}, texts)
        if failure := answer.get("failure"):
            raise SnowparkSQLException(
                f"{failure['Code']:06} ({failure['SQLState']}): {failure['Message']}",
                error_code="1304",
                sfqid=failure["QueryID"],
                query=self._query,
                sql_error_code=failure["Code"],
                raw_message=failure["Message"],
            )
        columns = answer["columns"]
        names = [column["name"] for column in columns]
        return [Row._of(names, map(from_cell, columns, cells)) for cells in answer["rows"] or ()]

    def __getattr__(self, name: str) -> NoReturn:
        _lack("DataFrame", name)

    def __getitem__(self, column: object) -> NoReturn:
        _lack("DataFrame", "col")


class _SessionClass(type):
    def __getattr__(cls, name: str) -> NoReturn:
        _lack("Session", name)


class Session(metaclass=_SessionClass):
    def sql(self, query: str, params: Sequence[Any] | None = None) -> DataFrame:
        return DataFrame(query, list(params or ()))

    def __getattr__(self, name: str) -> NoReturn:
        _lack("Session", name)


class _Module(ModuleType):
    def __getattr__(self, name: str) -> NoReturn:
        _lack(self.__name__, name)


class _OtherModules:
    def find_spec(self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None) -> None:
        if fullname.startswith("snowflake."):
            _lack(*fullname.rsplit(".", 1))


def install(session: Session) -> None:
    """Put these modules in the place of Snowflake's, installed or not."""
    modules: dict[str, dict[str, Any]] = {
        "_snowflake": secrets.GETTERS,
        "snowflake": {},
        "snowflake.snowpark": {"Session": Session, "Row": Row, "DataFrame": DataFrame},
        "snowflake.snowpark.context": {"get_active_session": lambda: session},
        "snowflake.snowpark.dataframe": {"DataFrame": DataFrame},
        "snowflake.snowpark.exceptions": {
            "SnowparkClientException": SnowparkClientException,
            "SnowparkSQLException": SnowparkSQLException,
        },
        "snowflake.snowpark.row": {"Row": Row},
        "snowflake.snowpark.secrets": {**secrets.GETTERS, "UsernamePassword": secrets.UsernamePassword},
        "snowflake.snowpark.session": {"Session": Session},
    }
    for name in [name for name in sys.modules if name.startswith("snowflake.")]:
        del sys.modules[name]
    for name, contents in modules.items():
        module = sys.modules[name] = _Module(name)
        vars(module).update(contents, __path__=[])
        if "." in name:
            parent, child = name.rsplit(".", 1)
            setattr(sys.modules[parent], child, module)
    sys.meta_path.insert(0, _OtherModules())
