"""A plan's rows of Parquet and Arrow files, in order or by number."""

from __future__ import annotations

import operator
import os
import threading
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from ._plan_files import PlanFiles
from ._records import Planned, Records
from ._table_columns import Example, TableColumns
from ._tables import GROUPS_BUDGET, Run, Tables

# Examples are taken this many at a time, which bounds the wait for Ctrl-C.
_AT_ONCE = 256
_ROWS_KEPT = 1 << 14


class _TablePlan:
    def __init__(self, planned: Planned, budget: int) -> None:
        opened, columns = planned.opened, TableColumns(planned.dataset, planned.columns)
        self._tables = Tables(
            opened.description.file_format, opened.source.storage, columns, budget
        )
        self._files = PlanFiles(planned)
        self.examples = self._files.examples

    def read(self, number: int, most: int) -> list[Example]:
        """From 1 to `most` of the plan's examples, from that number on."""
        row = self._files.row_of(number)
        file, skip, take = self._files.row(row)
        done = number - self._files.starts[row]
        return self._tables.read(file, skip + done, min(most, take - done))


class TableIterator(Iterator[Example]):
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


class TableRecords(Records):
    def __init__(self, planned: Planned, as_arrays: bool = False) -> None:
        opened, columns = planned.opened, TableColumns(planned.dataset, planned.columns)
        file_format, storage = opened.description.file_format, opened.source.storage
        self._tables = Tables(file_format, storage, columns, GROUPS_BUDGET, as_arrays)
        self._files = PlanFiles(planned)
        self._row = lru_cache(_ROWS_KEPT)(self._files.row)

    def __len__(self) -> int:
        return self._files.examples

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return self._slice(index)
        return self._tables.take([self._run(index, 1)])[0]

    def __getitems__(self, indexes: Iterable[int]) -> list[Any]:
        runs = [self._run(index, 1) for index in indexes]
        parts = (runs[at : at + _AT_ONCE] for at in range(0, len(runs), _AT_ONCE))
        return [example for part in parts for example in self._tables.take(part)]

    def _slice(self, chosen: slice) -> list[Any]:
        numbers, examples = range(len(self))[chosen], list[Any]()
        if numbers.step != 1:
            return self.__getitems__(numbers)
        while left := len(numbers) - len(examples):
            examples += self._tables.take([self._run(numbers[-left], min(left, _AT_ONCE))])
        return examples

    def _run(self, index: int, most: int) -> Run:
        """From 1 to `most` examples of one file."""
        number, files = operator.index(index), self._files
        if not -files.examples <= number < files.examples:
            raise IndexError(f"the index is out of range for {files.examples} examples")
        number %= files.examples
        row = files.row_of(number)
        file, skip, take = self._row(row)
        done = number - files.starts[row]
        return file, skip + done, min(most, take - done)
