"""Reading forward through one Parquet or Arrow file, without holding a whole group."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ._ranges import File
from ._table_layouts import Layout, Step
from ._tables import Known, Tables


class Cursor:
    """It has a descriptor only within read(), so any number of them fit the limit on open files."""

    def __init__(self, tables: Tables, known: Known, step: Step) -> None:
        self._tables, self.known, self._step = tables, known, step
        self._opened: tuple[File, Layout] | None = None
        self._stream: Iterator[tuple[int, Any]] | None = None
        self._batch: Any = None
        # The examples that the batch has.
        self._start = self._stop = 0

    def read(self, start: int, most: int) -> tuple[Any, int]:
        """A batch of 1 to `most` examples from `start` on, and about how many bytes they take."""
        group = self.known.group_of(start)
        try:
            with self._tables.blamed(self.known, group):
                self._wake()
                self._advance(group, start)
        except BaseException:
            self._stream, self._start, self._stop = None, 0, 0
            raise
        finally:
            if self._opened:
                self._opened[0].rest()
        whole, rows = self._batch, self._batch.slice(start - self._start, most)
        return rows, whole.get_total_buffer_size() * rows.num_rows // whole.num_rows

    def _wake(self) -> None:
        opened, self._opened = self._opened, None
        if opened and opened[0].wake():
            self._opened = opened
            return
        if opened:
            opened[0].close()
        self._stream, self._start, self._stop = None, 0, 0
        self._opened = self._tables.open(self.known)

    def _advance(self, group: int, example: int) -> None:
        """Makes the batch the one that has the example."""
        if self._start <= example < self._stop:
            return
        assert self._opened
        (file, layout), (first, end) = self._opened, self.known.starts[group : group + 2]
        is_on_the_way = first < self._stop <= example and (
            example == self._stop or not layout.can_seek
        )
        if not (self._stream and is_on_the_way):
            self._stream = layout.stream(file, group, example - first, self._step)
        while not self._start <= example < self._stop:
            at, self._batch = next(self._stream)
            self._start, self._stop = first + at, first + at + self._batch.num_rows
        if self._stop == end:
            # Running it out lets it object to rows beyond the count, and frees its pages.
            next(self._stream, None)
            self._stream = None
