"""A plan's rows of Parquet and Arrow files, in order or by number."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ._plan_files import PlanFiles
from ._planned import Planned
from ._table_columns import Example, TableColumns
from ._table_loader import Loader, Source
from ._tables import GROUPS_BUDGET, Run, Tables

# Examples are taken this many at a time, which bounds the wait for Ctrl-C.
_AT_ONCE = 256
_ROWS_KEPT = 1 << 14


def _tables_of(planned: Planned, budget: int, as_arrays: bool = False) -> Tables:
    opened, columns = planned.opened, TableColumns(planned.dataset, planned.columns)
    return Tables(opened.description.file_format, opened.source.storage, columns, budget, as_arrays)


def loader_of(planned: Planned) -> Loader:
    files = PlanFiles(planned)
    return Loader({0: Source(_tables_of(planned, 0), lambda row: files.row(row)[0])})


class NumberedRows:
    def __init__(self, planned: Planned, as_arrays: bool = False) -> None:
        self._tables = _tables_of(planned, GROUPS_BUDGET, as_arrays)
        self._files = PlanFiles(planned)
        self._row = lru_cache(_ROWS_KEPT)(self._files.row)
        self.count = self._files.examples

    def one(self, index: int) -> Example:
        return self._tables.take([self._run(index, 1)])[0]

    def many(self, indexes: Iterable[int]) -> list[Any]:
        runs = [self._run(index, 1) for index in indexes]
        parts = (runs[at : at + _AT_ONCE] for at in range(0, len(runs), _AT_ONCE))
        return [example for part in parts for example in self._tables.take(part)]

    def part(self, chosen: slice) -> list[Any]:
        numbers, examples = range(self.count)[chosen], list[Any]()
        if numbers.step != 1:
            return self.many(numbers)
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
