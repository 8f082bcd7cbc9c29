"""Makes a rank's batches, or its loader processes' parts of them."""

from __future__ import annotations

import contextlib
import copy
import importlib.util
import itertools
import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

import torch
from torch._utils import ExceptionWrapper
from torch.utils.data import Dataset, default_collate
from torch.utils.data._utils.collate import collate, default_collate_fn_map

from ._errors import Error, bad_argument
from ._mix import Mix
from ._mix_reader import MixColumns
from ._options import Options
from ._packing import Outbox, Slot
from ._planned import TABLE_FORMATS
from ._seeding import generators_kept, seeder

Transform = Callable[[Any], Any]
Collate = Callable[[list[Any]], Any]

# From this many examples on, sending a part costs little beside making it.
_PART_EXAMPLES = 128
_HAS_NUMPY = importlib.util.find_spec("numpy") is not None

# By a memoryview's format.
_DTYPES = {
    "?": "bool",
    "b": "int8",
    "h": "int16",
    "i": "int32",
    "q": "int64",
    "l": f"int{sys.maxsize.bit_length() + 1}",
    "B": "uint8",
    "H": "uint16",
    "I": "uint32",
    "Q": "uint64",
    "e": "float16",
    "f": "float32",
    "d": "float64",
    "Zf": "complex64",
    "Zd": "complex128",
}


