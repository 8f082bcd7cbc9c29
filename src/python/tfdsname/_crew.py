"""Threads that work ahead for one owner, and end when it lets go of them."""

from __future__ import annotations

import atexit
import threading
import time
import weakref
from collections.abc import Callable
from queue import SimpleQueue

# A store that does not answer must not keep the process alive.
_EXIT_SECONDS = 5


class Crew:
    """Begins its tasks in the order given. They must not raise, nor refer to the crew's owner."""

    def __init__(self, owner: object, size: int) -> None:
        self._size = size
        self._tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self.is_dismissed = False
        """Tasks still run after that, so they should look at it and end soon."""
        _crews.add(self)
        weakref.finalize(owner, self.dismiss)

    def give(self, task: Callable[[], None]) -> None:
        if self.is_dismissed:
            task()
            return
        self._tasks.put(task)
        if len(self._threads) < self._size:
            thread = threading.Thread(target=self._work, name="tfdsname", daemon=True)
            thread.start()
            self._threads.append(thread)

    def _work(self) -> None:
        while task := self._tasks.get():
            task()
        self._tasks.put(None)  # for the next thread

    def dismiss(self) -> None:
        """It takes no lock, so the garbage collector may call it on any thread."""
        self.is_dismissed = True
        self._tasks.put(None)

    def wait(self) -> None:
        """For the threads of a dismissed crew to end, within reason."""
        deadline = time.monotonic() + _EXIT_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))


_crews: weakref.WeakSet[Crew] = weakref.WeakSet()


@atexit.register
def _dismiss_all() -> None:
    """A daemon thread that is inside pyarrow when the interpreter ends would abort the process."""
    crews = list(_crews)
    for crew in crews:
        crew.dismiss()
    for crew in crews:
        crew.wait()
