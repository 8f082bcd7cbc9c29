"""A plan with all that it takes to read its examples."""

from __future__ import annotations

from typing import NamedTuple

from ._errors import bad_argument
from ._opened import Opened
from ._options import Columns, Options

# Their modules are imported only for them, to keep the import of the package short.
TABLE_FORMATS = ("parquet", "arrow")


class Planned(NamedTuple):
    """A plan whose files are found from any working directory."""

    opened: Opened
    dataset: object
    """The handle that has its counts."""
    plan: object
    is_relative: bool
    columns: Columns
    decode: bool = False

    def is_of_tables(self) -> bool:
        file_format = self.opened.description.file_format
        if self.columns and file_format not in TABLE_FORMATS:
            raise bad_argument(f"columns is for {' and '.join(TABLE_FORMATS)}, not {file_format}")
        return file_format in TABLE_FORMATS

    def reading(self) -> object:
        return Options().handle(storage=self.opened.source.storage)
