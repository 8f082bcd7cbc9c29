"""How pyarrow reads one group of a Parquet or Arrow file: whole, or a step at a time.

A group is a row group or a record batch. Damage raises what pyarrow does, or ValueError.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from . import _ipc
from ._ipc_rows import Slicer
from ._options import Columns
from ._ranges import File, Spliced

# The usual writers end a page at this size, but look at the size only once in so many values.
_PAGE_BYTES, _PAGE_VALUES = 1 << 20, 1024
# A column holds a page as stored, the same page inflated, and often a dictionary.
_PAGES_HELD = 2.5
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

    def _open(self, file: File, buffer_size: int = 0) -> Any:
        return self._library.ParquetFile(
            file,
            metadata=self._footer,
            buffer_size=buffer_size,
            pre_buffer=False,
            page_checksum_verification=True,
        )

    def read(self, file: File, group: int) -> Any:
        table = self._open(file).read_row_group(group, self._columns, use_threads=False)
        return _chosen(table, self._columns)

    def stream(self, file: File, group: int, row: int, step: Step) -> Iterator[tuple[int, Any]]:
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
        buffers = sum(min(rows * one, step_bytes) for one in widths)
        stream = _PAGES_HELD * min(pages, encoded) + min(buffers, encoded)
        return Sizes(int(stream), max(sum(widths), 0 if self._columns else encoded // rows))


class _Arrow:
    MODULE = "pyarrow.ipc"

    def __init__(self, library: Any, file: File, choose: Chooser) -> None:
        self._library = library
        is_stream = file.read_at(0, len(_ipc.MAGIC)) != _ipc.MAGIC
        if is_stream:
            self._batches = list(_ipc.batches_of_stream(file))
            self._schema = library.open_stream(file).schema
        else:
            self._batches = list(_ipc.batches_of_file(file))
            self._schema = library.open_file(file).schema
        self._is_native = sys.byteorder == "little" and _ipc.is_little_endian(file, is_stream)
        self.names: list[str] = self._schema.names
        self._columns = choose(self.names)
        self.rows = [batch.rows for batch in self._batches]
        self.cost = sum(384 + 8 * len(batch.messages) for batch in self._batches)

    def _fields(self) -> list[int]:
        return list(
            map(self.names.index, self._columns) if self._columns else range(len(self.names))
        )

    @cached_property
    def _slicer(self) -> Slicer | None:
        is_plain = self._is_native and not any(batch.is_compressed for batch in self._batches)
        return Slicer.of(self._schema, self._fields()) if is_plain else None

    @property
    def can_seek(self) -> bool:
        return self._slicer is not None

    def read(self, file: File, group: int) -> Any:
        fields = self._columns and sorted(self._fields())
        options = self._library.IpcReadOptions(included_fields=fields, use_threads=False)
        if messages := self._batches[group].messages:
            stream = self._library.open_stream(Spliced(file, messages), options=options)
            if (batch := next(stream, None)) is None:
                raise ValueError("the stream ends early")
        else:
            if fields:
                # To read some columns, pyarrow copies their buffers without a check of bounds.
                _ipc.body_of(file, self._batches[group]).require_buffers_inside()
            batch = self._library.open_file(file, options=options).get_batch(group)
        # pyarrow trusts a batch's offsets, and would follow damaged ones out of its memory.
        batch.validate(full=True)
        if batch.num_rows != self.rows[group]:
            raise ValueError(f"there are {batch.num_rows} rows")
        return _chosen(batch, self._columns)

    def _slicer_for(self, group: int, step_bytes: int) -> Slicer | None:
        """None if the batch is to be read whole. A small one takes fewer requests that way."""
        is_small = self._batches[group].place[1] <= step_bytes and not self._columns
        return None if is_small else self._slicer

    def stream(self, file: File, group: int, row: int, step: Step) -> Iterator[tuple[int, Any]]:
        if not (slicer := self._slicer_for(group, step.bytes)):
            yield 0, self.read(file, group)
            return
        body, rows = _ipc.body_of(file, self._batches[group]), self.rows[group]
        for at in range(row, rows, step.rows):
            yield at, slicer.cut(file, body, rows, at, min(at + step.rows, rows))

    def measure(self, file: File, group: int, step_bytes: int) -> Sizes:
        batch = self._batches[group]
        if self._slicer and not self._columns:
            return Sizes(0, _per_row(batch.place[1], batch.rows))
        count = _SAMPLE_BYTES // _per_row(batch.place[1], batch.rows) + 16
        _, sample = next(self.stream(file, group, 0, Step(min(count, _SAMPLE_ROWS), step_bytes)))
        size = sample.get_total_buffer_size()
        if self._slicer:
            return Sizes(0, _per_row(size, sample.num_rows))
        if batch.messages and not batch.is_compressed:
            size = max(size, batch.place[1])  # the chosen columns keep their whole message alive
        return Sizes(size, _per_row(size, batch.rows))


FORMATS: dict[str, type[_Parquet | _Arrow]] = {"parquet": _Parquet, "arrow": _Arrow}
