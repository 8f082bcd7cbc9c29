"""A local or stored file that is read by ranges, in the form that pyarrow takes."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ._errors import Code, from_note
from ._source import is_url
from ._storage import Storage

Range = tuple[int, int]
"""A start and a length."""
Stamp = tuple[int, int | None]
"""A file's stored size and, if it is local, when it last changed."""


class File(io.RawIOBase):
    """Its failures are this package's errors, which tells them from pyarrow's word on the data."""

    _local: io.FileIO | None = None
    _content: bytes | None = None

    def __init__(self, path: str, storage: Storage, stored_size: int | None = None) -> None:
        """`stored_size` spares a store the request for it."""
        self._path, self._storage, self._at = path, storage, 0
        self.stamp: Stamp
        if not is_url(path):
            self.stamp = self._open_local()
        elif stored_size is not None:
            self.stamp = (stored_size, None)
        else:
            with self._explained():
                self.stamp = (storage.size(path), None)
        self.size = self.stamp[0]

    def _open_local(self) -> Stamp:
        with self._explained():
            self._local = io.FileIO(self._path, opener=_open_without_waiting)
            status = os.fstat(self._local.fileno())
        return status.st_size, status.st_ctime_ns

    def rest(self) -> None:
        """Gives up its descriptor until wake(), while pyarrow keeps its place in the file."""
        if self._local:
            self._local.close()

    def wake(self) -> bool:
        """Whether it is still the file that it was."""
        return not self._local or self._open_local() == self.stamp

    def replace(self, content: bytes) -> None:
        """From now on it reads that, such as what it inflates to."""
        self._content, self.size, self._at = content, len(content), 0

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except Exception as cause:
            code = Code.NOT_FOUND if isinstance(cause, FileNotFoundError) else Code.IO
            why, hint = self._storage.explain(cause)
            raise from_note((code, f"can't read {self._path}: {why}", hint, None, None)) from None

    def read_at(self, start: int, count: int) -> bytes:
        """Fewer bytes only at the end of the file."""
        end, pieces = min(start + count, self.size), []
        with self._explained():
            while 0 <= start < end and (piece := self._read_some(start, end - start)):
                pieces.append(piece)
                start += len(piece)
        return b"".join(pieces)

    def _read_some(self, start: int, count: int) -> bytes:
        if self._content is not None:
            return self._content[start : start + count]
        if self._local:
            return os.pread(self._local.fileno(), count, start)
        return self._storage.read_range(self._path, start, count)

    def read(self, size: int = -1, /) -> bytes:
        data = self.read_at(self._at, self.size if size < 0 else size)
        self._at += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._at = offset + (0, self._at, self.size)[whence]
        return self._at

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self.rest()
        super().close()


def _open_without_waiting(path: str, flags: int) -> int:
    """A named pipe in a shard's place would wait for a writer."""
    return os.open(path, flags | os.O_NONBLOCK)


class Spliced(io.RawIOBase):
    """Some ranges of a file, end to end. No read goes past the end of one."""

    def __init__(self, file: File, ranges: Iterable[Range]) -> None:
        self._pieces = (file.read_at(*one) for one in ranges)
        self._piece = memoryview(b"")

    def read(self, size: int = -1, /) -> memoryview:
        if size and not self._piece:
            self._piece = memoryview(next(self._pieces, b""))
        data, self._piece = self._piece[:size], self._piece[size:]
        return data

    def readable(self) -> bool:
        return True
