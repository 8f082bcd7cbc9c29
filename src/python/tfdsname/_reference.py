"""References and names."""

from __future__ import annotations

import functools
import os
from typing import Any, cast

from . import _core
from ._handle import Handle
from ._options import Path
from ._passwords import repr_hides_passwords

Value = str | int | float | bool

_PARTS = ("namespace", "name", "config", "version")
_WITHOUT_VERSION, _WITH_KWARGS = 1, 2


@functools.total_ordering
@repr_hides_passwords
class Reference(Handle):
    """[namespace:]name[/config][:version][/key=value,...], ordered by name first."""

    __slots__ = ()

    def __init__(self, text: str) -> None:
        self._capsule = _core.reference_parse(text)

    @property
    def namespace(self) -> str | None:
        return _core.reference_get(self._capsule, 0)

    @property
    def name(self) -> str:
        return cast(str, _core.reference_get(self._capsule, 1))

    @property
    def config(self) -> str | None:
        return _core.reference_get(self._capsule, 2)

    @property
    def version(self) -> str | None:
        return _core.reference_get(self._capsule, 3)

    @property
    def kwargs(self) -> dict[str, Value]:
        return _core.reference_kwargs(self._capsule)

    def replace(self, **parts: str | None) -> Reference:
        """A copy with another namespace, name, config or version. None removes one."""
        made = Reference.__new__(Reference)
        made._capsule = self._capsule
        for part, value in parts.items():
            if part not in _PARTS:
                raise TypeError(f"a reference has no part {part!r}; see with_kwargs()")
            made._capsule = _core.reference_with(made._capsule, _PARTS.index(part), value)
        return made

    def with_kwargs(self, /, **kwargs: Value | None) -> Reference:
        """A copy with these kwargs set. None removes one."""
        made = self.replace()
        for key, value in kwargs.items():
            text = None if value is None else str(value)
            made._capsule = _core.reference_with_kwarg(made._capsule, key, text)
        return made

    def canonical(self, *, version: bool = True) -> str:
        """Its text without kwargs. str() keeps them."""
        return _core.reference_format(self._capsule, 0 if version else _WITHOUT_VERSION)

    def dir(self, data_dir: Path) -> str:
        """Where an exact version belongs. It touches no file."""
        return _core.reference_dir(self._capsule, os.fsencode(data_dir))

    def __str__(self) -> str:
        return _core.reference_format(self._capsule, _WITH_KWARGS)

    def __repr__(self) -> str:
        return f"Reference({str(self)!r})"

    def __lt__(self, other: Reference) -> bool:
        if not isinstance(other, Reference):
            return NotImplemented
        order = _core.reference_compare(self._capsule, other._capsule)
        return order < 0 if order else str(self) < str(other)

    def _state(self) -> tuple[Any, ...]:
        return (str(self),)

    def _restore(self, *state: Any) -> None:
        self._capsule = _core.reference_parse(*state)


def parse(text: str) -> Reference:
    """Takes a reference apart. It touches no file."""
    return Reference(text)


def snake_case(name: str) -> str:
    """FooBARBaz to foo_bar_baz."""
    return _core.name_convert(name, False)


def camel_case(name: str) -> str:
    """foo_bar to FooBar."""
    return _core.name_convert(name, True)


def format_kwarg(reference: str) -> str | None:
    """The file format that a reference asks for."""
    value = Reference(reference).kwargs.get("file_format")
    return None if value is None else str(value)
