"""Stand-ins for the types from elsewhere in TFDS that its naming module hands out."""

from __future__ import annotations

import functools
import operator
import os
import pathlib
import re
from collections.abc import Callable
from typing import Any, cast

from . import _core
from ._passwords import repr_hides_passwords

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")


@functools.total_ordering
class Version:
    """An exact version. Like TFDS's, it compares with strings, and is not equal to None."""

    def __init__(self, version: Version | str) -> None:
        text = str(version) if isinstance(version, Version) else version
        if not _core.version_matches(text, "*.*.*"):
            raise ValueError(f"{text!r} is not an exact version, such as 1.2.3")
        self.major, self.minor, self.patch = map(int, text.split("."))

    @classmethod
    def is_valid(cls, version: Version | str | None) -> bool:
        return version is not None and _core.version_matches(str(version), "*.*.*")

    def match(self, other_version: str) -> bool:
        """Whether it fits a version that may have wildcards."""
        Version(other_version.replace("*", "0"))
        return _core.version_matches(str(self), other_version)

    def _operand(self, other: object) -> Version:
        if not isinstance(other, str | Version):
            raise AssertionError(f"a version can't be compared with {other!r}")
        return Version(other)

    def __eq__(self, other: object) -> bool:
        return other is not None and self.tuple == self._operand(other).tuple

    def __lt__(self, other: Version | str) -> bool:
        return self.tuple < self._operand(other).tuple

    def __hash__(self) -> int:
        return hash(str(self))

    def __str__(self) -> str:
        return ".".join(map(str, self.tuple))

    def __repr__(self) -> str:
        return f"Version('{self}')"

    @property
    def tuple(self) -> tuple[int, int, int]:
        return (self.major, self.minor, self.patch)


def _ordering(holds: Callable[[Any, Any], bool]) -> Callable[..., bool]:
    """Exact versions go by their numbers, and come before any other text."""

    def rank(text: str) -> tuple[bool, object]:
        return (False, Version(text).tuple) if Version.is_valid(text) else (True, text)

    def compare(left: object, right: object) -> bool:
        if not isinstance(right, str | Version):
            return cast(bool, NotImplemented)
        return holds(rank(str(left)), rank(str(right)))

    return compare


class VersionText(Version, str):
    """A reference's exact version: a str in TFDS 4.9.9, and a Version in TFDS 4.8.3.

    It compares with "latest" or "1.*.*" without raising, as a str does. Pickles hold its name.
    """

    def __new__(cls, version: Version | str) -> VersionText:
        return str.__new__(cls, Version(version))

    __eq__, __ne__ = _ordering(operator.eq), _ordering(operator.ne)
    __lt__, __le__ = _ordering(operator.lt), _ordering(operator.le)
    __gt__, __ge__ = _ordering(operator.gt), _ordering(operator.ge)

    def __hash__(self) -> int:
        return hash(str(self))


@functools.total_ordering
@repr_hides_passwords
class Url(os.PathLike[str]):
    """A path under a scheme://, whose two slashes pathlib would turn into one. It does no I/O."""

    def __init__(self, scheme: str, rest: pathlib.PurePosixPath) -> None:
        self._scheme, self._rest = scheme, rest

    @property
    def name(self) -> str:
        return self._rest.name

    @property
    def parent(self) -> Url:
        return Url(self._scheme, self._rest.parent)

    def __truediv__(self, other: str | os.PathLike[str]) -> Url:
        return Url(self._scheme, self._rest / other)

    def __fspath__(self) -> str:
        return self._scheme + (str(self._rest) if self._rest.parts else "")

    __str__ = __fspath__

    def __repr__(self) -> str:
        return f"Url({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return str(self) == os.fspath(other) if isinstance(other, os.PathLike) else NotImplemented

    def __lt__(self, other: os.PathLike[str]) -> bool:
        return str(self) < os.fspath(other)

    def __hash__(self) -> int:
        return hash(str(self))


AnyPath = pathlib.Path | Url


def to_path(path: str | os.PathLike[str]) -> AnyPath:
    text = os.fspath(path)
    scheme = _SCHEME.match(text)
    return (
        Url(scheme[0], pathlib.PurePosixPath(text[scheme.end() :]))
        if scheme
        else pathlib.Path(text)
    )
