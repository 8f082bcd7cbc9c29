"""A PyTorch loader for a mix, which resumes from one number on any number of ranks."""

from __future__ import annotations

import inspect
import math
import os
from collections.abc import Iterator, Mapping
from typing import Any

import torch.distributed as dist
from torch.utils.data import DataLoader

from . import _options
from ._batches import Collate, Maker, Share, Transform
from ._errors import Code, bad_argument, warn
from ._mix import Mix, is_first_of_job
from ._mix_reader import MixColumns
from ._options import Worker, _number
from ._pipeline import Pipeline

__all__ = ["Loader"]

_STATE_VERSION = 1
_STATE_KEYS = ("version", "position", "digests")
_POSITIONS = 1 << 63


class Loader:
    """The batches of one rank. Step S is the mix's positions from S * G up to (S + 1) * G.

    G, the global batch, is `batch_size` times the number of ranks. Rank I of N gets the positions
    that leave I when divided by N, in rising order, whatever `num_workers` is. The rank comes from
    torch.distributed, so make the loader after init_process_group(). Where ranks share data, as in
    tensor parallelism, give `worker=(i, n)`.

    Give `steps` or `epochs`; both count from position 0, also after a resume. `epochs` is for a mix
    that has exact passes. Its last step may be short, and `drop_last` omits that step. A rank that
    has no example in it ends a step early, which draws a warning when iteration starts.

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

    Iterating goes on from `position`, so a second loop continues where the first one stopped. With
    `epochs`, a loop after one that ran to the end raises. An error is raised at the step that it
    belongs to, and leaves `position` at the start of that step.
    """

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
        self._mix, self._drop_last = mix, drop_last
        self._steps, self._end = _extent(mix, steps, epochs)
        self._follows_group = worker is None
        chosen = _options.options(_rank_in_group() if worker is None else worker, None, False)
        self._share = share = _share_of(mix, chosen, batch_size, num_workers)
        transforms = _transforms(mix, transform)
        maker = Maker(
            mix, chosen, share, transforms, collate_fn, columns, memory, decode, seed_transforms
        )
        self._move_to(0)
        # No process has more lanes than the first, so this raises if any would.
        maker.open(0, self._stop, 0).close()
        self._pipeline = Pipeline(maker, options)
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
        return self._position

    def __len__(self) -> int:
        """This rank's batches from position 0, or from the state that was last loaded."""
        return self._length

    def __iter__(self) -> Iterator[Any]:
        place = self._share.rank, self._share.ranks
        if self._follows_group and _has_group() and _rank_in_group() != place:
            raise bad_argument(
                "this loader was made for rank {} of {}, before the process group".format(*place),
                "make it after init_process_group(), or give worker=(index, count)",
            )
        if self._has_ended and self._steps is None:
            raise bad_argument(
                "this loader has given all its epochs, so another loop would get no example",
                "make a new one, or load a state from before the first loop",
            )
        if is_first_of_job():
            self._warn_of_the_end()
        return _Iterator(self)

    def state_dict(self) -> dict[str, Any]:
        """`version`, `position` and `digests`, which are the same on every rank after a step.

        It suits torch.save(), JSON and torch.distributed.checkpoint.
        """
        digests = self._mix._digests(self._position)
        return dict(zip(_STATE_KEYS, (_STATE_VERSION, self._position, digests)))

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next batch start at the state's position, also in a loop that is under way.

        The ranks, processes and batch size may have changed. With `steps`, as many full steps
        remain as `steps - position // G`. It raises InputError, and changes nothing, if the mix
        differs in anything that decided the earlier positions.
        """
        position, digests = _read_state(state)
        self._mix._require_same(position, digests)
        self._move_to(position)

    def _move_to(self, position: int) -> None:
        size = self._share.global_batch
        if self._steps is None:
            left = max(self._end - position, 0)
            left -= left % size if self._drop_last else 0
        else:
            left = max(self._steps - position // size, 0) * size
        if position + left >= _POSITIONS:
            raise bad_argument(f"the run would end at {position + left}, which is not below 2**63")
        self._position, self._stop = position, position + left
        self._length = -(-len(self._share.positions(position, self._stop)) // self.batch_size)
        self._run: object = None
        self._has_ended = False

    def _warn_of_the_end(self) -> None:
        left, ranks = self._stop - self._position, self._share.ranks
        last = left % self._share.global_batch
        if not left:
            warn(
                Code.EMPTY,
                f"the loader has no step left at position {self._position}; "
                "steps and epochs count from position 0, and each loop goes on from the last",
            )
        elif 0 < last < ranks:
            warn(
                Code.EMPTY,
                f"the last step has examples for only {last} of {ranks} ranks, so a collective "
                "in it would hang; drop_last=True omits it",
            )


class _Iterator:
    """Starts anew from the loader's position after an error, a load, or another iterator's step."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._batches: Iterator[Any] | None = None
        self._run = object()
        if self._has_batch():
            self._batches = self._start()

    def __iter__(self) -> _Iterator:
        return self

    def __next__(self) -> Any:
        loader = self._loader
        if not self._has_batch():
            # The other ranks may have had one more step.
            loader._position, self._batches = loader._stop, None
            loader._has_ended = True
            raise StopIteration
        if self._batches is None or self._run is not loader._run:
            self._batches = self._start()
        batches, self._batches = self._batches, None
        try:
            batch = next(batches)
        except StopIteration as cause:
            raise RuntimeError(f"the batch at position {loader._position} did not come") from cause
        self._batches = batches
        loader._position = min(loader._position + loader._share.global_batch, loader._stop)
        return batch

    def _has_batch(self) -> bool:
        return bool(self._loader._share.batch(self._loader._position, self._loader._stop))

    def _start(self) -> Iterator[Any]:
        # The old processes end first, so that two sets never hold memory at once.
        self._batches = None
        loader = self._loader
        loader._run = self._run
        return loader._pipeline.run(loader._position, loader._stop)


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
    """The steps, or else the position at which the epochs end."""
    if steps is not None and epochs is not None:
        raise bad_argument("steps contradicts epochs")
    if steps is not None:
        return _number("steps", steps, 1), 0
    if epochs is None:
        raise bad_argument("a mix is endless, so a loader needs steps or epochs")
    if not mix.has_passes:
        raise bad_argument(
            "epochs needs a mix with exact passes: one source, or no weights, phases and lanes",
            "give steps",
        )
    return None, _number("epochs", epochs, 1) * mix.examples


