"""Templates, patterns and streams of paths."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, cast

from . import _core
from ._errors import emit
from ._handle import Handle
from ._options import Path, Worker, options
from ._passwords import repr_hides_passwords
from ._storage import Storage, StorageOptions

Notation = Literal["pattern", "prefix", "braces", "glob", "regex"]

# Both are in the order of the library's enums.
_NOTATIONS = ("pattern", "prefix", "braces", "glob", "regex")
_FIELDS = ("dataset", "split", "file_format", "dir", "text")


class Paths(Iterator[str]):
    """A lazy stream of paths. `count`, its length, is how many it gives in all."""

    def __init__(self, capsule: object, *, warn: bool = True) -> None:
        self._capsule = capsule
        self.count, notes = _core.paths_describe(capsule)
        emit(notes if warn else ())

    def __len__(self) -> int:
        return self.count

    def __bool__(self) -> bool:
        """True even if it is empty, as an iterator is."""
        return True

    def __next__(self) -> str:
        path = _core.paths_next(self._capsule)
        if path is None:
            raise StopIteration
        return path


class Match(NamedTuple):
    dataset: str | None
    split: str | None
    file_format: str | None
    shard: int | None
    shards: int | None


@repr_hides_passwords
class Template(Handle):
    """A template of file names, and values for its variables."""

    __slots__ = ("_matcher",)
    _matcher: object

    def __init__(
        self,
        text: str = _core.DEFAULT_TEMPLATE,
        *,
        dataset: str | None = None,
        split: str | None = None,
        file_format: str | None = None,
        dir: Path | None = None,
    ) -> None:
        self._restore(dataset, split, file_format, dir, text)

    @property
    def dataset(self) -> str | None:
        return _core.template_get(self._capsule, 0)

    @property
    def split(self) -> str | None:
        return _core.template_get(self._capsule, 1)

    @property
    def file_format(self) -> str | None:
        return _core.template_get(self._capsule, 2)

    @property
    def dir(self) -> str | None:
        return _core.template_get(self._capsule, 3)

    @property
    def text(self) -> str:
        return cast(str, _core.template_get(self._capsule, 4))

    def replace(self, **fields: Path | None) -> Template:
        """A copy with other values for the constructor's arguments."""
        return Template(**{**dict(zip(_FIELDS, self._state())), **cast(Any, fields)})

    def format(self, index: int, shards: int | None = None) -> str:
        """The path of one shard."""
        return _core.template_format(self._capsule, index, shards)

    def paths(self, shards: int) -> Paths:
        """The paths of all shards."""
        return Paths(_core.template_paths(self._capsule, operator.index(shards)))

    def describe(
        self, notation: Notation, shards: int | None = None, *, index: int | None = None
    ) -> str:
        """One text that stands for all its paths."""
        if notation not in _NOTATIONS:
            raise ValueError(f"notation must be one of {_NOTATIONS}, not {notation!r}")
        text, notes = _core.template_describe(
            self._capsule, _NOTATIONS.index(notation), index, shards
        )
        emit(notes)
        return text

    def match(self, path: Path) -> Match | None:
        """Reads the last components of a path, if they fit."""
        if self._matcher is None:
            self._matcher = _core.matcher_new(self._capsule)
        found = _core.matcher_match(self._matcher, os.fsencode(path))
        return None if found is None else Match(*found)

    def __repr__(self) -> str:
        *values, text = self._state()
        given = "".join(f", {key}={value!r}" for key, value in zip(_FIELDS, values) if value)
        return f"Template({text!r}{given})"

    def _state(self) -> tuple[Any, ...]:
        return tuple(_core.template_get(self._capsule, i) for i in range(len(_FIELDS)))

    def _restore(self, *state: Any) -> None:
        self._matcher = None
        self._capsule = _core.template_parse(state[-1])
        for field, value in enumerate(state[:-1]):
            if value is not None:
                self._capsule = _core.template_with(self._capsule, field, os.fsencode(value))


@repr_hides_passwords
class Pattern(Handle):
    """name@N, name@*, braces, a::b and wildcards. Each iteration expands it anew."""

    __slots__ = ("_text",)
    _text: str

    def __init__(self, text: Path) -> None:
        self._restore(os.fsdecode(text))

    def expand(
        self,
        *,
        worker: Worker = None,
        drop_remainder: bool = False,
        shuffle: int | None = None,
        epoch: int | None = None,
        storage_options: StorageOptions = None,
    ) -> Paths:
        """Its paths, or one worker's share of them."""
        chosen = options(worker, None, drop_remainder, shuffle=shuffle, epoch=epoch)
        handle = chosen.handle(storage=Storage(storage_options))
        return Paths(_core.pattern_paths(self._capsule, handle))

    def __iter__(self) -> Paths:
        return self.expand()

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Pattern({self._text!r})"

    def _state(self) -> tuple[Any, ...]:
        return (self._text,)

    def _restore(self, *state: Any) -> None:
        (self._text,) = state
        self._capsule = _core.pattern_parse(os.fsencode(self._text))


def expand(
    pattern: Path | Pattern,
    *,
    worker: Worker = None,
    drop_remainder: bool = False,
    shuffle: int | None = None,
    epoch: int | None = None,
    storage_options: StorageOptions = None,
) -> Paths:
    """The paths of a pattern, lazily."""
    parsed = pattern if isinstance(pattern, Pattern) else Pattern(pattern)
    return parsed.expand(
        worker=worker,
        drop_remainder=drop_remainder,
        shuffle=shuffle,
        epoch=epoch,
        storage_options=storage_options,
    )
