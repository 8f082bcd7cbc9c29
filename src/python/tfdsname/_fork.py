"""Keeps a forked child from breaking its parent's connections to a store.

Both share the sockets, and the epoll instance of fsspec's event loop. When the child collects an
inherited file system, or exits, s3fs closes its session. That takes the sockets out of the shared
instance, and the parent never sees their next answer.
"""

from __future__ import annotations

import os
import select
import sys
from typing import Any
from weakref import WeakValueDictionary

_used: WeakValueDictionary[int, Any] = WeakValueDictionary()
# An entry for each fork under way, and for each that led to this process.
_held: list[tuple[Any, list[Any]]] = []


def protect(fs: Any) -> None:
    _used[id(fs)] = fs


def _hold() -> None:
    """Before the fork, since fsspec's own hooks in the child drop its loop and its cache."""
    systems = [reference() for reference in _used.valuerefs()]
    loops = getattr(sys.modules.get("fsspec.asyn"), "loop", None)
    _held.append((loops[0] if loops and systems else None, systems))


def _leave_parents_loop() -> None:
    """Finalizers run at exit even for what is held, so they get an epoll instance of their own."""
    loop, _ = _held[-1]
    selector = getattr(loop, "_selector", None)
    if selector is not None and hasattr(selector, "fileno"):
        with select.epoll() as own:
            os.dup2(own.fileno(), selector.fileno(), inheritable=False)


os.register_at_fork(before=_hold, after_in_parent=_held.pop, after_in_child=_leave_parents_loop)
