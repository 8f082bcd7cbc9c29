"""The examples of a mix's Parquet and Arrow sources, in the order of a walk.

The only state that counts is the list of steps not yet taken. The windows, cursors and threads
follow from it, so they are simply made anew after a fork, or if Ctrl-C cuts into their planning.
"""

from __future__ import annotations

import os
import threading
from bisect import bisect_right
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from . import _core
from ._crew import Crew
from ._errors import Code, Error, Note, bad_argument, from_note
from ._options import Columns
from ._source import is_url
from ._storage import Storage
from ._table_columns import Completer, Example, TableColumns, TableFile
from ._table_cursor import Cursor, Part
from ._table_layouts import Sizes, Step
from ._table_rows import UNCONVERTIBLE, to_row
from ._tables import Tables, unconvertible

# How far it reads ahead: in steps, and in bytes beyond the one window that each lane may hold.
_STEPS_AT_ONCE, _STEPS_AHEAD, _BYTES_AHEAD = 1024, 4096, 64 << 20
_LOCAL_THREADS, _STORE_THREADS = 4, 16
_LOCAL_STEP_BYTES, _STORE_STEP_BYTES, _MOST_STEP_ROWS = 128 << 10, 512 << 10, 4096
# For a source whose first file can't be read here.
_USUAL_SIZES = Sizes(stream=2 << 20, example=1024)
# For the files that can't seek, in a source whose first file can.
_GROUPS_BUDGET = 64 << 20
# The Python and C++ objects around one column of one part.
_COLUMN_COST = 640

_CLOSED = "the reader is closed"

_WalkStep = tuple[int, int, int, int, int, int, int, int]
_START = itemgetter(0)


class _Source(NamedTuple):
    tables: Tables
    step: Step
    file_bytes: int
    example_bytes: int
    can_seek: bool
    is_local: bool


