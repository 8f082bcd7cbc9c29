"""A plan's rows of Parquet and Arrow files, in order or by number."""

from __future__ import annotations

import operator
import os
import threading
from collections.abc import Iterator
from typing import Any

from ._plan_files import PlanFiles
from ._records import Planned, Records
from ._table_columns import Example, TableColumns
from ._tables import GROUPS_BUDGET, Tables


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
