"""Rows of Parquet and Arrow files, through pyarrow: go to example I of a file, then read on.

A group is a row group or a record batch.
"""

from __future__ import annotations

import importlib
import itertools
import os
import threading
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from . import _core
from ._errors import Code, Error, bad_argument, from_note
from ._options import Options
from ._ranges import File, Shard
from ._source import is_url
from ._storage import Storage
from ._table_columns import Completer, Example, TableColumns, TableFile
from ._table_layouts import FORMATS, Arrow, Layout
from ._table_rows import UNCONVERTIBLE, to_row, to_rows

_Value = TypeVar("_Value")

GROUPS_BUDGET = 320 << 20
# Of a budget, this share is for what files say of themselves.
_LAYOUTS_SHARE, _LEAST_FOR_LAYOUTS = 5, 4 << 20
_ENTRY_COST = 4096
# An open file holds up to this share of its size in checksums.
_CHECKSUMS_SHARE = 1024
# Rows become dicts a few at a time, which bounds their memory and the wait for Ctrl-C.
_MOST_ROWS, _MOST_BYTES = 4096, 1 << 20


_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"BZh": "bz2", b"\xfd7zXZ": "xz"}


def _compression_of(file: File) -> str | None:
    head = bytes(file.read_at(0, 8))
    return next((name for mark, name in _COMPRESSIONS.items() if head.startswith(mark)), None)


def _inflate(file: File, compression: str) -> tuple[bytes, int]:
    stored = file.read_at(0, file.size)
    if compression == "xz":  # the one that pyarrow lacks
        lzma = importlib.import_module("lzma")
        try:
            content = lzma.decompress(stored)
        except lzma.LZMAError as cause:
            raise ValueError(cause) from None
    else:
        pyarrow = importlib.import_module("pyarrow")
        content = pyarrow.input_stream(pyarrow.py_buffer(stored), compression).read()
    return content, len(content)


class _Cache:
    """Drops what was used longest ago, but keeps the newest value whatever it costs."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._reset()

    def _reset(self) -> None:
        self._values: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._cost, self._lock, self._process = 0, threading.Lock(), os.getpid()

    def get(self, key: Hashable, make: Callable[[], tuple[_Value, int]]) -> _Value:
        """`make` gives a value and its cost in bytes."""
        value: _Value
        try:
            self._values.move_to_end(key)
            value, _ = self._values[key]
            return value
        except KeyError:
            pass
        if self._process != os.getpid():
            self._reset()  # another thread may have held the lock at the fork
        value, cost = make()
        with self._lock:
            if key not in self._values:
                self._values[key] = (value, cost + _ENTRY_COST)
                self._cost += cost + _ENTRY_COST
            while self._cost > self._budget and len(self._values) > 1:
                self._cost -= self._values.popitem(last=False)[1][1]
        return value


class _Opener:
    """Opens the library's files. Those in a store share one listing."""

    def __init__(self, dataset: object, storage: Storage) -> None:
        self._dataset, self._options = dataset, Options().handle(storage=storage)
        self._first: object = None

    def open(self, file: TableFile) -> object:
        if self._first:
            return _core.file_open_another(self._first, self._dataset, file.split, file.shard)
        handle = _core.file_open(self._dataset, file.split, file.shard, self._options)
        if is_url(file.path):
            self._first = handle
        return handle


class Known(NamedTuple):
    path: str
    layout: Layout
    starts: list[int]
    """The first example of each group, and then the total."""
    shard: Shard
    compression: str | None
    """Around the whole file."""
    complete: Completer | None
    cutter: Arrow | None
    """Its layout, if reading single rows is cheaper than keeping their groups."""

    def group_of(self, example: int) -> int:
        return bisect_right(self.starts, example) - 1


Run = tuple[TableFile, int, int]
"""A file, an example in it, and how many to take from there."""


