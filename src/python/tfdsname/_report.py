"""What a check found."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple

from . import _core
from ._errors import emit

Progress = Callable[[int, int | None], object] | None


class Finding(NamedTuple):
    severity: Literal["error", "warning"]
    kind: str
    path: str
    message: str


class Report(NamedTuple):
    """It is true if it passed: if no finding is an error."""

    passed: bool
    findings: list[Finding]
    files: int
    records: int

    def __bool__(self) -> bool:
        return self.passed


def report_of(*results: _core._Report) -> Report:
    passed, findings, files, records, notes = zip(*results)
    emit(note for some in notes for note in some)
    found = [Finding(*finding) for some in findings for finding in some]
    return Report(all(passed), found, sum(files), sum(records))
