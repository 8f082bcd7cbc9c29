"""Which columns a table's rows have: the chosen ones, those of its log, and its partitions."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable
from datetime import date, datetime, timezone
from decimal import Context, Decimal
from typing import Any, NamedTuple

from . import _core
from ._errors import Code, Error, from_note
from ._options import Columns

Example = dict[str, Any]
Completer = Callable[[Example], Example]


class TableFile(NamedTuple):
    path: str
    examples: int
    split: int
    shard: int


def _moment(text: str) -> datetime:
    # Before Python 3.11, fromisoformat() takes no Z, and only 3 or 6 digits of a second.
    padded = re.sub(r"\.(\d+)", lambda found: f".{found[1]:0<6.6}", text)
    return datetime.fromisoformat(padded.replace("Z", "+00:00"))


def _timestamp(text: str) -> datetime:
    moment = _moment(text)
    return moment.astimezone(timezone.utc) if moment.tzinfo else moment.replace(tzinfo=timezone.utc)


def _binary(text: str) -> bytes:
    """delta-rs escapes every byte, and Spark none."""
    if re.fullmatch(r"(\\u00[0-9A-Fa-f]{2})+", text):
        return bytes.fromhex(text.replace("\\u00", ""))
    return text.encode(errors="surrogateescape")


_PARSERS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("byte", "short", "integer", "long"), int),
    "string": str,
    "binary": _binary,
    "boolean": lambda text: {"true": True, "false": False}[text.lower()],
    "float": lambda text: struct.unpack("f", struct.pack("f", float(text)))[0],
    "double": float,
    "date": date.fromisoformat,
    "timestamp": _timestamp,
    "timestamp_ntz": _moment,
}


def _parse(text: str, kind: str) -> object:
    if found := re.fullmatch(r"decimal\((\d+), *(\d+)\)", kind):
        return Decimal(text).quantize(Decimal(f"1e-{found[2]}"), context=Context(int(found[1])))
    return _PARSERS[kind](text)


def _error(code: Code, message: str, hint: str | None = None) -> Error:
    return from_note((code, message, hint, None, None))


class TableColumns:
    """`dataset` is a handle. `names` are one file's columns."""

    def __init__(self, dataset: object, chosen: Columns) -> None:
        self.dataset, self.chosen = dataset, chosen
        columns = _core.dataset_columns(dataset)
        self._all = [name for name, _, _ in columns]
        self.partition_types = {name: kind for name, kind, stored in columns if stored is None}
        self._logged = {name: stored for name, _, stored in columns if stored is not None}
        self._last_sound: list[str] | None = None

    def _sources(self, names: list[str]) -> dict[str, str | None]:
        """Each column of a row, to the file's column that has its values, if one does."""
        if not self._logged:
            added = [name for name in self._all if name not in names]
            return {**{name: name for name in names}, **dict.fromkeys(added)}
        # Delta ignores the case of names.
        own = {name.lower(): name for name in names}
        found = {name: own.get(stored.lower()) for name, stored in self._logged.items()}
        return {name: found.get(name) for name in self._all}

    def to_read(self, names: list[str]) -> Columns:
        """None for all. It is never empty, since pyarrow needs a column to count rows."""
        if not (self.chosen or self._logged):
            return None
        sources = self._sources(names)
        found = (sources.get(name) for name in self.chosen or sources)
        return tuple(name for name in found if name is not None) or tuple(names[:1]) or None

    def require(self, path: str, names: list[str]) -> None:
        if names == self._last_sound:
            return
        sources = self._sources(names)
        for name in self.chosen or ():
            if name not in sources:
                hint = f"it has {', '.join(sources)}"
                raise _error(Code.NOT_FOUND, f"{path} has no column {name!r}", hint)
        if self._logged and not any(sources.values()):
            message = f"{path} has none of the columns that its table's log names"
            raise _error(Code.CONFLICT, message, f"it has {', '.join(names)}")
        self._last_sound = names

    def partition_value(self, file: TableFile, name: str) -> object:
        if (kind := self.partition_types.get(name)) is None:
            return None
        key = name.encode(errors="surrogateescape")
        text = _core.dataset_shard_partition(self.dataset, file.split, file.shard, key)
        try:
            return None if text is None else _parse(text, kind)
        except (ValueError, ArithmeticError, KeyError):
            message = f"the partition {name}={text} of {file.path} can't be read as {kind}"
            raise _error(Code.METADATA, message) from None

    def completer(self, file: TableFile, names: list[str]) -> Completer | None:
        """What makes a row of the table from one of the file. None if they are the same."""
        if not self._all:
            return None
        sources = self._sources(names)
        fields = [
            (name, source, self.partition_value(file, name) if source is None else None)
            for name in self.chosen or sources
            for source in [sources.get(name)]
        ]
        return lambda row: {
            name: value if source is None else row[source] for name, source, value in fields
        }
