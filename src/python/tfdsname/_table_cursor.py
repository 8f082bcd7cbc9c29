"""Reading forward through one Parquet or Arrow file, without holding a whole group."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ._errors import Error
from ._ranges import File
from ._table_layouts import Layout, Step
from ._tables import Known, Tables


class Part(NamedTuple):
    """Consecutive examples of a file, or why they can't be read."""

    start: int
    columns: list[tuple[str, Any]]
    failure: BaseException | None = None


class Cursor:
    """It has a descriptor only within read(), so any number of them fit the limit on open files."""

    def __init__(self, tables: Tables, known: Known, step: Step) -> None:
        self._tables, self.known, self._step = tables, known, step
        self._opened: tuple[File, Layout] | None = None
        self._stream: Iterator[tuple[int, Any]] | None = None
        self._batch: Any = None
        # The examples that the batch has.
        self._start = self._stop = 0

    def read(self, start: int, stop: int) -> Iterator[Part]:
        """Parts that cover those examples. A failure spoils only the rest of its group."""
        known, is_awake = self.known, False
        try:
            while start < stop:
                group = known.group_of(start)
                end = min(stop, known.starts[group + 1])
                try:
                    with self._tables.blamed(known, group):
                        if not is_awake:
                            self._wake()
                            is_awake = True
                        self._advance(group, start)
                except Error as failure:
                    self._stream, self._start, self._stop = None, 0, 0
                    yield Part(start, [], failure.with_traceback(None))
                    start = end
                    continue
                end = min(end, self._stop)
                rows = self._batch.slice(start - self._start, end - start)
                yield Part(start, list(zip(rows.schema.names, rows.columns, strict=True)))
                start = end
        finally:
            if self._opened:
                self._opened[0].rest()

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
