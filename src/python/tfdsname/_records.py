"""A plan's examples, in order or by number. The library reads all but tables."""

from __future__ import annotations

import itertools
import operator
import os
import pickle
import threading
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from . import _core
from ._errors import bad_argument
from ._opened import Opened
from ._options import Options
from ._tables import FORMATS, GROUPS_BUDGET, Columns, Example, Tables

_STATE_VERSION = 1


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
        if self.columns and file_format not in FORMATS:
            raise bad_argument(f"columns is for {' and '.join(FORMATS)}, not {file_format}")
        return file_format in FORMATS

    def reading(self) -> object:
        return Options().handle(storage=self.opened.source.storage)


class _TablePlan:
    def __init__(self, planned: Planned, budget: int) -> None:
        about = planned.opened.description
        self._planned = planned
        self._tables = Tables(
            about.file_format, planned.opened.source.storage, planned.columns, budget
        )
        self._dir = about.dir if planned.is_relative else ""
        self._places = {split[0]: i for i, split in enumerate(about.splits)}
        rows, self.examples, _ = _core.plan_describe(planned.plan)
        takes = (_core.plan_row(planned.plan, i)[2] for i in range(rows))
        self._starts = [0, *itertools.accumulate(takes)]

    def read(self, number: int, most: int) -> list[Example]:
        """From 1 to `most` of the plan's examples, from that number on."""
        row = bisect_right(self._starts, number) - 1
        path, skip, take, split, shard = _core.plan_row(self._planned.plan, row)
        examples = _core.dataset_shard(self._planned.dataset, self._places[split], shard)[0]
        assert examples is not None  # or there would be no plan
        done = number - self._starts[row]
        path = os.path.join(self._dir, path)
        return self._tables.read(path, examples, skip + done, min(most, take - done))


class _TableIterator(Iterator[Example]):
    """It is no generator, which would look finished after an error or Ctrl-C."""

    def __init__(self, planned: Planned) -> None:
        self._plan = _TablePlan(planned, budget=0)
        self._ready: Iterator[Example] = iter(())
        self._next = 0
        self._lock, self._process = threading.Lock(), os.getpid()

    def __next__(self) -> Example:
        # Unlike a call of next(), this lets no signal handler run once the example is taken.
        for example in self._ready:
            return example
        while self._refill():
            for example in self._ready:
                return example
        raise StopIteration

    def _refill(self) -> bool:
        if self._process != os.getpid():
            self._lock, self._process = threading.Lock(), os.getpid()
        with self._lock:
            if operator.length_hint(self._ready):
                return True
            if self._next == self._plan.examples:
                return False
            examples = self._plan.read(self._next, self._plan.examples)
            self._ready, self._next = iter(examples), self._next + len(examples)
            return True


def in_order(planned: Planned) -> Iterator[Any]:
    if planned.is_of_tables():
        return _TableIterator(planned)
    return _core.Records(planned.plan, planned.reading())


class Records(Sequence[Any]):
    """The examples of a split expression by number, from Dataset.records()."""

    _dataset: Any
    _split: str
    _planned: Planned

    def _slice(self, chosen: slice) -> list[Any]:
        return [self[i] for i in range(len(self))[chosen]]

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


class _TableRecords(Records):
    def __init__(self, planned: Planned) -> None:
        self._plan = _TablePlan(planned, GROUPS_BUDGET)

    def __len__(self) -> int:
        return self._plan.examples

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return self._slice(index)
        number, count = operator.index(index), len(self)
        if not -count <= number < count:
            raise IndexError(f"the index is out of range for {count} examples")
        return self._plan.read(number % count, 1)[0]


def by_number(dataset: object, split: str, planned: Planned) -> Records:
    made: Records
    if planned.is_of_tables():
        made = _TableRecords(planned)
    else:
        made = _LibraryRecords(planned.plan, planned.reading())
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