class Tables:
    """Reads any files of one format. Threads may share it, and it works after a fork."""

    def __init__(
        self,
        file_format: str,
        storage: Storage,
        columns: TableColumns,
        budget: int = GROUPS_BUDGET,
        as_arrays: bool = False,
    ) -> None:
        """It keeps `budget` bytes of groups and layouts, and at least the last of each."""
        self._kind, self.columns, self.as_arrays = FORMATS[file_format], columns, as_arrays
        self._opener = _Opener(columns.dataset, storage)
        try:
            self._library = importlib.import_module(self._kind.MODULE)
        except ImportError as cause:
            message = f"reading {file_format} files takes pyarrow ({cause})"
            raise bad_argument(message, "pip install pyarrow") from None
        self._damage = (importlib.import_module("pyarrow").ArrowException, *_DAMAGE)
        for_layouts = max(budget // _LAYOUTS_SHARE, _LEAST_FOR_LAYOUTS)
        self._files, self._groups = _Cache(for_layouts), _Cache(budget - for_layouts)
        self._inflated = _Cache(0)

    def read(self, shard: TableFile, start: int, most: int) -> list[Example]:
        """From 1 to `most` examples, from number `start` on."""
        return self._read(self.know(shard), start, most)

    def read_one(self, shard: TableFile, number: int) -> Example:
        return self.take([(shard, number, 1)])[0]

    def take(self, runs: Sequence[Run]) -> list[Example]:
        """The examples of all the runs. Where the format allows, it reads and keeps no others."""
        known = {file: self.know(file) for file in dict.fromkeys([run[0] for run in runs])}
        if (examples := self._cut_together(known, runs)) is not None:
            return examples
        # In the files' order, no group is read twice.
        found: list[list[Example]] = [[]] * len(runs)
        for i in sorted(range(len(runs)), key=runs.__getitem__):
            file, start, count = runs[i]
            found[i] = self._take_run(known[file], start, count)
        return list(itertools.chain.from_iterable(found))

    def _cut_together(
        self, known: dict[TableFile, Known], runs: Sequence[Run]
    ) -> list[Example] | None:
        """None if the files don't allow it, or on a failure, which can't be laid to one of them."""
        first = known[runs[0][0]].cutter
        if not (
            first and all(it.cutter and it.cutter.types == first.types for it in known.values())
        ):
            return None
        with suppress(Error, MemoryError, *self._damage, *UNCONVERTIBLE):
            handles = {
                file: (it.cutter.handle, it.shard.for_small_reads())
                for file, it in known.items()
                if it.cutter
            }
            batch = first.cut(tuple([(*handles[file], at, count) for file, at, count in runs]))
            if not all(it.shard.is_unchanged() for it in known.values()):
                return None
            rows = to_rows(batch, self.as_arrays)
            if not any(it.complete for it in known.values()):
                return rows
            completers = (known[file].complete for file, _, count in runs for _ in range(count))
            return [make(row) if make else row for make, row in zip(completers, rows, strict=True)]
        return None

    def _take_run(self, known: Known, start: int, count: int) -> list[Example]:
        examples = self._read(known, start, count)
        while (done := len(examples)) < count:
            examples += self._read(known, start + done, count - done)
        return examples

    def _read(self, known: Known, start: int, most: int) -> list[Example]:
        group = known.group_of(start)
        row = start - known.starts[group]
        table, columns, step = self._groups.get(
            (known.path, group), lambda: self._load(known, group)
        )
        try:
            if most == 1:
                rows = [to_row(columns, row, self.as_arrays)]
            else:
                rows = to_rows(table.slice(row, min(most, step)), self.as_arrays)
        except UNCONVERTIBLE as cause:
            raise unconvertible(known.path, cause) from None
        return list(map(known.complete, rows)) if known.complete else rows

    def learn(self, shard: TableFile) -> Known:
        """What the file says of itself, which must include its count of examples."""
        return self._files.get(shard.path, lambda: self._learn(shard))

    def require_columns(self, known: Known) -> None:
        self.columns.require(known.path, known.layout.names)

    def know(self, shard: TableFile) -> Known:
        known = self.learn(shard)
        self.require_columns(known)
        return known

    def open(self, known: Known) -> tuple[File, Layout]:
        """The file as it is now. Call it within blamed()."""
        file = File(known.shard.current())
        try:
            self._unwrap(known.path, file, known.compression)
            if file.shard.stamp == known.shard.stamp:
                return file, known.layout
            key = (known.path, file.shard.stamp)
            layout = self._files.get(key, lambda: self._layout_of(file))
            if (layout.names, layout.rows) != (known.layout.names, known.layout.rows):
                raise _error(Code.CONFLICT, f"{known.path} changed while it was read")
        except BaseException:
            file.close()
            raise
        return file, layout

    def blamed(self, known: Known, group: int) -> AbstractContextManager[None]:
        """Turns what pyarrow raises for a group into this package's error."""
        first, end = known.starts[group : group + 2]
        return self._blamed(f"examples {first} to {end - 1}", known.path)

    @contextmanager
    def _blamed(self, part: str, path: str) -> Iterator[None]:
        what = f"{part} of {path}"
        try:
            yield
        except Error as cause:
            # The library's word on an Arrow file's content does not say which file it is.
            if cause.code not in (Code.DAMAGED, Code.LIMIT):
                raise
            why = cause.message.removeprefix(f"can't read {path}: ")
            raise _error(cause.code, f"can't read {what}: {why}", cause.hint) from None
        except MemoryError as cause:
            message = f"can't read {what}: it is over the limit of this process's memory"
            hint = f"a damaged length can cause that too ({cause})" if str(cause) else None
            raise _error(Code.LIMIT, message, hint) from None
        except self._damage as cause:
            why = " ".join(str(cause).split())
            raise _error(Code.DAMAGED, f"can't read {what}: {why}") from None

    def _unwrap(self, path: str, file: File, compression: str | None) -> None:
        if compression:
            key = (path, file.shard.stamp)
            file.replace(self._inflated.get(key, lambda: _inflate(file, compression)))

    def _layout_of(self, file: File) -> tuple[Layout, int]:
        layout = self._kind(self._library, file, self.columns.to_read)
        return layout, layout.cost

    def _learn(self, shard: TableFile) -> tuple[Known, int]:
        path, examples = shard.path, shard.examples
        stored = Shard(path, partial(self._opener.open, shard))
        with self._blamed("the metadata", path), File(stored) as file:
            compression = _compression_of(file)
            self._unwrap(path, file, compression)
            layout, cost = self._layout_of(file)
            if min(layout.rows, default=0) < 0:
                raise ValueError("a count of rows is negative")
        starts = [0, *itertools.accumulate(layout.rows)]
        if starts[-1] != examples:
            message = f"{path} has {starts[-1]} examples, but the plan counts on {examples}"
            raise _error(Code.DAMAGED, message, "check the dataset, and open it again")
        complete = self.columns.completer(shard, layout.names)
        cost += stored.size // _CHECKSUMS_SHARE
        is_near = stored.is_local and not compression
        cutter = layout if isinstance(layout, Arrow) and layout.can_seek and is_near else None
        return Known(path, layout, starts, stored, compression, complete, cutter), cost

    def _load(self, known: Known, group: int) -> tuple[tuple[Any, Any, int], int]:
        """A group, its named columns and how many of its rows to convert at once, with its cost."""
        with self.blamed(known, group):
            file, layout = self.open(known)
            with file:
                table = layout.read(file, group)
            if table.num_rows != layout.rows[group]:
                raise ValueError(f"there are {table.num_rows} rows")
        cost = table.get_total_buffer_size()
        step = min(_MOST_ROWS, _MOST_BYTES * table.num_rows // (cost + 1) + 1)
        # A batch's columns give single values faster than a table's.
        batches = table.to_batches() if hasattr(table, "to_batches") else []
        table = batches[0] if len(batches) == 1 else table
        return (table, list(zip(table.schema.names, table.columns, strict=True)), step), cost


_DAMAGE = (ValueError, OSError, StopIteration)


def unconvertible(path: str, cause: Exception) -> Error:
    return _error(Code.DAMAGED, f"can't convert the rows of {path}: {cause}")


def _error(code: Code, message: str, hint: str | None = None) -> Error:
    return from_note((code, message, hint, None, None))
