"""The library's reader where it has threads or a loader: for a mix, a store, or tables."""

from __future__ import annotations

import atexit
import time
import weakref
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from . import _core


class Reader(_core.Reader, Iterator[Any]):
    """It inherits __next__ and close() from C, so that an example runs no Python."""

    def __init__(self, *_: object) -> None:
        _readers.add(weakref.ref(self, _readers.discard))


_readers: set[weakref.ref[Reader]] = set()
_lent: dict[int, weakref.ref[Any]] = {}
_MOST_WAIT_SECONDS = 1


def await_at_exit(value: object) -> None:
    """For what a thread of pyarrow's holds. If it lets go as Python ends, the process aborts."""
    # The callback runs no Python, which could swallow a Ctrl-C.
    _lent[id(value)] = weakref.ref(value, partial(_lent.pop, id(value)))


@atexit.register
def _close_all() -> None:
    """A thread that reads from a store or a table needs the interpreter, so it must end first."""
    for reader in filter(None, [one() for one in list(_readers)]):
        with suppress(RuntimeError):
            reader.close()
    deadline = time.monotonic() + _MOST_WAIT_SECONDS
    while _lent and time.monotonic() < deadline:
        time.sleep(0.001)
