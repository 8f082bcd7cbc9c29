"""Hands tasks to a DataLoader's processes, and turns what they send into a rank's batches."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import torch
from torch.utils.data import DataLoader, Dataset

from ._batches import Failure, Maker, Share, Task
from ._packing import Inbox

_PINNING = ("pin_memory", "pin_memory_device")


def _as_it_is(result: Any) -> Any:
    return result


def _steps(share: Share, start: int, stop: int) -> range:
    """The first position of each step in which the rank has an example."""
    return range(start, share.positions(start, stop)[-1] + 1, share.global_batch)


def _has_lost_process(data_loader: DataLoader[Any]) -> bool:
    """DataLoader never replaces a persistent process, and has no public way to ask about them."""
    processes = getattr(getattr(data_loader, "_iterator", None), "_workers", ())
    return not all(process.is_alive() for process in processes)


class _Tasks:
    """The sampler. DataLoader gives its tasks to the processes in turn."""

    def __init__(self, share: Share) -> None:
        self._share = share
        self.run: tuple[int, int, int, list[Inbox]] = (0, 0, 0, [])

    def __iter__(self) -> Iterator[Task]:
        return self._of_run(*self.run)

    def _of_run(self, run: int, start: int, stop: int, inboxes: list[Inbox]) -> Iterator[Task]:
        share = self._share
        turns = itertools.cycle(range(share.processes or 1))
        for step in _steps(share, start, stop)[:: share.task_span // share.global_batch]:
            for process in itertools.islice(turns, share.processes if share.deals_lanes else 1):
                slot = inboxes[process].reserve() if inboxes else None
                yield Task(run, process, start, step, stop, slot)


class _Joined(Dataset[Any]):
    """The dataset of a rank that deals lanes: each step's batch, from all processes' parts."""

    def __init__(self, maker: Maker, stop: int, results: Iterator[Any], inboxes: list[Inbox]):
        self._maker, self._stop, self._results, self._inboxes = maker, stop, results, inboxes
        self._parts: list[Iterator[Any]] = []
        self._failure: Failure | None = None
        self._next_task = 0

    def _receive(self) -> None:
        self._parts = []
        parcels, failures = zip(*[next(self._results) for _ in self._inboxes])
        self._failure = min(filter(None, failures), key=lambda one: one.position, default=None)
        as_views = self._maker.collate_fn is None
        self._parts = [
            iter(inbox.unpack(parcel, as_views=as_views))
            for inbox, parcel in zip(self._inboxes, parcels)
        ]

    def __getitem__(self, step: int) -> Any:
        share = self._maker.share
        if step >= self._next_task:
            self._receive()
            self._next_task = step + share.task_span
        batch, parts = share.batch(step, self._stop), self._parts
        if self._failure and self._failure.position <= batch[-1]:
            self._failure.throw()
        return self._maker.collate([next(parts[i]) for i in share.readers(batch)], batch[0])


class Pipeline:
    """Lasts as long as its Loader, and so do persistent processes."""

    def __init__(self, maker: Maker, options: Mapping[str, Any]) -> None:
        share = maker.share
        self._maker, self._tasks = maker, _Tasks(share)
        # A whole batch is best left to DataLoader if it pins, which it does on a thread, or if the
        # caller's function collates, which may put the batch in shared memory by itself.
        self._is_packed = share.deals_lanes or bool(
            share.processes and maker.collate_fn is None and not options.get("pin_memory")
        )
        self._pinning = {k: v for k, v in options.items() if k in _PINNING and share.deals_lanes}
        own = {name: value for name, value in options.items() if name not in self._pinning}
        if own.get("generator") is None:
            # Each iteration draws from it, by default from the one that a model's dropout uses.
            own["generator"] = torch.Generator().manual_seed((maker.mix.seed or 0) ^ share.rank)
        own.update(sampler=self._tasks, collate_fn=_as_it_is, num_workers=share.processes)
        self._new_data_loader = partial(DataLoader, maker, batch_size=None, **own)
        self._data_loader = self._new_data_loader()
        self._runs = itertools.count()

    def run(self, start: int, stop: int) -> Iterator[Any]:
        """The rank's batches, of which there must be one. Earlier runs must not be read on."""
        share, run = self._maker.share, next(self._runs)
        if _has_lost_process(self._data_loader):
            self._data_loader = self._new_data_loader()
        # Besides the prefetched batches, one is arriving while the caller holds the last.
        slots = (self._data_loader.prefetch_factor or 0) + 2
        inboxes = [Inbox(slots) for _ in range(share.processes)] if self._is_packed else []
        self._tasks.run = run, start, stop, inboxes
        # A DataLoader that neither has processes nor pins would only add to each step's time.
        is_idle = not (share.processes or self._data_loader.pin_memory)
        results = map(self._maker.__getitem__, self._tasks) if is_idle else iter(self._data_loader)
        # The buffers are to go when the run does.
        self._tasks.run = run, start, stop, []
        if not share.deals_lanes:
            return self._whole(run, results, inboxes)
        parts = _Joined(self._maker, stop, results, inboxes)
        if not self._pinning.get("pin_memory"):
            return map(parts.__getitem__, _steps(share, start, stop))
        # This second DataLoader has no processes, and only pins.
        joined = DataLoader(
            parts,
            batch_size=None,
            sampler=_steps(share, start, stop),
            collate_fn=_as_it_is,
            generator=torch.Generator(),
            **self._pinning,
        )
        return iter(joined)

    def _whole(self, run: int, results: Iterator[Any], inboxes: list[Inbox]) -> Iterator[Any]:
        turns = itertools.cycle(inboxes)
        try:
            for result in results:
                if isinstance(result, Failure):
                    result.throw()
                yield next(turns).unpack(result, as_views=False) if inboxes else result
        finally:
            self._maker.close(run)
