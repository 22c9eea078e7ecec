"""The base class of the tables, and column types that mean the same on SQLite and PostgreSQL."""

from datetime import UTC, datetime
from typing import Annotated

from sqlalchemy import DateTime, Dialect, TypeDecorator
from sqlmodel import Field, SQLModel


class TableRow(SQLModel):
    """The base of every table. Rows are never validated, so building their validators would only slow start-up."""

    model_config = SQLModel.model_config | {"defer_build": True}


class UtcDateTime(TypeDecorator[datetime]):
    """A time that is stored as UTC without a zone, and read back with one."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


Moment = Annotated[datetime, Field(sa_type=UtcDateTime)]
"""Declare a column as `at: Moment`, or as `at: MaybeMoment = None`."""
MaybeMoment = Annotated[datetime | None, Field(sa_type=UtcDateTime)]
