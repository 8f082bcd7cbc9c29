"""A PyTorch loader for a mix, which resumes from one number on any number of ranks."""

from __future__ import annotations

import inspect
import math
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import torch.distributed as dist
from torch.utils.data import DataLoader

from . import _core, _options, _trainers
from ._batches import Collate, Maker, Share, Transform
from ._errors import Code, Error, bad_argument, warn
from ._loops import POSITIONS, Loops
from ._mix import Mix, is_first_of_job
from ._mix_reader import MixColumns
from ._options import Worker, _number
from ._pipeline import Pipeline

__all__ = ["Loader"]

_STATE_VERSION = 1
_STATE_KEYS = ("version", "position", "digests")


class Loader:
    """The batches of one rank. Step S is the mix's positions from S * G up to (S + 1) * G.

    G, the global batch, is `batch_size` times the number of ranks. Rank I of N gets the positions
    that leave I when divided by N, in rising order, whatever `num_workers` is. The rank comes from
    torch.distributed, whose group must exist by the first len() or loop. Where ranks share data, as
    in tensor parallelism, give `worker=(i, n)`.

    Each loop is `epochs` whole epochs, by default 1, of a mix that has exact passes. A finished
    loop is followed by the next, and an abandoned one starts again. The last step may be short, and
    `drop_last` omits it. If it has fewer examples than ranks, it borrows from the step before.

    `steps` is for any mix. It counts from position 0, also after a resume, and a second loop goes
    on where the first one stopped. tfdsname-loader(7) shows how to use trainers.

    `transform` takes an example and returns what is to be collated. It may be a mapping from each
    source's name to such a function. Before each call, `random`, NumPy's global generator and
    PyTorch's CPU generator are seeded from the mix's seed and the position. Before `collate_fn`
    they are seeded from the batch's first position. The caller's own generators stay as they were.
    `seed_transforms=False` skips all this seeding, which is quicker. A table's list of numbers is a
    tensor from the start. A memoryview, alone or in a dict, becomes one after the transform.

    `columns`, `decode` and `memory` are as in Mix.records(); each loader process has that memory.
    If it won't do, or the limit on open files won't, the constructor raises.

    Other options go to DataLoader, except for those that would change the order: `shuffle`,
    `sampler`, `batch_sampler` and `in_order=False`. Without lanes, each loader process makes whole
    batches. With lanes, the rank deals its lanes among them, and starts no more processes than it
    has lanes. It then collates and pins each batch itself, and examples must be picklable.

    An error is raised at the step that it belongs to, and leaves `position` at that step's start.
    """

    batch_sampler = None
    """Lightning reads it from whatever has a sampler."""

    def __init__(
        self,
        mix: Mix,
        batch_size: int,
        *,
        steps: int | None = None,
        epochs: int | None = None,
        transform: Transform | Mapping[str, Transform] | None = None,
        worker: Worker = None,
        columns: MixColumns = None,
        memory: int | None = None,
        decode: bool = False,
        seed_transforms: bool = True,
        drop_last: bool = False,
        num_workers: int = 0,
        collate_fn: Collate | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(mix, Mix):
            raise TypeError(f"mix must be a tfdsname.Mix, not {type(mix).__name__}")
        if collate_fn is not None and not callable(collate_fn):
            raise TypeError(f"collate_fn must be a function, not {collate_fn!r}")
        _refuse_options(options)
        size = _number("batch_size", batch_size, 1)
        self._mix, self._loops = mix, Loops(*_extent(mix, steps, epochs), size, drop_last)
        self._follows_group, self._processes = worker is None, num_workers
        transforms = _transforms(mix, transform)
        self._making = transforms, collate_fn, columns, memory, decode, seed_transforms
        self._options = options
        self._pipeline: Pipeline | None = None
        self._run: object = None
        self._become((_rank_in_group() or (0, 1)) if worker is None else worker)
        mix._warn_of_reading()

    @property
    def mix(self) -> Mix:
        return self._mix

    @property
    def batch_size(self) -> int:
        """That of one rank."""
        return self._share.batch_size

    @property
    def position(self) -> int:
        """The first position that no rank has handed out. Reading ahead does not move it."""
        return self._loops.position

    @property
    def epoch(self) -> int:
        """The number of the loop that is under way, or else of the next one, from 0."""
        return self._loops.next_epoch

    @property
    def sampler(self) -> _Sampler:
        """Has only set_epoch(), which is where trainers look for it."""
        return _Sampler(self)

    if not TYPE_CHECKING:

        @property
        def __class__(self):
            # All that Accelerator.prepare() does with a loader is to ask isinstance() about it.
            _trainers.join_accelerator(self, sys._getframe(1))
            return type(self)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_pipeline": None, "_run": None}

    def __len__(self) -> int:
        """The steps of a whole loop, which are the same on every rank and after a resume."""
        self._follow_group()
        return self._loops.length

    def __iter__(self) -> Iterator[Any]:
        self._follow_group()
        _trainers.refuse_wrapping()
        _trainers.refuse_validating_on(self)
        loops = self._loops
        _trainers.follow_lightning(self, loops)
        loops.begin()
        if not loops.steps_left and not (loops.is_loaded and loops.is_picked) and is_first_of_job():
            why = (
                "steps count from position 0, and each loop goes on from the last"
                if loops.steps
                else "drop_last omits the only one"
            )
            warn(Code.EMPTY, f"the loader has no step left at position {loops.position}; {why}")
        return _Iterator(self)

    def set_epoch(self, epoch: int) -> None:
        """Picks the loop of that number, from 0. A state just loaded from that loop still holds.

        With `steps`, loop E ends after (E + 1) * `steps` steps, and goes on from loop E - 1.
        """
        self._follow_group()
        _trainers.refuse_resume_by_count()
        self._loops.pick(_number("epoch", epoch))

    def state_dict(self) -> dict[str, Any]:
        """`version`, `position` and `digests`, which are the same on every rank after a step.

        It suits torch.save(), JSON and torch.distributed.checkpoint.
        """
        digests = self._mix._digests(self.position)
        return dict(zip(_STATE_KEYS, (_STATE_VERSION, self.position, digests)))

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next batch start at the state's position, also in a loop that is under way.

        The ranks, processes and batch size may have changed. With `steps`, as many full steps
        remain as `steps - position // G`. It raises InputError, and changes nothing, if the mix
        differs in anything that decided the earlier positions.
        """
        position, digests = _read_state(state)
        self._mix._require_same(position, digests)
        self._loops.load(position)

    def _follow_group(self) -> None:
        """A trainer may start the process group after the loader was made."""
        if not self._follows_group:
            return
        place = _rank_in_group()
        if place is None and self._share.ranks == 1:
            _refuse_launcher()
        elif place and place != (self._share.rank, self._share.ranks):
            self._become(place)

    def _become(self, worker: Worker) -> Pipeline:
        chosen = _options.options(worker, None, False)
        share = _share_of(self._mix, chosen, self._loops.batch_size, self._processes)
        maker = Maker(self._mix, chosen, share, *self._making)
        self._loops.ranks = share.ranks
        if self._loops.stop >= POSITIONS:
            raise bad_argument(f"the run would end at {self._loops.stop}, which is not below 2**63")
        # No process has more lanes than the first, so this raises if any would.
        maker.open(self.position, self._loops.stop, 0).close()
        self._pipeline = Pipeline(maker, self._options)
        self._share, self._run = share, None
        return self._pipeline


class _Sampler:
    def __init__(self, loader: Loader) -> None:
        self.set_epoch = loader.set_epoch


class _Iterator:
    """Starts reading anew after an error, a load, set_epoch(), or another iterator's step."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._batches: Iterator[Any] | None = None
        self._run = object()
        self._span = loader.position, loader.position
        self._has_ended = False
        self._epoch = loader._loops.epoch
        if loader._loops.steps_left:
            self._batches = self._start()

    def __iter__(self) -> _Iterator:
        return self

    def __next__(self) -> Any:
        loops = self._loader._loops
        if self._has_ended:
            raise StopIteration
        if self._run is not self._loader._run:
            loops.return_to(self._epoch, self._span[0])
        loops.settle()
        self._epoch = loops.epoch
        if not loops.steps_left:
            self._batches, self._has_ended = None, True
            raise StopIteration
        stop, after = loops.even_stop(), loops.after_step()
        is_current = self._run is self._loader._run and self._span == (loops.position, stop)
        if self._batches is None or not is_current:
            self._batches = self._start()
        batches, self._batches = self._batches, None
        try:
            batch = next(batches)
        except StopIteration as cause:
            raise RuntimeError(f"the batch at position {loops.position} did not come") from cause
        # No call comes between these, so an interrupt can't separate them.
        self._batches, self._span, loops.position = batches, (after, stop), after
        return batch

    def _start(self) -> Iterator[Any]:
        # The old processes end first, so that two sets never hold memory at once.
        self._batches = None
        loader = self._loader
        pipeline = loader._pipeline or loader._become((loader._share.rank, loader._share.ranks))
        loader._run, self._span = self._run, (loader.position, loader._loops.even_stop())
        return pipeline.run(*self._span)


def _refuse_options(options: Mapping[str, Any]) -> None:
    known = inspect.signature(DataLoader.__init__).parameters.keys() - {"self", "dataset"}
    for name, value in options.items():
        if (
            (name == "shuffle" and value)
            or (name in ("sampler", "batch_sampler") and value is not None)
            or (name == "in_order" and not value)
        ):
            raise bad_argument(
                f"{name} would change the order, which the mix alone decides",
                "leave it out; a mix with a seed is shuffled",
            )
        if name not in known:
            raise TypeError(f"Loader got an unexpected keyword argument {name!r}")


def _extent(mix: Mix, steps: int | None, epochs: int | None) -> tuple[int | None, int]:
    """The steps, or else the examples of a loop."""
    if steps is not None and epochs is not None:
        raise bad_argument("steps contradicts epochs")
    if steps is not None:
        return _number("steps", steps, 1), 0
    if epochs is None and not mix.has_passes:
        raise bad_argument("this mix has no exact passes, so a loader needs steps")
    if not mix.has_passes:
        raise bad_argument(
            "epochs needs a mix with exact passes: one source, or no weights, phases and lanes",
            "give steps",
        )
    return None, _number("epochs", 1 if epochs is None else epochs, 1) * mix.examples


def _rank_in_group() -> tuple[int, int] | None:
    if dist.is_available() and dist.is_initialized():
        return dist.get_rank(), dist.get_world_size()
    return None


def _refuse_launcher() -> None:
    # Some launchers set WORLD_SIZE without RANK.
    size = os.environ.get("WORLD_SIZE", "")
    counts = {"torch": int(size) if size.isdecimal() else 1}
    for launcher in "mpi", "slurm":
        with suppress(Error):
            counts[launcher] = _core.launcher_rank(launcher, 0)[1]
    for launcher, count in counts.items():
        if count > 1:
            raise bad_argument(
                f"the variables of {launcher} show {count} ranks but there is no process group, "
                "so all ranks would read the same examples",
                f"call init_process_group() first, or give worker={launcher!r}",
            )


def _share_of(mix: Mix, chosen: _options.Options, batch_size: int, num_workers: int) -> Share:
    # The library refuses a worker that is out of range.
    chosen.handle()
    rank, ranks = 0, 1
    for index, count in chosen.workers:
        rank, ranks = rank + ranks * index, ranks * count
    processes = _number("num_workers", num_workers)
    if mix.lanes:
        processes = min(processes, mix.lanes // math.gcd(ranks, mix.lanes))
    return Share(rank, ranks, batch_size, mix.lanes, processes)


def _transforms(
    mix: Mix, transform: Transform | Mapping[str, Transform] | None
) -> dict[str, Transform]:
    if transform is None:
        return {}
    if not isinstance(transform, Mapping):
        transform = dict.fromkeys(mix.sources, transform)
    for name, function in transform.items():
        if name not in mix.sources:
            names = ", ".join(map(repr, mix.sources))
            raise bad_argument(f"transform names {name!r}, but the sources are {names}")
        if not callable(function):
            raise TypeError(f"the transform of {name!r} must be a function, not {function!r}")
    for name in mix.sources:
        if name not in transform:
            raise bad_argument(f"transform has no function for the source {name!r}")
    return dict(transform)


def _read_state(state: Mapping[str, Any]) -> tuple[int, str]:
    if not isinstance(state, Mapping):
        raise TypeError(f"a loader's state is a dict, not {type(state).__name__}")
    version = state.get("version", _STATE_VERSION)
    if type(version) is not int or version != _STATE_VERSION:
        is_newer = type(version) is int and version > _STATE_VERSION
        raise bad_argument(
            f"the loader's state has version {version!r}, not {_STATE_VERSION}",
            "upgrade tfdsname" if is_newer else None,
        )
    if set(state) != set(_STATE_KEYS):
        raise bad_argument(f"a loader's state has the keys {list(_STATE_KEYS)}, not {list(state)}")
    position, digests = state["position"], state["digests"]
    if type(position) is not int or not 0 <= position < POSITIONS:
        raise bad_argument(
            f"the state's position must be an integer from 0 to 2**63 - 1, not {position!r}"
        )
    if not isinstance(digests, str):
        raise bad_argument(f"the state's digests must be a string, not {digests!r}")
    return position, digests
