"""The library's errors as exceptions, and its warnings as Python's."""

from __future__ import annotations

import enum
import sys
import warnings
from collections.abc import Iterable
from types import FrameType
from typing import TypeVar

from ._passwords import hide_passwords

Note = tuple[int, str, str | None, bytes | None, int | None]


class Code(enum.IntEnum):
    """The codes of tfdsname/error.h. Those from 100 on are warnings."""

    SYNTAX = 1
    RANGE = 2
    LIMIT = 3
    UNSET = 4
    ARGUMENT = 5
    NOT_FOUND = 6
    CONFLICT = 7
    METADATA = 8
    IO = 9
    CANCELLED = 10
    INTERRUPTED = 11
    DAMAGED = 12
    TRANSIENT = 13
    IGNORED = 100
    PASSED_OVER = 101
    NOTATION = 102
    EMPTY = 103
    LOST_SIGN = 104
    CUT_SHARD = 105
    DROPPED = 106
    DATA_DIR = 107
    PARTIAL_SET = 108
    NO_DEFAULT = 109
    AMBIGUOUS = 110
    BLOCKED = 111
    BROKEN_LINK = 112
    LAUNCHER = 113
    UNVERIFIED = 114
    GAP = 115
    REPEATED = 116
    UNREAD = 117
    LEFT_OUT = 118
    CHANGED = 119
    TABLE = 120
    SLOW = 121


class _Noted(Exception):
    code: Code
    message: str
    hint: str | None
    input: str | None
    offset: int | None
    """Where the fault is, as an index into `input`."""


class Error(_Noted):
    """The base of this package's exceptions."""


class InputError(Error, ValueError):
    """A bad name, template, pattern, index, argument, metadata file or shard."""


class NotFoundError(Error, FileNotFoundError, LookupError):
    """No such dataset, split, format or file."""


class StorageError(Error, OSError):
    """A place could not be read."""


class DatasetWarning(_Noted, UserWarning):
    """Something that did not stop the call."""


_Kind = TypeVar("_Kind", bound=_Noted)


def _build(kind: type[_Kind], note: Note) -> _Kind:
    code, message, hint, text, offset = note
    message, hint = hide_passwords(message), hint and hide_passwords(hint)
    made = kind(f"{message}; {hint}" if hint else message)
    made.code, made.message, made.hint = Code(code), message, hint
    made.input = None if text is None else text.decode(errors="surrogateescape")
    made.offset = None if text is None else len(text[:offset].decode(errors="surrogateescape"))
    return made


def from_note(note: Note) -> Error:
    kinds: dict[int, type[Error]] = {Code.NOT_FOUND: NotFoundError, Code.IO: StorageError}
    return _build(kinds.get(note[0], InputError), note)


def bad_argument(message: str, hint: str | None = None) -> Error:
    return from_note((Code.ARGUMENT, message, hint, None, None))


def emit(notes: Iterable[Note]) -> None:
    """Raises the first error among the notes, and warns of the rest at the caller's line."""
    for note in notes:
        if note[0] < Code.IGNORED:
            raise from_note(note)
        level = 1
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_globals.get("__package__") == __package__:
            level, frame = level + 1, frame.f_back
        warnings.warn(_build(DatasetWarning, note), stacklevel=level)


def warn(code: Code, message: str) -> None:
    emit([(code, message, None, None, None)])
