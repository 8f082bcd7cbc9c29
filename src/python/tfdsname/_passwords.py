"""Keeps the passwords of URLs out of the texts that the library does not write."""

from __future__ import annotations

import re
from typing import TypeVar

_PASSWORD = re.compile(r"(://[^/ :]*:)[^/ ]*@")
_Class = TypeVar("_Class", bound=type)


def hide_passwords(text: str) -> str:
    return _PASSWORD.sub(r"\1***@", text)


def repr_hides_passwords(cls: _Class) -> _Class:
    """For a class whose repr shows a path."""
    whole = vars(cls)["__repr__"]
    setattr(cls, "__repr__", lambda self: hide_passwords(whole(self)))  # noqa: B010
    return cls
