"""A plan's examples, in order or by number. The library reads all but tables."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from . import _core
from ._planned import Planned
from ._reader import Reader
from ._source import is_url

_STATE_VERSION = 1


def _completer(planned: Planned) -> Callable[[Any, int, int], Any] | None:
    if planned.decode:
        from . import _decoding

        return _decoding.for_plan(planned)
    if planned.opened.description.file_format != "csv":
        return None
    from ._csv_partitions import for_plan

    return for_plan(planned)


def in_order(planned: Planned) -> Iterator[Any]:
    complete = _completer(planned)
    if planned.is_of_tables():
        from ._table_records import loader_of

        return Reader(planned.plan, planned.reading(), loader_of(planned), None)
    if is_url(planned.opened.description.dir):
        return Reader(planned.plan, planned.reading(), None, complete)
    return _core.Records(planned.plan, planned.reading(), complete)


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
        state = self._dataset, self._split, self._planned.columns
        return _restore, (_STATE_VERSION, *state, *([True] if self._planned.decode else []))

    def __copy__(self) -> Records:
        return self

    def __deepcopy__(self, memo: object) -> Records:
        return self


class _LibraryRecords(_core.Numbered, Records):
    """It inherits __getitem__ from C, so that indexing runs no Python."""


class _TableRecords(Records):
    def __init__(self, planned: Planned) -> None:
        from ._table_records import NumberedRows

        self._rows = NumberedRows(planned)

    def __len__(self) -> int:
        return self._rows.count

    def __getitem__(self, index: int | slice) -> Any:
        return self._rows.part(index) if isinstance(index, slice) else self._rows.one(index)

    def __getitems__(self, indexes: Iterable[int]) -> list[Any]:
        return self._rows.many(indexes)


def by_number(dataset: object, split: str, planned: Planned) -> Records:
    made: Records
    complete = _completer(planned)
    if planned.is_of_tables():
        made = _TableRecords(planned)
    else:
        made = _LibraryRecords(planned.plan, planned.reading(), complete)
    made._dataset, made._split, made._planned = dataset, split, planned
    return made


def _restore(version: int, *state: Any) -> Any:
    """Pickles name this function."""
    if version != _STATE_VERSION:
        raise pickle.UnpicklingError(
            f"these Records have state version {version}; upgrade tfdsname"
        )
    dataset, split, columns, *decode = state
    return dataset.records(split, columns=columns, decode=any(decode))
