"""Loads rows of Parquet and Arrow files for the library's reader, on whichever thread it asks."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ._errors import Code, Error
from ._table_columns import Example, TableFile
from ._table_cursor import Cursor
from ._table_layouts import Sizes, Step
from ._table_rows import UNCONVERTIBLE, to_row, to_rows
from ._tables import Known, Run, Tables, unconvertible

# How much is loaded at once. A mix has a file open for each lane, and a plan has few.
_LOCAL_STEP_BYTES, _STORE_STEP_BYTES, _PLAN_STEP_BYTES = 128 << 10, 512 << 10, 1 << 20
_PLAN_REQUEST_BYTES, _MOST_STEP_ROWS = 8 << 20, 4096
_ONE_ROW = Step(rows=1, bytes=0)
# For a source whose first file can't be read here.
_USUAL_SIZES = Sizes(stream=2 << 20, example=1024)
# The Python and C++ objects around one column of some rows.
_COLUMN_COST = 640


class Rows:
    """Consecutive rows of a file. Each call makes new examples."""

    __slots__ = ("_as_arrays", "_batch", "_columns", "_complete", "_path")

    def __init__(self, batch: Any, known: Known, as_arrays: bool) -> None:
        self._as_arrays = as_arrays
        self._batch, self._path, self._complete = batch, known.path, known.complete
        self._columns: list[tuple[str, Any]] = []

    def example(self, index: int) -> Example:
        if not self._columns:
            self._columns = list(zip(self._batch.schema.names, self._batch.columns, strict=True))
        try:
            row = to_row(self._columns, index, self._as_arrays)
        except UNCONVERTIBLE as cause:
            raise unconvertible(self._path, cause) from None
        return self._complete(row) if self._complete else row

    def examples(self) -> list[Example]:
        try:
            rows = to_rows(self._batch, self._as_arrays)
        except UNCONVERTIBLE as cause:
            raise unconvertible(self._path, cause) from None
        return list(map(self._complete, rows)) if self._complete else rows


class _File:
    def __init__(self, tables: Tables, known: Known, step: Step, can_seek: bool) -> None:
        self._known, self._steps = known, Cursor(tables, known, step)
        self._as_arrays = tables.as_arrays
        self._singles = Cursor(tables, known, _ONE_ROW) if can_seek else self._steps

    def load(self, first: int, most: int) -> tuple[Rows, int, int]:
        """From 1 to `most` rows, with their number and their memory."""
        batch, size = (self._singles if most == 1 else self._steps).read(first, most)
        rows = Rows(batch, self._known, self._as_arrays)
        return rows, batch.num_rows, size + _COLUMN_COST * batch.num_columns


class _UnreadRows(NamedTuple):
    """Stands for a file and for its rows, where cutting one out is faster than a call from C."""

    tables: Tables
    file: TableFile
    defers: bool
    first: int = 0

    def load(self, first: int, most: int) -> tuple[_UnreadRows, int, int]:
        return _UnreadRows(self.tables, self.file, self.defers, first), most, _COLUMN_COST

    def example(self, index: int) -> Example | tuple[Tables, Run]:
        if self.defers:
            return self.tables, (self.file, self.first + index, 1)
        return self.tables.read_one(self.file, self.first + index)


class Source:
    """The files of one plan."""

    def __init__(
        self,
        tables: Tables,
        file_of: Callable[[int], TableFile],
        is_in_mix: bool = False,
        is_scattered: bool = False,
        defers: bool = False,
    ) -> None:
        """`is_scattered` is for a shuffle without lanes.

        With `defers`, a row that is to be cut out alone is given as its Tables and its Run, so that
        the caller can take many at once.
        """
        self._tables, self._file_of = tables, file_of
        self._is_in_mix, self._is_scattered, self._defers = is_in_mix, is_scattered, defers
        self._sample: tuple[Sizes, float] | None = None

    def require_columns(self, row: int = 0) -> None:
        """Any other error waits for the position that meets it."""
        try:
            known = self._tables.learn(self._file_of(row))
        except Error:
            return
        self._tables.require_columns(known)

    def _sizes(self, known: Known, size: int, step_bytes: int) -> Sizes:
        """It measures one file, and takes a row of another to grow with its stored size."""
        rows, stored = known.layout.rows, (size + 1) / known.starts[-1]
        if not self._sample:
            sizes, group = _USUAL_SIZES, rows.index(max(rows))
            with suppress(Error), self._tables.blamed(known, group):
                file, layout = self._tables.open(known)
                with file:
                    sizes = layout.measure(file, group, step_bytes)
            self._sample = sizes, stored
        sizes, sampled = self._sample
        return sizes._replace(example=int(sizes.example * max(stored / sampled, 1)))

    def open(self, row: int) -> tuple[_File | _UnreadRows, bool, int, int]:
        """With whether it can seek, and the memory of the open file and of a row."""
        known = self._tables.know(planned := self._file_of(row))
        if self._is_scattered and known.cutter:
            return _UnreadRows(self._tables, planned, self._defers), False, 0, 0
        layout, is_local = known.layout, known.shard.is_local
        step_bytes = _LOCAL_STEP_BYTES if is_local else _STORE_STEP_BYTES
        step_bytes = step_bytes if self._is_in_mix else _PLAN_STEP_BYTES
        size = known.shard.size
        sizes = self._sizes(known, size, step_bytes)
        rows = min(step_bytes // sizes.example + 1, _MOST_STEP_ROWS)
        step = Step(rows, step_bytes if self._is_in_mix or is_local else _PLAN_REQUEST_BYTES)
        rows = min(rows, max(layout.rows))
        # In a store, a row by itself takes a request for each of its buffers.
        can_seek = layout.can_seek and not (known.compression or self._is_scattered)
        # A window may begin and end within a step, and then keeps all of both alive.
        held = layout.cost + sizes.stream + 2 * rows * sizes.example
        overhead = _COLUMN_COST * len(self._tables.columns.chosen or layout.names) // rows
        file = _File(self._tables, known, step, can_seek)
        return file, can_seek, held + (size if known.compression else 0), sizes.example + overhead


class Loader:
    """What ext/loader.c calls."""

    def __init__(self, sources: Mapping[int, Source]) -> None:
        self._sources = sources

    def open(self, source: int, row: int) -> tuple[_File | _UnreadRows, bool, int, int]:
        return self._sources[source].open(row)

    def explain(self, cause: BaseException, is_callers: bool) -> tuple[int, bytes, str | None]:
        """On the caller's own thread a signal handler may have raised, so that is raised again."""
        if isinstance(cause, Error):
            return cause.code, os.fsencode(cause.message), cause.hint
        if is_callers:
            raise cause
        return Code.IO, os.fsencode(f"can't load the rows: {cause!r}"), None
