"""How pyarrow reads one group of a Parquet or Arrow file: whole, or a step at a time.

A group is a row group or a record batch. Damage raises what pyarrow does, or ValueError.
"""

from __future__ import annotations

import importlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from . import _core
from ._errors import Code, Error
from ._options import Columns
from ._ranges import File, Lent, Range, Recorder, Spliced

# The usual writers end a page at this size, but look at the size only once in so many values.
_PAGE_BYTES, _PAGE_VALUES = 1 << 20, 1024
# A column holds a page as stored, the same page inflated, and often a dictionary.
_PAGES_HELD = 2.5
# A stream from a store fetches column chunks of up to this size whole, and with their neighbours.
_SMALL_CHUNK = 4 << 20
# What the library holds for each batch, and for each of its arrays.
_BATCH_COST, _ARRAY_COST = 256, 64
_SAMPLE_BYTES, _SAMPLE_ROWS = 4 << 20, 1024

Chooser = Callable[[list[str]], Columns]
"""Given a file's columns, it says which to read."""


class Step(NamedTuple):
    """How much of a group to hold at once."""

    rows: int
    bytes: int
    """What is worth one request to the file."""


class Sizes(NamedTuple):
    stream: int
    """The memory of a stream, besides the step that it has given."""
    example: int


class Layout(Protocol):
    """What a file's footer or headers say. It reads only the columns that it was made for."""

    names: list[str]
    rows: list[int]
    """Of each group."""
    cost: int

    @property
    def can_seek(self) -> bool:
        """Whether a stream can start at any row, without reading those before it."""

    def read(self, file: File, group: int) -> Any: ...

    def stream(self, file: File, group: int, row: int, step: Step) -> Iterator[tuple[int, Any]]:
        """Batches up to the group's end, each with its first row. They start by `row`."""

    def measure(self, file: File, group: int, step_bytes: int) -> Sizes:
        """An estimate from a sample of the group, since neither format records decoded sizes."""


def _chosen(rows: Any, columns: Columns) -> Any:
    return rows.select(columns) if columns else rows


def _per_row(size: int, rows: int) -> int:
    return size // max(rows, 1) + 1


