"""Templates, patterns and streams of paths."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterator, Mapping
from types import MappingProxyType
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

    def shards(self) -> Iterator[tuple[str, str | None, int | None]]:
        """The remaining paths as (path, split, index). Only a dataset's shards have a split."""
        return ((path, *_core.paths_identify(self._capsule)) for path in self)


class _MatchFields(NamedTuple):
    dataset: str | None
    split: str | None
    file_format: str | None
    shard: int | None
    shards: int | None


class Match(_MatchFields):
    """The parts of a path. It unpacks to five fields, and `variables` has the user's own."""

    variables: Mapping[str, str] = MappingProxyType({})

    def __eq__(self, other: object) -> bool:
        return tuple(self) == (tuple(other) if isinstance(other, Match) else other) and (
            self.variables == getattr(other, "variables", self.variables)
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return super().__hash__()

    def __repr__(self) -> str:
        fields = super().__repr__()
        return f"{fields[:-1]}, variables={self.variables!r})" if self.variables else fields


@repr_hides_passwords
class Template(Handle):
    """A template of file names, and values for its variables."""

    __slots__ = ("_matcher", "_variables")
    _matcher: object
    _variables: dict[str, str | None]
    _STATE_VERSION = 2
    _FOR_TFDS = False

    def __init__(
        self,
        text: str = _core.DEFAULT_TEMPLATE,
        *,
        dataset: str | None = None,
        split: str | None = None,
        file_format: str | None = None,
        dir: Path | None = None,
        start: int = 0,
        variables: Mapping[str, str | None] | None = None,
    ) -> None:
        self._restore(dataset, split, file_format, dir, text, start, variables or ())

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

    @property
    def start(self) -> int:
        """The number in the path of the shard with index 0."""
        return _core.template_start(self._capsule)

    @property
    def variables(self) -> dict[str, str | None]:
        """The user's own variables, each with its value or None."""
        return dict(self._variables)

    def replace(self, **fields: Path | int | Mapping[str, str | None] | None) -> Template:
        """A copy with other values for the constructor's arguments."""
        return Template(**{**self._arguments(), **fields})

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
        if found is None:
            return None
        fields, values = found
        match = Match(*fields)
        if values:
            match.variables = dict(zip(self._variables, values))
        return match

    def __repr__(self) -> str:
        arguments = self._arguments()
        text = arguments.pop("text")
        given = "".join(f", {key}={value!r}" for key, value in arguments.items() if value)
        return f"Template({text!r}{given})"

    def _arguments(self) -> dict[str, Any]:
        *fields, start, values = self._state()
        return dict(zip(_FIELDS, fields), start=start, variables=dict(values))

    def _state(self) -> tuple[Any, ...]:
        fields = (_core.template_get(self._capsule, i) for i in range(len(_FIELDS)))
        values = tuple(pair for pair in self._variables.items() if pair[1] is not None)
        return (*fields, self.start, values)

    def _upgraded(self, version: int, state: tuple[Any, ...]) -> tuple[Any, ...]:
        return (*state, 0, ()) if version == 1 else state

    def _restore(self, *state: Any) -> None:
        *fields, text, start, values = state
        capsule = _core.template_parse(text, self._FOR_TFDS)
        for field, value in enumerate(fields):
            if value is not None:
                capsule = _core.template_with(capsule, field, os.fsencode(value))
        for name, value in dict(values).items():
            capsule = _core.template_with_variable(capsule, name, value)
        self._capsule = _core.template_with_start(capsule, operator.index(start))
        self._matcher = None
        self._variables = {}
        while pair := _core.template_variable(capsule, len(self._variables)):
            self._variables[pair[0]] = pair[1]


class TfdsTemplate(Template):
    """A template with TFDS's own syntax and answers."""

    __slots__ = ()
    _FOR_TFDS = True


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
