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
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol, TypeVar, cast

from . import _ipc
from ._errors import Code, Error, bad_argument, from_note
from ._options import Columns
from ._ranges import File, Spliced, Stamp
from ._storage import Storage

Example = dict[str, Any]
_Value = TypeVar("_Value")

GROUPS_BUDGET = 256 << 20
_LAYOUTS_BUDGET = 64 << 20
_ENTRY_COST = 4096
# Rows become dicts a few at a time, which bounds their memory and the wait for Ctrl-C.
_MOST_ROWS, _MOST_BYTES = 4096, 1 << 20


class _Layout(Protocol):
    """What a file's footer or headers say."""

    names: list[str]
    rows: list[int]
    """Of each group."""
    cost: int

    def read(self, file: File, group: int, columns: Columns) -> Any: ...


class _Parquet:
    MODULE = "pyarrow.parquet"

    def __init__(self, library: Any, file: File) -> None:
        self._library = library
        opened = library.ParquetFile(file)
        self._footer = footer = opened.metadata
        self.names: list[str] = opened.schema_arrow.names
        self.rows: list[int] = [footer.row_group(i).num_rows for i in range(footer.num_row_groups)]
        self.cost: int = 10 * footer.serialized_size  # parsed, it is several times as large

    def read(self, file: File, group: int, columns: Columns) -> Any:
        opened = self._library.ParquetFile(
            file, metadata=self._footer, pre_buffer=False, page_checksum_verification=True
        )
        return opened.read_row_group(group, columns, use_threads=False)


class _Arrow:
    MODULE = "pyarrow.ipc"

    def __init__(self, library: Any, file: File) -> None:
        self._library = library
        if file.read_at(0, len(_ipc.MAGIC)) == _ipc.MAGIC:
            self._batches = list(_ipc.batches_of_file(file))
            schema = library.open_file(file).schema
        else:
            self._batches = list(_ipc.batches_of_stream(file))
            schema = library.open_stream(file).schema
        self.names: list[str] = schema.names
        self.rows = [batch.rows for batch in self._batches]
        self.cost = sum(256 + 8 * len(batch.messages) for batch in self._batches)

    def read(self, file: File, group: int, columns: Columns) -> Any:
        fields = columns and sorted(map(self.names.index, columns))
        options = self._library.IpcReadOptions(included_fields=fields, use_threads=False)
        if messages := self._batches[group].messages:
            stream = self._library.open_stream(Spliced(file, messages), options=options)
            batch = stream.read_next_batch()
        else:
            batch = self._library.open_file(file, options=options).get_batch(group)
        # pyarrow trusts a batch's offsets, and would follow damaged ones out of its memory.
        batch.validate(full=True)
        return batch


FORMATS: dict[str, type[_Parquet | _Arrow]] = {"parquet": _Parquet, "arrow": _Arrow}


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


class _Known(NamedTuple):
    layout: _Layout
    starts: list[int]
    """The first example of each group, and then the total."""
    stamp: Stamp
    compression: str | None
    """Around the whole file."""


class Tables:
    """Reads any files of one format. Threads may share it, and it works after a fork."""

    def __init__(
        self, file_format: str, storage: Storage, columns: Columns, budget: int = GROUPS_BUDGET
    ) -> None:
        """It keeps `budget` bytes of groups, and at least the last one."""
        self._kind, self._storage, self._columns = FORMATS[file_format], storage, columns
        try:
            self._library = importlib.import_module(self._kind.MODULE)
        except ImportError as cause:
            message = f"reading {file_format} files takes pyarrow ({cause})"
            raise bad_argument(message, "pip install pyarrow") from None
        self._damage = (importlib.import_module("pyarrow").ArrowException, *_DAMAGE)
        self._files, self._groups = _Cache(_LAYOUTS_BUDGET), _Cache(budget)
        self._inflated = _Cache(0)

    def read(self, path: str, examples: int, start: int, most: int) -> list[Example]:
        """From 1 to `most` examples, from number `start` on. The file must have `examples`."""
        known = self._files.get(path, lambda: self._learn(path, examples))
        group = bisect_right(known.starts, start) - 1
        table, step = self._groups.get((path, group), lambda: self._load(path, known, group))
        rows = table.slice(start - known.starts[group], min(most, step))
        try:
            return cast(list[Example], rows.to_pylist())
        except (ValueError, OverflowError) as cause:
            raise _error(Code.DAMAGED, f"can't convert the rows of {path}: {cause}") from None

    @contextmanager
    def _open(self, path: str, what: str, size: int | None = None) -> Iterator[File]:
        try:
            with File(path, self._storage, size) as file:
                yield file
        except (Error, MemoryError):
            raise
        except self._damage as cause:
            why = " ".join(str(cause).split())
            raise _error(Code.DAMAGED, f"can't read {what} of {path}: {why}") from None

    def _unwrap(self, path: str, file: File, compression: str | None) -> None:
        if compression:
            key = (path, file.stamp)
            file.replace(self._inflated.get(key, lambda: _inflate(file, compression)))

    def _learn(self, path: str, examples: int) -> tuple[_Known, int]:
        with self._open(path, "the metadata") as file:
            compression = _compression_of(file)
            self._unwrap(path, file, compression)
            layout = self._kind(self._library, file)
            if min(layout.rows, default=0) < 0:
                raise ValueError("a count of rows is negative")
        starts = [0, *itertools.accumulate(layout.rows)]
        if starts[-1] != examples:
            message = f"{path} has {starts[-1]} examples, but the plan counts on {examples}"
            raise _error(Code.DAMAGED, message, "check the dataset, and open it again")
        for name in self._columns or ():
            if name not in layout.names:
                hint = f"it has {', '.join(layout.names)}"
                raise _error(Code.NOT_FOUND, f"{path} has no column {name!r}", hint)
        return _Known(layout, starts, file.stamp, compression), layout.cost

    def _load(self, path: str, known: _Known, group: int) -> tuple[tuple[Any, int], int]:
        """A group and how many of its rows to convert at once, with its cost."""
        first, end = known.starts[group : group + 2]
        with self._open(path, f"examples {first} to {end - 1}", known.stamp[0]) as file:
            self._unwrap(path, file, known.compression)
            layout = known.layout
            if file.stamp != known.stamp:
                layout = self._kind(self._library, file)
                if (layout.names, layout.rows) != (known.layout.names, known.layout.rows):
                    raise _error(Code.CONFLICT, f"{path} changed while it was read")
            table = layout.read(file, group, self._columns)
            if table.num_rows != end - first:
                raise ValueError(f"there are {table.num_rows} rows")
            if self._columns:
                table = table.select(self._columns)
        cost = table.get_total_buffer_size()
        step = min(_MOST_ROWS, _MOST_BYTES * table.num_rows // (cost + 1) + 1)
        return (table, step), cost


_DAMAGE = (ValueError, OSError, StopIteration, struct.error)


def _error(code: Code, message: str, hint: str | None = None) -> Error:
    return from_note((code, message, hint, None, None))