class _Parquet:
    MODULE = "pyarrow.parquet"
    can_seek = False

    def __init__(self, library: Any, file: File, choose: Chooser) -> None:
        self._library = library
        opened = library.ParquetFile(file)
        self._footer = footer = opened.metadata
        self.names: list[str] = opened.schema_arrow.names
        self._columns = choose(self.names)
        self.rows: list[int] = [footer.row_group(i).num_rows for i in range(footer.num_row_groups)]
        self.cost: int = 10 * footer.serialized_size  # parsed, it is several times as large

    def _open(self, file: File | Recorder, buffer_size: int = 0) -> Any:
        return self._library.ParquetFile(
            file,
            metadata=self._footer,
            buffer_size=buffer_size,
            pre_buffer=False,
            page_checksum_verification=True,
        )

    def _prefetch(self, file: File, group: int, largest: int) -> None:
        """Spares a store a request for each column chunk of up to that size.

        A dry run shows where they lie, as pyarrow aborts if asked about a damaged one. Its own
        pre_buffer would wait on other threads, which Ctrl-C does not reach.
        """
        if not file.is_in_store:
            return
        recorder = Recorder(file.size)
        with suppress(Exception):
            next(self._open(recorder).iter_batches(1, [group], self._columns, use_threads=False))
        file.prefetch(one for one in recorder.ranges if one[1] <= largest)

    def read(self, file: File, group: int) -> Any:
        self._prefetch(file, group, file.size)
        table = self._open(file).read_row_group(group, self._columns, use_threads=False)
        return _chosen(table, self._columns)

    def stream(self, file: File, group: int, row: int, step: Step) -> Iterator[tuple[int, Any]]:
        self._prefetch(file, group, _SMALL_CHUNK)
        opened, at = self._open(file, step.bytes), 0
        for batch in opened.iter_batches(step.rows, [group], self._columns, use_threads=False):
            # A short batch in mid-group would mean that rows are missing somewhere in it.
            if batch.num_rows != min(step.rows, self.rows[group] - at):
                raise ValueError(f"there are {at + batch.num_rows} rows")
            yield at, _chosen(batch, self._columns)
            at += batch.num_rows
        if at != self.rows[group]:
            raise ValueError(f"there are {at} rows")

    def measure(self, file: File, group: int, step_bytes: int) -> Sizes:
        # The footer has each column's size too, but pyarrow aborts if asked for a damaged one.
        encoded, rows = max(self._footer.row_group(group).total_byte_size, 0), self.rows[group]
        count = min(_SAMPLE_ROWS, _SAMPLE_BYTES // _per_row(encoded, rows) + 16)
        _, sample = next(self.stream(file, group, 0, Step(count, step_bytes)))
        widths = [_per_row(column.nbytes, sample.num_rows) for column in sample.columns]
        pages = sum(min(rows * one, max(_PAGE_BYTES, _PAGE_VALUES * one)) for one in widths)
        fetched = step_bytes + (_SMALL_CHUNK if file.is_in_store else 0)
        buffers = sum(min(rows * one, fetched) for one in widths)
        stream = _PAGES_HELD * min(pages, encoded) + min(buffers, encoded)
        return Sizes(int(stream), max(sum(widths), 0 if self._columns else encoded // rows))


class Arrow:
    MODULE = "pyarrow.ipc"

    def __init__(self, library: Any, file: File, choose: Chooser) -> None:
        self._library, self.handle = library, _core.arrow_new(file.content)
        batches = _core.arrow_batches(self.handle)
        self.rows, self._sizes = [rows for rows, _ in batches], [size for _, size in batches]
        self._starts = [0, *itertools.accumulate(self.rows)]
        self._is_stream = file.read_at(0, 6) != b"ARROW1"
        schema = (library.open_stream(file) if self._is_stream else self._open_file(file)).schema
        self.names: list[str] = schema.names
        self._columns = choose(self.names)
        self._fields = tuple(
            map(self.names.index, self._columns) if self._columns else range(len(self.names))
        )
        pyarrow = importlib.import_module("pyarrow")
        self._schema = pyarrow.schema([schema.field(i) for i in self._fields])
        self.types = (self._fields, schema.remove_metadata().serialize().to_pybytes())
        """Rows of files with equal types can be cut together."""
        arrays = sum(_count_arrays(field.type) for field in schema)
        self.cost = len(batches) * (_BATCH_COST + _ARRAY_COST * arrays) + 2 * len(self.types[1])
        self.can_seek = self._can_cut()

    def _open_file(self, file: File, needed: Iterable[Range] = (), options: Any = None) -> Any:
        if file.is_in_store:
            # pyarrow reads the footer on another thread, where Ctrl-C would not end a wait.
            before = min(sum(self._sizes), file.size)
            file.prefetch([*needed, (before, file.size - before)])
        return self._library.open_file(Lent(file), options=options)

    def _can_cut(self) -> bool:
        try:
            _core.arrow_cut(self.handle, self._fields, ())
        except Error as error:
            if error.code != Code.CONFLICT:
                raise
            return False
        return bool(self._fields)

    def cut(self, runs: tuple[tuple[object, object, int, int], ...]) -> Any:
        """One batch of the runs. Each has a layout's handle, its content, a row and a count."""
        message = _core.arrow_cut(self.handle, self._fields, runs)
        batch = self._library.read_record_batch(message, self._schema)
        batch.validate(full=True)
        return batch

    def read(self, file: File, group: int) -> Any:
        fields = self._columns and sorted(self._fields)
        options = self._library.IpcReadOptions(included_fields=fields, use_threads=False)
        # This checks the bounds of the buffers too, which pyarrow does not when it chooses columns.
        messages = _core.arrow_messages(self.handle, group)
        if self._is_stream:
            stream = self._library.open_stream(Spliced(file, messages), options=options)
            if (batch := next(stream, None)) is None:
                raise ValueError("the stream ends early")
        else:
            needed = messages[:-1] if fields else messages
            batch = self._open_file(file, needed, options).get_batch(group)
        # pyarrow trusts a batch's offsets, and would follow damaged ones out of its memory.
        batch.validate(full=True)
        if batch.num_rows != self.rows[group]:
            raise ValueError(f"there are {batch.num_rows} rows")
        return _chosen(batch, self._columns)

    def stream(self, file: File, group: int, row: int, step: Step) -> Iterator[tuple[int, Any]]:
        # A small batch takes fewer requests if it is read whole.
        if not self.can_seek or (self._sizes[group] <= step.bytes and not self._columns):
            yield 0, self.read(file, group)
            return
        first, rows = self._starts[group], self.rows[group]
        for at in range(row, rows, step.rows):
            run = (self.handle, file.content, first + at, min(step.rows, rows - at))
            yield at, self.cut((run,))

    def measure(self, file: File, group: int, step_bytes: int) -> Sizes:
        stored, rows = self._sizes[group], self.rows[group]
        if self.can_seek and not self._columns:
            return Sizes(0, _per_row(stored, rows))
        count = _SAMPLE_BYTES // _per_row(stored, rows) + 16
        _, sample = next(self.stream(file, group, 0, Step(min(count, _SAMPLE_ROWS), step_bytes)))
        size = sample.get_total_buffer_size()
        if self.can_seek:
            return Sizes(0, _per_row(size, sample.num_rows))
        if self._is_stream:
            size = max(size, stored)  # the chosen columns may keep their whole message alive
        return Sizes(size, _per_row(size, rows))


def _count_arrays(kind: Any) -> int:
    return 1 + sum(_count_arrays(kind.field(i).type) for i in range(kind.num_fields))


FORMATS: dict[str, type[_Parquet | Arrow]] = {"parquet": _Parquet, "arrow": Arrow}
