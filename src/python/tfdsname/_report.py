"""How far a check reads, and what it found."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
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

    deep: bool = False
    full: bool = False
    require: Level = None
    jobs: int = 0
    progress: Progress = None

    def using(self, options: object) -> _core._Reading:
        if self.require not in _LEVELS:
            raise bad_argument(f"require must be 'structure' or 'checksum', not {self.require!r}")
        return options, self.deep, self.full, _LEVELS.index(self.require), self.jobs, self.progress


class Finding(NamedTuple):
    severity: Literal["error", "warning"]
    kind: str
    path: str
    message: str


class _ReportFields(NamedTuple):
    passed: bool
    findings: list[Finding]
    files: int
    records: int


class Report(_ReportFields):
    """It is true if it passed: if no finding is an error."""

    # Callers unpack the fields, so these are none. The pickles of earlier releases lack them.
    by_name: int | None = None
    by_structure: int | None = None
    by_checksum: int | None = None
    bytes_read: int | None = None
    written: str | None = None
    """The index that index() wrote."""
    _capsule: object = None
    _refetch: list[str] | None = None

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
        if self._capsule is not None:
            return list(Paths(_core.report_refetch(self._capsule)))
        if self._refetch is None:
            raise bad_argument(
                "this report has no list of files to fetch again", "check each target by itself"
            )
        return list(self._refetch)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        if (capsule := state.pop("_capsule", None)) is not None:
            with contextlib.suppress(Error):  # a list over the library's limit is over ours
                paths = Paths(_core.report_refetch(capsule), warn=False)
                state["_refetch"] = list(paths) if paths.count <= _MOST_PICKLED_PATHS else None
        return state


def report_of(*capsules: object) -> Report:
    passed, findings, tallies, written, notes = zip(*map(_core.report_describe, capsules))
    emit(note for some in notes for note in some)
    files, records, *more = (sum(column) for column in zip(*tallies))
    found = [Finding(*finding) for some in findings for finding in some]
    report = Report(all(passed), found, files, records)
    report.by_name, report.by_structure, report.by_checksum, report.bytes_read = more
    # The paths of several would be relative to different directories.
    if len(capsules) == 1:
        report._capsule, report.written = capsules[0], written[0]
    return report
