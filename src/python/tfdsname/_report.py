"""How far a check reads, and what it found."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import InitVar, dataclass, fields
from typing import Any, Literal, NamedTuple

from . import _core
from ._errors import Error, bad_argument, emit
from ._shards import Paths

Progress = Callable[[int, int | None], object] | None
Level = Literal["structure", "checksum"] | None

_LEVELS = (None, "structure", "checksum")  # in the order of the library's enum
_MOST_PICKLED_PATHS = 1_000_000


class Reading(NamedTuple):
    """The arguments that all checks share."""

    deep: bool | None = None
    full: bool = False
    require: Level = None
    jobs: int = 0
    progress: Progress = None

    def using(self, options: object) -> _core._Reading:
        if self.require not in _LEVELS:
            raise bad_argument(f"require must be 'structure' or 'checksum', not {self.require!r}")
        deep = True if self.full else None if self.deep is None else bool(self.deep)
        return options, deep, _LEVELS.index(self.require), self.jobs, self.progress


class Finding(NamedTuple):
    severity: Literal["error", "warning"]
    kind: str
    path: str
    message: str


@dataclass(frozen=True)
class Report:
    """It is true if it passed: if no finding is an error.

    A count is None in a report from the pickle of a release that lacked it.
    """

    passed: bool
    findings: list[Finding]
    files: int
    records: int
    by_name: int | None = None
    by_structure: int | None = None
    by_checksum: int | None = None
    bytes_read: int | None = None
    bytes_unread: int | None = None
    """What a quick check left unread."""
    written: str | None = None
    """The index that index() wrote."""
    _refetch: InitVar[object] = None
    """The library's report, a pickle's list of paths, or None. replace() passes it on."""

    def __new__(cls, *values: object, **named: object) -> Report:
        # Up to 0.3.0, a pickle holds the first four fields as arguments of __new__().
        report = super().__new__(cls)
        vars(report).update(zip((field.name for field in fields(cls)), values))
        return report

    def __post_init__(self, _refetch: object) -> None:
        vars(self)["_refetch"] = _refetch

    def __bool__(self) -> bool:
        return self.passed

    @property
    def errors(self) -> int:
        return sum(finding.severity == "error" for finding in self.findings)

    @property
    def warnings(self) -> int:
        return len(self.findings) - self.errors

    def refetch(self) -> list[str]:
        """The files that are missing or damaged, from the target if that was one directory."""
        # They are spelled out only on demand, as one finding can stand for billions.
        source = vars(self).get("_refetch")
        if source is None:
            raise bad_argument(
                "this report has no list of files to fetch again", "check each target by itself"
            )
        return list(source if isinstance(source, list) else Paths(_core.report_refetch(source)))

    def refetch_indexes(self) -> dict[str, int | None]:
        """The same files, each with its shard's index if it has one. A pickle drops these."""
        source = vars(self).get("_refetch")
        if source is None or isinstance(source, list):
            raise bad_argument(
                "this report has no indexes of files to fetch again",
                "check each target by itself, and ask before pickling the report",
            )
        return {path: index for path, _, index in Paths(_core.report_refetch(source)).shards()}

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        if not isinstance(state.get("_refetch"), list | None):
            capsule = state.pop("_refetch")
            with contextlib.suppress(Error):  # a list over the library's limit is over ours
                paths = Paths(_core.report_refetch(capsule), warn=False)
                state["_refetch"] = list(paths) if paths.count <= _MOST_PICKLED_PATHS else None
        return state


def report_of(*capsules: object, strict: bool = False) -> Report:
    described = [_core.report_describe(capsule, strict) for capsule in capsules]
    passed, findings, tallies, written, notes = zip(*described)
    emit(note for some in notes for note in some)
    files, records, by_name, by_structure, by_checksum, read, unread = map(sum, zip(*tallies))
    return Report(
        passed=all(passed),
        findings=[Finding(*finding) for some in findings for finding in some],
        files=files,
        records=records,
        by_name=by_name,
        by_structure=by_structure,
        by_checksum=by_checksum,
        bytes_read=read,
        bytes_unread=unread,
        written=written[0],
        # The paths of several would be relative to different directories.
        _refetch=capsules[0] if len(capsules) == 1 else None,
    )
