"""A plan's examples, in order or by number. The library reads all but tables."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from . import _core
from ._errors import bad_argument
from ._opened import Opened
from ._options import Columns, Options

_STATE_VERSION = 1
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

    def is_of_tables(self) -> bool:
        file_format = self.opened.description.file_format
        if self.columns and file_format not in TABLE_FORMATS:
            raise bad_argument(f"columns is for {' and '.join(TABLE_FORMATS)}, not {file_format}")
        return file_format in TABLE_FORMATS

    def reading(self) -> object:
        return Options().handle(storage=self.opened.source.storage)

    def completer(self) -> Callable[[Any, int, int], Any] | None:
        if self.opened.description.file_format != "csv":
            return None
        from ._csv_partitions import for_plan

        return for_plan(self)


def in_order(planned: Planned) -> Iterator[Any]:
    if planned.is_of_tables():
        from ._table_records import TableIterator

        return TableIterator(planned)
    return _core.Records(planned.plan, planned.reading(), planned.completer())


class Records(Sequence[Any]):
    """The examples of a split expression by number, from Dataset.records()."""

    _dataset: Any
    _split: str
    _planned: Planned

    def __getitems__(self, indexes: Iterable[int]) -> list[Any]:
        """Those examples. PyTorch's loader calls it for each batch."""
        return list(map(self.__getitem__, indexes))

    def _slice(self, chosen: slice) -> list[Any]:
        return self.__getitems__(range(len(self))[chosen])

    def __iter__(self) -> Iterator[Any]:
        return in_order(self._planned)

    def __repr__(self) -> str:
        """Grain holds a checkpoint to it, so it is the same in every process."""
        return f"<{len(self)} records for {self._split!r} of {self._dataset!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (_STATE_VERSION, self._dataset, self._split, self._planned.columns)

    def __copy__(self) -> Records:
        return self

    def __deepcopy__(self, memo: object) -> Records:
        return self


class _LibraryRecords(_core.Numbered, Records):
    """It inherits __getitem__ from C, so that indexing runs no Python."""


def by_number(dataset: object, split: str, planned: Planned) -> Records:
    made: Records
    if planned.is_of_tables():
        from ._table_records import TableRecords

        made = TableRecords(planned)
    else:
        made = _LibraryRecords(planned.plan, planned.reading(), planned.completer())
    made._dataset, made._split, made._planned = dataset, split, planned
    return made


def _restore(version: int, *state: Any) -> Any:
    """Pickles name this function."""
    if version != _STATE_VERSION:
        raise pickle.UnpicklingError(
            f"these Records have state version {version}; upgrade tfdsname"
        )
    dataset, split, columns = state
    return dataset.records(split, columns=columns)
