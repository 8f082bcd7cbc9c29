"""Keyword arguments as the library's options. Options.handle() alone makes those."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from . import _core
from ._errors import NotFoundError, bad_argument, emit
from ._storage import DEFAULT, Storage

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
DataDirs = Path | Iterable[Path] | None
Namespaces = Mapping[str, Path] | None
Place = tuple[int, int] | str
Worker = Place | Sequence[Place] | None
Resume = Iterable[tuple[int, int | Iterable[int]]] | None
Where = str | Iterable[str] | Mapping[str, object] | None
Unit = Literal["examples", "files"] | None

# Both are in the order of the library's enums.
_UNITS = (None, "examples", "files")
_RANK_IN_JOB, _RANK_IN_NODE, _NODE_IN_JOB = range(3)
Columns = tuple[str, ...] | None


class View(NamedTuple):
    """Which config and partitions are meant, and what an example is. Pickles hold these."""

    config: str | None = None
    tokens: int | None = None
    dtype: str | None = None
    where: tuple[str, ...] = ()
    header: bool | None = None
    quotes: bool | None = None


PLAIN = View()


def _literal(value: object) -> str:
    """A key or value, as a condition spells it."""
    if value is None or (isinstance(value, Iterable) and not isinstance(value, str)):
        raise TypeError(f"where takes one value for each key, not {value!r}")
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return "".join(f"%{ord(one):02X}" if one in "%=!<>/ " else one for one in text)


def _conditions(where: Where) -> tuple[str, ...]:
    if isinstance(where, Mapping):
        return tuple(f"{_literal(key)}={_literal(value)}" for key, value in where.items())
    given = () if where is None else (where,) if isinstance(where, str) else tuple(where)
    if not all(isinstance(one, str) for one in given):
        raise TypeError(f"where takes conditions such as 'day>=9', or a dict, not {where!r}")
    return given


def view_of(
    config: str | None,
    tokens: int | None,
    dtype: str | None,
    where: Where = None,
    header: bool | None = None,
    quotes: bool | None = None,
) -> View:
    for name, choice in ("header", header), ("quotes", quotes):
        # In pandas, header=0 means that there is one.
        if not isinstance(choice, bool | None):
            raise TypeError(f"{name} must be True, False or None, not {choice!r}")
    for name, text in ("config", config), ("dtype", dtype):
        if not isinstance(text, str | None):
            raise TypeError(f"{name} must be a name, not {text!r}")
    if dtype is not None and tokens is None:
        raise bad_argument("dtype needs tokens, the number of tokens in an example")
    return View(
        config,
        None if tokens is None else _number("tokens", tokens, 1),
        dtype,
        _conditions(where),
        header,
        quotes,
    )


def data_dirs(data_dir: DataDirs) -> Iterable[Path]:
    return [data_dir] if isinstance(data_dir, str | bytes | os.PathLike) else data_dir or ()


class Options(NamedTuple):
    """Plain values, so that a plan can keep and pickle them. New fields go last."""

    workers: tuple[tuple[int, int], ...] = ()
    by: Unit = None
    drop_remainder: bool = False
    split_map: tuple[tuple[str, str], ...] = ()
    relative: bool = False
    node: tuple[int, int] | None = None
    shuffle: int | None = None
    epoch: int = 0
    batch: int | None = None
    pad: bool = False
    resume: tuple[tuple[int, tuple[int, ...]], ...] = ()

    def handle(
        self,
        data_dir: DataDirs = None,
        file_format: str | None = None,
        manifest: Path | None = None,
        *,
        index_splits: Iterable[tuple[str, bytes | tuple[bytes, ...]]] = (),
        namespaces: Namespaces = None,
        storage: Storage = DEFAULT,
        view: View = PLAIN,
    ) -> object:
        if self.by not in _UNITS:
            raise ValueError(f"by must be 'examples' or 'files', not {self.by!r}")
        made = _core.options_new(
            file_format, self.relative, _UNITS.index(self.by), self.drop_remainder
        )
        _core.options_set_storage(made, storage)
        _core.options_set_cache(made, *storage.cache)
        _core.options_set_view(made, view.config, view.tokens or 0, view.dtype)
        _core.options_set_csv(made, view.header, view.quotes)
        for condition in view.where:
            _core.options_add_where(made, os.fsencode(condition))
        for index, count in self.workers:
            _core.options_add_worker(made, index, count)
        if self.node:
            _core.options_set_node(made, *self.node)
        if self.shuffle is not None:
            _core.options_set_shuffle(made, self.shuffle, self.epoch)
        if self.batch or self.pad:
            _core.options_set_batch(made, self.batch or 1, self.pad)
        for count, done in self.resume:
            _core.options_add_resume(made, count, done)
        for old, new in self.split_map:
            _core.options_map_split(made, old, new)
        for one in data_dirs(data_dir):
            _core.options_add_data_dir(made, os.fsencode(one))
        if not isinstance(namespaces, Mapping | None):
            raise TypeError(f"namespaces must map names to data dirs, not be {namespaces!r}")
        for name, place in (namespaces or {}).items():
            _core.options_set_namespace(made, name, os.fsencode(place))
        if manifest is not None:
            _core.options_set_manifest(made, os.fsencode(manifest))
        for name, files in index_splits:
            if isinstance(files, bytes):
                _core.options_add_index_split(made, name, files)
            else:
                _core.options_add_index_files(made, name, files)
        return made


def _number(name: str, value: int, least: int = 0) -> int:
    # As a seed, False would shuffle.
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    number = operator.index(value)
    if not least <= number < 1 << 64:
        raise bad_argument(f"{name} must be from {least} to 2**64 - 1, not {number}")
    return number


def _place(name: str, place: Any, rank: int) -> tuple[int, int]:
    if isinstance(place, str):
        try:
            return _core.launcher_rank(place, rank)
        except NotFoundError as cause:
            raise bad_argument(cause.message, f"{name} also takes (index, count)") from None
    if not isinstance(place, Iterable):
        raise TypeError(f"{name} must be (index, count) or a launcher's name, not {place!r}")
    index, count = place
    return operator.index(index), operator.index(count)


def _levels(worker: Worker) -> Sequence[object]:
    if worker is None:
        return ()
    if isinstance(worker, str):
        return [worker]
    if not isinstance(worker, Sequence):
        raise TypeError("worker must be (index, count), a launcher's name, or a sequence of those")
    return [worker] if worker and not isinstance(worker[0], Sequence) else worker


def _interruption(pair: Any) -> tuple[int, tuple[int, ...]]:
    if not isinstance(pair, Sequence) or isinstance(pair, str | bytes) or len(pair) != 2:
        raise TypeError("resume must be a list of (workers, [examples, ...])")
    workers, done = pair
    counts = done if isinstance(done, Iterable) else [done]
    return _number("resume's workers", workers), tuple(_number("resume's count", k) for k in counts)


def options(
    worker: Worker,
    by: Unit,
    drop_remainder: bool,
    split_map: Mapping[str, str] | None = None,
    relative: bool = False,
    *,
    node: Place | None = None,
    shuffle: int | None = None,
    epoch: int | None = None,
    batch: int | None = None,
    pad: bool = False,
    resume: Resume = None,
) -> Options:
    """A launcher's name becomes numbers here, so a pickle means the same share in any process."""
    if epoch is not None and shuffle is None:
        raise bad_argument("epoch needs shuffle", "all epochs have one order without a seed")
    levels = _levels(worker)
    rank = _RANK_IN_JOB if node is None else _RANK_IN_NODE
    chosen = Options(
        tuple(_place("worker", level, rank) for level in levels),
        by,
        drop_remainder,
        tuple((split_map or {}).items()),
        relative,
        None if node is None else _place("node", node, _NODE_IN_JOB),
        None if shuffle is None else _number("shuffle", shuffle),
        0 if epoch is None else _number("epoch", epoch),
        None if batch is None else _number("batch", batch, 1),
        bool(pad),
        tuple(map(_interruption, () if resume is None else resume)),
    )
    for depth, level in enumerate(levels):
        if isinstance(level, str):
            emit(_core.launcher_warnings(level, chosen.handle(), depth))
    return chosen


def chosen_columns(columns: Sequence[str] | None) -> Columns:
    if columns is None:
        return None
    names = tuple(dict.fromkeys(columns))
    if isinstance(columns, str) or not all(isinstance(name, str) for name in names):
        raise TypeError(f"columns must be a list of names, not {columns!r}")
    if not names:
        raise bad_argument("columns is empty", "leave it out to read all of them")
    return names
