"""The library's reader where it has threads or a loader: for a mix, a store, or tables."""

from __future__ import annotations

import atexit
import weakref
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from . import _core


class Reader(_core.Reader, Iterator[Any]):
    """It inherits __next__ and close() from C, so that an example runs no Python."""

    def __init__(self, *_: object) -> None:
        _readers.add(self)


_readers: weakref.WeakSet[Reader] = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    """A thread that reads from a store or a table needs the interpreter, so it must end first."""
    for reader in list(_readers):
        with suppress(RuntimeError):
            reader.close()
