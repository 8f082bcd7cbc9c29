"""Calls that may block for ever. They run on other threads, so that the caller can give up."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from . import _core

_Result = TypeVar("_Result")
_POLL_SECONDS, _IDLE_SECONDS = 0.1, 1.0


class CancelledError(Exception):
    """The library no longer waits for the call."""


def _held_lock() -> threading.Lock:
    lock = threading.Lock()
    lock.acquire()
    return lock


class _Call:
    def __init__(self, function: Callable[[], Any]) -> None:
        self.function, self.done = function, _held_lock()
        self.result: Any = None
        self.exception: BaseException | None = None

    def run(self) -> None:
        try:
            self.result = self.function()
        except BaseException as exception:
            self.exception = exception


class _Worker:
    """A thread for one call at a time. It is reused, as fsspec connects once for each thread."""

    def __init__(self) -> None:
        self.calls: list[_Call] = []
        self.wake = _held_lock()
        threading.Thread(target=self._work, name="tfdsname-store", daemon=True).start()

    def _work(self) -> None:
        self.wake.acquire()
        while True:
            self._run(self.calls.pop())
            if not self.wake.acquire(timeout=_IDLE_SECONDS):
                if _idle.pop(self, False):
                    return
                self.wake.acquire()  # a caller has just taken it

    def _run(self, call: _Call) -> None:
        call.run()
        _idle[self] = True
        call.done.release()


# A dict's pop() and popitem() are atomic, and the second gives the latest.
_idle: dict[_Worker, bool] = {}
os.register_at_fork(after_in_child=_idle.clear)


def wait_for(function: Callable[[], _Result]) -> _Result:
    """After Ctrl-C or a cancellation the function runs on, and its result is dropped."""
    try:
        worker, _ = _idle.popitem()
    except KeyError:
        try:
            worker = _Worker()
        except RuntimeError:  # the process is at its limit of threads, or is exiting
            return function()
    call = _Call(function)
    worker.calls.append(call)
    worker.wake.release()
    while not call.done.acquire(timeout=_POLL_SECONDS):
        if _core.storage_is_cancelled():
            raise CancelledError
    if call.exception:
        raise call.exception
    result: _Result = call.result
    return result