def _has_group() -> bool:
    return bool(dist.is_available() and dist.is_initialized())


def _rank_in_group() -> tuple[int, int]:
    if _has_group():
        return dist.get_rank(), dist.get_world_size()
    ranks = os.environ.get("WORLD_SIZE", "")
    if ranks.isdecimal() and int(ranks) > 1:
        raise bad_argument(
            f"WORLD_SIZE is {ranks} but there is no process group, so all ranks would read the "
            "same examples",
            "make the loader after init_process_group(), or give worker=(index, count)",
        )
    return 0, 1


def _share_of(mix: Mix, chosen: _options.Options, batch_size: int, num_workers: int) -> Share:
    # The library refuses a worker that is out of range.
    chosen.handle()
    rank, ranks = 0, 1
    for index, count in chosen.workers:
        rank, ranks = rank + ranks * index, ranks * count
    processes = _number("num_workers", num_workers)
    if mix.lanes:
        processes = min(processes, mix.lanes // math.gcd(ranks, mix.lanes))
    return Share(rank, ranks, _number("batch_size", batch_size, 1), mix.lanes, processes)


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
    if type(position) is not int or not 0 <= position < _POSITIONS:
        raise bad_argument(
            f"the state's position must be an integer from 0 to 2**63 - 1, not {position!r}"
        )
    if not isinstance(digests, str):
        raise bad_argument(f"the state's digests must be a string, not {digests!r}")
    return position, digests
