"""Rows of Parquet and Arrow files, through pyarrow: go to example I of a file, then read on.

A group is a row group or a record batch. A file is open only while one is read, so there are no
descriptors to run out of, or to share after a fork.
"""

from __future__ import annotations

import importlib
import itertools
import os
import struct
import threading
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple, TypeVar, cast

from ._errors import Code, Error, bad_argument, from_note
from ._ranges import File, Stamp
from ._storage import Storage
from ._table_columns import Completer, Example, TableColumns, TableFile
from ._table_layouts import FORMATS, Layout, Step
from ._table_rows import UNCONVERTIBLE, to_rows

_Value = TypeVar("_Value")

GROUPS_BUDGET = 256 << 20
_LAYOUTS_BUDGET = 64 << 20
_ENTRY_COST = 4096
# Rows become dicts a few at a time, which bounds their memory and the wait for Ctrl-C.
_MOST_ROWS, _MOST_BYTES = 4096, 1 << 20


_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"BZh": "bz2", b"\xfd7zXZ": "xz"}


def _compression_of(file: File) -> str | None:
    head = file.read_at(0, 8)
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
        if self._process != os.getpid():
            self._reset()  # another thread may have held the lock at the fork
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
                return cast(_Value, self._values[key][0])
        value, cost = make()
        with self._lock:
            if key not in self._values:
                self._values[key] = (value, cost + _ENTRY_COST)
                self._cost += cost + _ENTRY_COST
            while self._cost > self._budget and len(self._values) > 1:
                self._cost -= self._values.popitem(last=False)[1][1]
        return value


class Known(NamedTuple):
    path: str
    layout: Layout
    starts: list[int]
    """The first example of each group, and then the total."""
    stamp: Stamp
    compression: str | None
    """Around the whole file."""
    complete: Completer | None

    def group_of(self, example: int) -> int:
        return bisect_right(self.starts, example) - 1


class Tables:
    """Reads any files of one format. Threads may share it, and it works after a fork."""

    def __init__(
        self, file_format: str, storage: Storage, columns: TableColumns, budget: int = GROUPS_BUDGET
    ) -> None:
        """It keeps `budget` bytes of groups, and at least the last one."""
        self._kind, self._storage, self.columns = FORMATS[file_format], storage, columns
        try:
            self._library = importlib.import_module(self._kind.MODULE)
        except ImportError as cause:
            message = f"reading {file_format} files takes pyarrow ({cause})"
            raise bad_argument(message, "pip install pyarrow") from None
        self._damage = (importlib.import_module("pyarrow").ArrowException, *_DAMAGE)
        self._files, self._groups = _Cache(_LAYOUTS_BUDGET), _Cache(budget)
        self._inflated = _Cache(0)

    def read(self, shard: TableFile, start: int, most: int) -> list[Example]:
        """From 1 to `most` examples, from number `start` on."""
        known = self.know(shard)
        group = known.group_of(start)
        table, step = self._groups.get((known.path, group), lambda: self._load(known, group))
        return _converted(known, table.slice(start - known.starts[group], min(most, step)))

    def read_one(self, shard: TableFile, number: int) -> Example:
        """As read(), but where the format allows, it reads and keeps nothing else of the group."""
        known = self.know(shard)
        if not known.layout.can_seek or known.compression:
            return self.read(shard, number, 1)[0]
        group = known.group_of(number)
        row = number - known.starts[group]
        with self.blamed(known, group):
            file, layout = self.open(known)
            with file:
                at, batch = next(layout.stream(file, group, row, Step(rows=1, bytes=0)))
        return _converted(known, batch.slice(row - at, 1))[0]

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
        file = File(known.path, self._storage, known.stamp[0])
        try:
            self._unwrap(known.path, file, known.compression)
            if file.stamp == known.stamp:
                return file, known.layout
            layout = self._files.get((known.path, file.stamp), lambda: self._layout_of(file))
            if (layout.names, layout.rows) != (known.layout.names, known.layout.rows):
                raise _error(Code.CONFLICT, f"{known.path} changed while it was read")
        except BaseException:
            file.close()
            raise
        return file, layout

    def blamed(self, known: Known, group: int) -> AbstractContextManager[None]:
        """Turns what pyarrow raises for a group into this package's error."""
        first, end = known.starts[group : group + 2]
        return self._blamed(f"examples {first} to {end - 1} of {known.path}")

    @contextmanager
    def _blamed(self, what: str) -> Iterator[None]:
        try:
            yield
        except Error:
            raise
        except MemoryError as cause:
            message = f"can't read {what}: it is over the limit of this process's memory"
            hint = f"a damaged length can cause that too ({cause})" if str(cause) else None
            raise _error(Code.LIMIT, message, hint) from None
        except self._damage as cause:
            why = " ".join(str(cause).split())
            raise _error(Code.DAMAGED, f"can't read {what}: {why}") from None

    def _unwrap(self, path: str, file: File, compression: str | None) -> None:
        if compression:
            key = (path, file.stamp)
            file.replace(self._inflated.get(key, lambda: _inflate(file, compression)))

    def _layout_of(self, file: File) -> tuple[Layout, int]:
        layout = self._kind(self._library, file, self.columns.to_read)
        return layout, layout.cost

    def _learn(self, shard: TableFile) -> tuple[Known, int]:
        path, examples = shard.path, shard.examples
        with self._blamed(f"the metadata of {path}"), File(path, self._storage) as file:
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
        return Known(path, layout, starts, file.stamp, compression, complete), cost

    def _load(self, known: Known, group: int) -> tuple[tuple[Any, int], int]:
        """A group and how many of its rows to convert at once, with its cost."""
        with self.blamed(known, group):
            file, layout = self.open(known)
            with file:
                table = layout.read(file, group)
            if table.num_rows != layout.rows[group]:
                raise ValueError(f"there are {table.num_rows} rows")
        cost = table.get_total_buffer_size()
        step = min(_MOST_ROWS, _MOST_BYTES * table.num_rows // (cost + 1) + 1)
        return (table, step), cost


_DAMAGE = (ValueError, OSError, StopIteration, struct.error)


def unconvertible(path: str, cause: Exception) -> Error:
    return _error(Code.DAMAGED, f"can't convert the rows of {path}: {cause}")


def _converted(known: Known, table: Any) -> list[Example]:
    try:
        rows = to_rows(table)
    except UNCONVERTIBLE as cause:
        raise unconvertible(known.path, cause) from None
    return list(map(known.complete, rows)) if known.complete else rows


def _error(code: Code, message: str, hint: str | None = None) -> Error:
    return from_note((code, message, hint, None, None))
