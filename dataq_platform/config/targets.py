"""What a suite checks, or a check compares with."""

import os
from typing import Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from dataq_platform.config.model import Model, from_root
from dataq_platform.config.text_files import ReadOptions


class Target(Model):
    """A lake `table`, a `connection` with a `table` or `path`, or a `path` alone."""

    table: str | None = Field(None, min_length=1)
    """A table in the lake or in `connection`, such as `sales.orders`."""
    connection: str | None = None
    """The name of a connection. Without it, `table` is in the lake and `path` is on disk."""
    path: str | None = Field(None, min_length=1)
    """A file, a folder or a pattern: Parquet, CSV or JSON Lines."""
    null_values: tuple[str, ...] = ()
    """Text that means null in a CSV or JSON Lines file."""
    read: ReadOptions | None = None
    """How to read a file, if that cannot be told from its content."""

    @property
    def in_lake(self) -> bool:
        return self.connection is None and self.path is None

    @property
    def needs_place(self) -> bool:
        return True

    @property
    def location(self) -> str:
        """The table or the path, whichever was given."""
        return self.table or self.path or ""

    @field_validator("path")
    @classmethod
    def _from_root(cls, path: str | None, info: ValidationInfo) -> str | None:
        # In a connection's storage, a path is not relative to this file.
        if path is None or "://" in path or info.data.get("connection") or not info.context:
            return path
        return os.path.normpath(from_root(path, info.context["root"]))

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.needs_place and (self.table is None) == (self.path is None):
            raise ValueError('give either "table" or "path"')
        return self


class ColumnTarget(Target):
    column: str