def _survey(tables: Tables, first: TableFile) -> _Source:
    """Only a missing column is an error here. Any other waits for the position that meets it."""
    is_local = not is_url(first.path)
    step_bytes = _LOCAL_STEP_BYTES if is_local else _STORE_STEP_BYTES
    sizes, fixed, overhead, can_seek = _USUAL_SIZES, 0, 0, False
    known = None
    with suppress(Error):
        known = tables.learn(first)
    if known and first.examples:
        tables.require_columns(known)
        rows = known.layout.rows
        group = rows.index(max(rows))
        with suppress(Error), tables.blamed(known, group):
            file, layout = tables.open(known)
            with file:
                sizes = layout.measure(file, group, step_bytes)
            fixed = layout.cost + (file.size if known.compression else 0)
            can_seek = layout.can_seek and is_local and not known.compression
            part_rows = min(rows[group], step_bytes // sizes.example + 1)
            overhead = _COLUMN_COST * len(tables.columns.chosen or layout.names) // part_rows
    step = Step(min(step_bytes // sizes.example + 1, _MOST_STEP_ROWS), step_bytes)
    # A window may begin and end within a step, and then keeps all of both alive.
    file_bytes = fixed + sizes.stream + 2 * min(step.rows, first.examples) * sizes.example
    return _Source(tables, step, file_bytes, sizes.example + overhead, can_seek, is_local)


class _Piece:
    """The examples of one window that lie in one file."""

    def __init__(self, file: TableFile, skip: int, take: int, window: tuple[int, int]) -> None:
        self.file, self.skip, self.take, self.window = file, skip, take, window
        self.parts: list[Part] | None = None
        self.complete: Completer | None = None
        self._loading = threading.Lock()
        self._loading.acquire()

    def finish(self, parts: list[Part]) -> None:
        self.parts = parts
        self._loading.release()

    def example(self, number: int) -> Example:
        while self.parts is None:
            self._loading.acquire()
        start, columns, failure = self.parts[bisect_right(self.parts, number, key=_START) - 1]
        if failure:
            raise failure
        try:
            row = to_row(columns, number - start)
        except UNCONVERTIBLE as cause:
            raise unconvertible(self.file.path, cause) from None
        return self.complete(row) if self.complete else row


class _Loader:
    """Loads the pieces of one lane of one source, in the order in which they were asked for."""

    def __init__(self, source: _Source, crew: Crew) -> None:
        self._source, self._crew = source, crew
        self._asked: deque[_Piece] = deque()
        self._lock = threading.Lock()
        # By path, each with the window that it last read, and the examples left in its file.
        self._cursors: dict[str, tuple[Cursor, tuple[int, int], int]] = {}

    def ask(self, piece: _Piece) -> None:
        self._asked.append(piece)
        self._crew.give(self._load_next)

    def _load_next(self) -> None:
        with self._lock:
            piece = self._asked.popleft()
            try:
                parts = self._load(piece)
            except BaseException as failure:
                self._cursors.clear()
                parts = [Part(piece.skip, [], failure)]
            piece.finish(parts)

    def _load(self, piece: _Piece) -> list[Part]:
        self._require_wanted()
        (path, examples, _, _), (epoch, window) = piece.file, piece.window
        # A shuffled window may draw on its second file before its first, so for the length of that
        # window the lane keeps both. Otherwise it would decode the first one's group again.
        self._cursors = {
            name: (cursor, last, left)
            for name, (cursor, last, left) in self._cursors.items()
            if name == path or (left and (epoch, window - 1) <= last <= (epoch, window))
        }
        if path in self._cursors:
            cursor = self._cursors[path][0]
        else:
            tables = self._source.tables
            cursor = Cursor(tables, tables.know(piece.file), self._source.step)
        piece.complete = cursor.known.complete
        stop, parts = piece.skip + piece.take, []
        self._cursors[path] = (cursor, piece.window, examples - stop)
        for part in cursor.read(piece.skip, stop):
            self._require_wanted()
            parts.append(part)
        return parts

    def _require_wanted(self) -> None:
        if self._crew.is_dismissed:
            raise _DismissedError


class _DismissedError(Exception):
    """The piece was given up, which says nothing about its file."""


class _Lane:
    """One lane of one source, as far as it has been planned."""

    def __init__(self, loader: _Loader, window: tuple[int, int]) -> None:
        self.loader, self.window = loader, window
        self.pieces: dict[tuple[int, int, int], _Piece] = {}
        self.is_first_window = True


class _Schedule:
    """The pieces that the next steps draw on. It does not outlive a fork."""

    def __init__(self, jobs: int) -> None:
        self.process = os.getpid()
        self.is_sound = True
        """False while it is being extended, and so after an exception in that."""
        self.crew = Crew(self, jobs)
        self.lanes: dict[tuple[int, int], _Lane] = {}
        self.pieces: deque[_Piece | None] = deque()
        """One for each of the first steps; None where the example is read by itself."""
        self.early: deque[tuple[int, int]] = deque()
        """The position and size of each piece that is held before its window begins."""


class MixTables:
    """Only one thread at a time may call it."""

    def __init__(
        self,
        mix: object,
        formats: Mapping[int, str],
        storage: Storage,
        columns: Mapping[int, Columns],
        lanes: int | None,
        is_shuffled: bool,
    ) -> None:
        """`formats` has the table sources, by their numbers."""
        self._mix, self._lanes = mix, lanes or 1
        self._is_random = is_shuffled and not lanes
        self._tables = {
            source: Tables(
                file_format,
                storage,
                TableColumns(_core.mix_dataset(mix, source), columns.get(source)),
                _GROUPS_BUDGET,
            )
            for source, file_format in formats.items()
        }
        self._sources: dict[int, _Source] = {}
        self._walk: object = None
        self._jobs = 0
        # Steps go from the walk to the first list, and those of tables on to the second.
        self._fetched: list[list[_WalkStep]] = []
        self._steps: deque[_WalkStep] = deque()
        self._plan_at = -1
        self._schedule: _Schedule | None = None
        self._held: dict[tuple[int, int], _Piece] = {}
        self._failure: Note | None = None

    def needs(self, source: int) -> tuple[int, int]:
        """The memory of an open file and of an example, which is 0 if none has to be held."""
        known = self._source(source)
        is_unheld = self._is_random and known.can_seek
        return known.file_bytes, 0 if is_unheld else known.example_bytes

    def start(self, walk: object, jobs: int) -> None:
        """It steps through `walk` ahead of take(), so nothing else may use that walk."""
        self._walk, self._jobs = walk, jobs

    def take(self) -> Example:
        """The example of the next position that belongs to a table. A failure stays."""
        if self._failure:
            raise from_note(self._failure)
        schedule = self._schedule
        if not (schedule and schedule.is_sound and schedule.process == os.getpid()):
            schedule = self._begin()
        if not schedule.pieces or self._steps[0][0] >= self._plan_at:
            self._plan(schedule)
        position, source, _, row, number, _, _, _ = self._steps[0]
        try:
            if piece := schedule.pieces[0]:
                example = piece.example(number)
            else:
                example = self._tables[source].read_one(self._file(source, row), number)
        except Error as cause:
            message = f"position {position}: example {number}: {cause.message}"
            self._failure = (cause.code, message, cause.hint, None, None)
            schedule.crew.dismiss()
            raise from_note(self._failure) from None
        except _DismissedError:
            raise bad_argument(_CLOSED) from None
        # Unlike a call of popleft(), this lets no signal handler run once the example is taken.
        del self._steps[0], schedule.pieces[0]
        return example

    def close(self) -> None:
        self._failure = self._failure or (Code.ARGUMENT, _CLOSED, None, None, None)
        schedule, self._schedule = self._schedule, None
        self._held, self._tables, self._sources = {}, {}, {}
        if schedule and schedule.process == os.getpid():
            schedule.crew.dismiss()
            schedule.crew.wait()

    def _file(self, source: int, row: int) -> TableFile:
        return TableFile(*_core.mix_row(self._mix, source, row))

    def _source(self, source: int) -> _Source:
        if source not in self._sources:
            self._sources[source] = _survey(self._tables[source], self._file(source, 0))
        return self._sources[source]

    def _begin(self) -> _Schedule:
        # The pieces that are held whole are worth keeping, and a child shares their memory.
        self._held = {
            key: piece
            for key, piece in self._held.items()
            if piece.parts and not any(part.failure for part in piece.parts)
        }
        if self._schedule:
            self._schedule.crew.dismiss()
        is_local = not any(is_url(self._file(source, 0).path) for source in self._tables)
        usual = min(_LOCAL_THREADS, len(os.sched_getaffinity(0))) if is_local else _STORE_THREADS
        self._schedule = _Schedule(self._jobs or usual)
        return self._schedule

    def _fetch(self) -> bool:
        """Gets more steps, of which none need be a table's. It may be cut short and run again."""
        if not self._fetched:
            # Within extend(), no signal handler can run between the call and the keeping of it.
            self._fetched.extend(map(_core.walk_steps, [self._walk], [_STEPS_AT_ONCE]))
        steps = self._fetched[0]
        last = self._steps[-1][0] if self._steps else -1
        self._steps.extend([step for step in steps if step[1] in self._tables and step[0] > last])
        del self._fetched[0]
        return bool(steps)

    def _plan(self, schedule: _Schedule) -> None:
        """Asks for the pieces of as many steps as the limits allow, and at least of the first."""
        # Looking further only once for each call bounds the search if tables are rare or over.
        if self._fetched or len(self._steps) < _STEPS_AHEAD:
            while self._fetch() and not self._steps:
                pass
        if not self._steps:
            raise IndexError("the walk has no more positions in tables")
        schedule.is_sound = False
        now, early = self._steps[0][0], schedule.early
        while early and early[0][0] <= now:
            early.popleft()
        room = _BYTES_AHEAD - sum(size for _, size in early)
        for step in islice(self._steps, len(schedule.pieces), None):
            if (size := self._add(schedule, step, room if step[0] > now else None)) is None:
                break
            room -= size
        soon = self._steps[min(len(schedule.pieces) - 1, _STEPS_AT_ONCE // 4)][0]
        is_full = len(schedule.pieces) < len(self._steps)
        self._plan_at = min(soon, early[0][0]) if is_full and early else soon
        schedule.is_sound = True

    def _add(self, schedule: _Schedule, step: _WalkStep, room: int | None) -> int | None:
        """Plans a step. Gives how much of the room that took, or None if there is too little."""
        position, number, epoch, row, _, window, skip, take = step
        source = self._source(number)
        if self._is_random:
            piece = None if source.can_seek else self._held.get((number, row))
            if not (piece or source.can_seek):
                piece = self._held[number, row] = _Piece(
                    self._file(number, row), skip, take, (0, 0)
                )
                _Loader(source, schedule.crew).ask(piece)
            schedule.pieces.append(piece)
            return 0
        key, size = (number, position % self._lanes), 0
        if not (lane := schedule.lanes.get(key)):
            lane = schedule.lanes[key] = _Lane(_Loader(source, schedule.crew), (epoch, window))
        is_new_window = lane.window != (epoch, window)
        if is_new_window or not (piece := lane.pieces.get((row, skip, take))):
            if room is not None and (is_new_window or not lane.is_first_window):
                size = take * source.example_bytes
                if size > room:
                    return None
                schedule.early.append((position, size))
            if is_new_window:
                lane.window, lane.pieces, lane.is_first_window = (epoch, window), {}, False
            piece = _Piece(self._file(number, row), skip, take, lane.window)
            lane.pieces[row, skip, take] = piece
            lane.loader.ask(piece)
        schedule.pieces.append(piece)
        return size