class Share(NamedTuple):
    """Which positions of a step are a rank's, and which of its processes reads each."""

    rank: int
    ranks: int
    batch_size: int
    lanes: int | None
    processes: int
    """0 if the rank reads for itself."""

    @property
    def global_batch(self) -> int:
        return self.batch_size * self.ranks

    @property
    def deals_lanes(self) -> bool:
        """Whether every process makes a part of each batch."""
        return bool(self.lanes and self.processes)

    @property
    def task_span(self) -> int:
        """How many positions a task covers. Small parts of several steps are sent together."""
        steps = self.processes * _PART_EXAMPLES // self.batch_size if self.deals_lanes else 1
        return self.global_batch * max(min(steps, self.processes), 1)

    def positions(self, start: int, stop: int) -> range:
        return range(start + (self.rank - start) % self.ranks, stop, self.ranks)

    def batch(self, start: int, stop: int) -> range:
        return self.positions(start, stop)[: self.batch_size]

    def readers(self, batch: range) -> list[int]:
        """With dealt lanes, the process that tfdsname_walk_deal() gives each position to."""
        lanes, processes = self.lanes or 1, self.processes
        apart = math.gcd(self.ranks, lanes)
        return [position % lanes // apart % processes for position in batch]

    def part(self, start: int, stop: int, process: int) -> Sequence[int]:
        batch = self.positions(start, min(stop, start + self.task_span))
        if not self.deals_lanes:
            return batch
        return [p for p, reader in zip(batch, self.readers(batch)) if reader == process]


class Task(NamedTuple):
    """All that changes between iterations is here, as a persistent process sees nothing else."""

    run: int
    """Tasks of one run and process follow each other without a gap."""
    process: int
    origin: int
    """Where the run began."""
    start: int
    stop: int
    slot: Slot | None
    """None if the result is to be returned as it is."""


class Failure(NamedTuple):
    """DataLoader would raise a new exception, with a traceback as its message and no code."""

    position: int
    error: Error | ExceptionWrapper

    def throw(self) -> NoReturn:
        if isinstance(self.error, ExceptionWrapper):
            self.error.reraise()  # type: ignore[no-untyped-call]
            raise AssertionError
        # The error itself would be in a circle with its traceback, which keeps the processes alive.
        raise copy.copy(self.error)


def _as_tensor(array: memoryview, source: str) -> torch.Tensor:
    if array.format not in _DTYPES:
        raise bad_argument(
            f"source {source!r} has arrays of format {array.format!r}, which PyTorch lacks",
            "convert them in a transform",
        )
    dtype, shape = getattr(torch, _DTYPES[array.format]), array.shape or ()
    if not array.nbytes:
        return torch.empty(shape, dtype=dtype, device="cpu")
    is_usable = array.c_contiguous and not array.readonly
    flat = torch.frombuffer(array if is_usable else bytearray(array), dtype=dtype)
    return flat if len(shape) == 1 else flat.view(shape)


def _column_value(value: Any) -> Any:
    """An array becomes a tensor, and so do nested lists of arrays that have one shape."""
    if type(value) is not list:
        return torch.from_numpy(value) if type(value).__name__ == "ndarray" else value
    items = list(map(_column_value, value))
    shapes = {item.shape if type(item) is torch.Tensor else None for item in items}
    return torch.stack(items) if len(shapes) == 1 and None not in shapes else items


def _stack_privately(tensors: Sequence[torch.Tensor], **_: object) -> torch.Tensor:
    """In a loader process, default_collate() would stack into new shared memory."""
    return torch.stack(list(tensors))


class Maker(Dataset[Any]):
    """The dataset of the DataLoader, which asks it for tasks in place of numbers."""

    def __init__(
        self,
        mix: Mix,
        chosen: Options,
        share: Share,
        transforms: Mapping[str, Transform],
        collate_fn: Collate | None,
        columns: MixColumns,
        memory: int | None,
        decode: bool,
        seeds: bool,
    ) -> None:
        self.mix, self._chosen, self.share = mix, chosen, share
        self._transforms, self.collate_fn = transforms, collate_fn
        self._columns, self._memory, self._decode, self._seeds = columns, memory, decode, seeds
        self._run: tuple[int, int] | None = None
        self._tables = {n for n, kind in zip(mix._names, mix._formats) if kind in TABLE_FORMATS}
        self._items: Any = None
        self._outbox = Outbox()

    def open(self, start: int, stop: int, process: int) -> Any:
        processes = self.share.processes
        deal = (process, processes, self.share.batch_size) if processes else None
        jobs = 1 if processes else 0
        mix, how = self.mix, (self._columns, self._memory, jobs, self._decode)
        return mix._read(mix._names, self._chosen, start, stop, deal, *how, _HAS_NUMPY, defers=True)

    def close(self, run: int) -> None:
        if self._run and self._run[0] == run:
            self._items.close()
            self._run = self._items = None

    def __getitem__(self, task: Task) -> Any:
        """A batch, packed if the task has a slot.

        With dealt lanes it is the packed examples, and any Failure that cut them short.
        """
        positions = self.share.part(task.start, task.stop, task.process)
        examples: list[Any] = []
        failure = None
        try:
            if self._run != (task.run, task.process):
                if self._run:
                    self.close(self._run[0])
                self._items = self.open(task.origin, task.stop, task.process)
                self._run, self._outbox = (task.run, task.process), Outbox()
            seeds_caller = self._seeds and self._transforms and not self.share.processes
            with generators_kept() if seeds_caller else contextlib.nullcontext():
                examples.extend(self._examples(positions))
        except Exception as error:
            if not (self.share.deals_lanes or (self.share.processes and isinstance(error, Error))):
                raise
            where = f"in DataLoader worker process {task.process}"
            sent = error if isinstance(error, Error) else ExceptionWrapper(where=where)  # type: ignore[no-untyped-call]
            failure = Failure(positions[len(examples)] if positions else task.start, sent)
        if task.slot and self.share.deals_lanes:
            return self._outbox.pack(examples, task.slot), failure
        if failure:
            return failure
        if task.slot is None:
            return self.collate(examples, positions[0])
        stacking = {**default_collate_fn_map, torch.Tensor: _stack_privately}
        return self._outbox.pack(collate(examples, collate_fn_map=stacking), task.slot)

    def collate(self, examples: list[Any], position: int) -> Any:
        if self.collate_fn is None:
            return default_collate(examples)
        if not self._seeds:
            return self.collate_fn(examples)
        with generators_kept():
            seeder(self.mix.seed, "collate")(position)
            return self.collate_fn(examples)

    def _with_rows(self, count: int) -> Iterator[Any]:
        """The next items. The rows that the reader deferred are read together, which is quicker."""
        items: list[Any] = []
        failure = None
        try:
            items.extend(itertools.islice(self._items, count))
        except Error as error:
            failure = copy.copy(error)
        runs: dict[Any, list[Any]] = {}
        for _, _, example in items:
            if type(example) is tuple:
                runs.setdefault(example[0], []).append(example[1])
        rows = {}
        for tables, own in runs.items():
            with contextlib.suppress(Error):
                rows[tables] = iter(tables.take(own))
        for position, source, example in items:
            if type(example) is tuple:
                found = rows.get(example[0])
                example = next(found) if found else self._alone(position)
            yield position, source, example
        if failure:
            raise copy.copy(failure)

    def _alone(self, position: int) -> Any:
        """After rows failed together, this raises for the one that is at fault."""
        how = self._columns, self._memory, 1, self._decode, _HAS_NUMPY
        reader = self.mix._read(None, self._chosen, position, position + 1, None, *how)
        with contextlib.closing(reader):
            return next(reader)

    def _examples(self, positions: Sequence[int]) -> Iterator[Any]:
        transforms, tables = self._transforms, self._tables
        seed_all = seeder(self.mix.seed, "transform") if transforms and self._seeds else None
        read = self._with_rows(len(positions)) if tables else self._items
        items = itertools.chain(read, [(None, None, None)])
        for wanted, (position, source, example) in zip(positions, items):
            if position != wanted:
                raise RuntimeError(f"the loader read position {position} in place of {wanted}")
            if source in tables:
                example = {name: _column_value(value) for name, value in example.items()}
            if seed_all:
                seed_all(position)
            if transforms:
                try:
                    example = transforms[source](example)
                except Exception as error:
                    if sys.version_info >= (3, 11):
                        error.add_note(f"in the transform of position {position}, of {source!r}")
                    raise
            if type(example) is memoryview:
                example = _as_tensor(example, source)
            elif type(example) is dict and memoryview in map(type, example.values()):
                example = {
                    name: _as_tensor(value, source) if type(value) is memoryview else value
                    for name, value in example.items()
                }
            yield example
