"""What the objects around a C handle share."""

from __future__ import annotations

import pickle
from typing import Any, TypeVar

_Self = TypeVar("_Self", bound="Handle")


class Handle:
    """It never changes, so a copy is the object itself, and a pickle is what it was made from."""

    __slots__ = ("_capsule",)
    _capsule: object
    _STATE_VERSION = 1

    @property
    def capsule(self) -> object:
        """A PyCapsule that owns the C handle, which lives as long as the capsule does."""
        return self._capsule

    def _state(self) -> tuple[Any, ...]:
        raise NotImplementedError

    def _key(self) -> tuple[Any, ...]:
        """The part of its state that says which object it is."""
        return self._state()

    def _restore(self, *state: Any) -> None:
        raise NotImplementedError

    def __getstate__(self) -> tuple[Any, ...]:
        return (self._STATE_VERSION, *self._state())

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if state[0] not in range(1, self._STATE_VERSION + 1):
            raise pickle.UnpicklingError(
                f"this {type(self).__name__} has state version {state[0]}; upgrade tfdsname"
            )
        self._restore(*self._upgraded(state[0], state[1:]))

    def _upgraded(self, version: int, state: tuple[Any, ...]) -> tuple[Any, ...]:
        return state

    def __copy__(self: _Self) -> _Self:
        return self

    def __deepcopy__(self: _Self, memo: object) -> _Self:
        return self

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, type(self)) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())
