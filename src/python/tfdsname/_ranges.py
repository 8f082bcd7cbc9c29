"""The library's verified file, in the form that pyarrow takes."""

from __future__ import annotations

import os
import resource
import threading
import weakref
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import Any

from . import _core
from ._reader import await_at_exit
from ._source import is_url

Range = tuple[int, int]
"""A start and a length."""
Stamp = tuple[int, int] | None
"""A local file's size and when it last changed. The library ties a store's file to its version."""

# Fetching a gap of this size costs less than another request.
_LARGEST_GAP, _LARGEST_REQUEST = 64 << 10, 32 << 20
# Files that stay open get this share of the limit on descriptors.
_KEPT_SHARE, _MOST_KEPT = 8, 1024
_START = itemgetter(0)


class Shard:
    """Threads may share it, and it works after a fork."""

    def __init__(self, path: str, open_file: Callable[[], object]) -> None:
        """`open_file` gives the library's file, and keeps alive what that borrows."""
        self.path, self._open_file, self.is_local = path, open_file, not is_url(path)
        self.stamp = self._stamp_now()
        # Opening one loads the file's checksums, so the last that was used is kept.
        self._spare = deque([open_file()], maxlen=1)
        self.size = _core.file_size(self._spare[0])
        self._shared: object = None

    def _stamp_now(self) -> Stamp:
        try:
            status = os.stat(self.path) if self.is_local else None
        except OSError:
            return None  # opening it gives the error
        return status and (status.st_size, status.st_ctime_ns)

    def is_unchanged(self) -> bool:
        return self._stamp_now() == self.stamp

    def current(self) -> Shard:
        """The file as it is now."""
        return self if self.is_unchanged() else Shard(self.path, self._open_file)

    def borrow(self) -> object:
        """A handle. If the file is local, nothing else has it."""
        try:
            return self._spare.pop() if self.is_local else self._spare[0]
        except IndexError:
            return self._open_file()

    def give_back(self, handle: object) -> None:
        self._spare.append(handle)

    def for_small_reads(self) -> object:
        """A handle that threads share. It keeps a descriptor if the process can spare one."""
        if self._shared is None:
            handle, limit = self.borrow(), resource.getrlimit(resource.RLIMIT_NOFILE)[0]
            if len(_kept) < min(limit // _KEPT_SHARE, _MOST_KEPT):
                _core.file_keep_open(handle, True)
                # Unlike a WeakSet's callback, this runs no Python that could swallow a Ctrl-C.
                _kept.add(weakref.ref(self, _kept.discard))
            self._shared = handle
        return self._shared


_kept: set[weakref.ref[Shard]] = set()


class _Readable:
    """It is no io.IOBase, whose finalizer calls close() and swallows a Ctrl-C that lands there."""

    closed = False

    def close(self) -> None:
        self.closed = True


class _Seekable(_Readable):
    size = _at = 0

    def read_at(self, start: int, count: int) -> bytes | memoryview:
        raise NotImplementedError

    def read(self, size: int = -1, /) -> Any:
        data = self.read_at(self._at, self.size if size < 0 else size)
        self._at += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._at = offset + (0, self._at, self.size)[whence]
        return self._at

    def tell(self) -> int:
        return self._at


class File(_Seekable):
    """Its failures are this package's errors, which tells them from pyarrow's word on the data."""

    _handle: object = None

    def __init__(self, shard: Shard) -> None:
        self.shard = shard
        self._handle = shard.borrow()
        self.size = _core.file_size(self._handle)
        self.content = self._handle
        """That, or bytes."""
        self._fetched: list[tuple[int, memoryview]] = []
        self._keep_open(True)

    def _keep_open(self, keep: bool) -> None:
        if self.shard.is_local and self._handle:
            _core.file_keep_open(self._handle, keep)

    def rest(self) -> None:
        """Gives up its descriptor until wake(), while pyarrow keeps its place in the file."""
        self._keep_open(False)

    def wake(self) -> bool:
        """Whether it is still the file that it was."""
        if self.shard.is_unchanged():
            self._keep_open(True)
        return self.shard.is_unchanged()

    def replace(self, content: bytes) -> None:
        """From now on it reads that, such as what it inflates to."""
        self.content, self.size, self._at = content, len(content), 0

    @property
    def is_in_store(self) -> bool:
        return not (self.shard.is_local or isinstance(self.content, bytes))

    def prefetch(self, ranges: Iterable[Range]) -> None:
        """Reads neighbouring ranges together, and holds them until the next call."""
        self._fetched, spans = [], list[list[int]]()
        for start, count in sorted(ranges):
            end = start + count
            is_near = spans and start - spans[-1][1] <= _LARGEST_GAP
            if is_near and end - spans[-1][0] <= _LARGEST_REQUEST:
                spans[-1][1] = max(spans[-1][1], end)
            else:
                spans.append([start, end])
        self._fetched = [(at, memoryview(self.read_at(at, end - at))) for at, end in spans]

    def read_at(self, start: int, count: int) -> bytes | memoryview:
        """Fewer bytes only at the end of the file."""
        if not 0 <= start < self.size:
            return b""
        if isinstance(self.content, bytes):
            return self.content[start : start + count]
        if after := bisect_right(self._fetched, start, key=_START):
            at, data = self._fetched[after - 1]
            if start + count <= at + len(data):
                return data[start - at : start - at + count]
        return _core.file_read(self.content, start, count)

    def close(self) -> None:
        self.rest()
        handle, self._handle = self._handle, None
        if handle:
            self.shard.give_back(handle)
        super().close()

    def __enter__(self) -> File:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Lent(_Seekable):
    """A file for a pyarrow call that reads on one of pyarrow's own threads too."""

    def __init__(self, file: File) -> None:
        self._file, self.size, self._thread = file, file.size, threading.get_ident()
        await_at_exit(self)

    def read_at(self, start: int, count: int) -> memoryview:
        data = memoryview(self._file.read_at(start, count))
        if threading.get_ident() != self._thread:
            await_at_exit(data)
        return data


class Recorder(_Seekable):
    """A file of zeros that notes which ranges are read."""

    def __init__(self, size: int) -> None:
        self.size, self.ranges = size, list[Range]()

    def read_at(self, start: int, count: int) -> bytes:
        count = max(min(count, self.size - start), 0)
        self.ranges.append((start, count))
        return bytes(count)  # whose pages take no memory until they are written


class Spliced(_Readable):
    """Some ranges of a file, end to end. No read goes past the end of one."""

    def __init__(self, file: File, ranges: Iterable[Range]) -> None:
        self._pieces = (file.read_at(*one) for one in ranges)
        self._piece = memoryview(b"")

    def read(self, size: int = -1, /) -> memoryview:
        if size and not self._piece:
            self._piece = memoryview(next(self._pieces, b""))
        data, self._piece = self._piece[:size], self._piece[size:]
        return data
