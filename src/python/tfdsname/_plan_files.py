"""Which file holds each of a plan's examples."""

from __future__ import annotations

import itertools
import os
from bisect import bisect_right

from . import _core
from ._planned import Planned
from ._table_columns import TableFile


class PlanFiles:
    def __init__(self, planned: Planned) -> None:
        about = planned.opened.description
        self._planned = planned
        self._dir = about.dir if planned.is_relative else ""
        self._places = {split[0]: i for i, split in enumerate(about.splits)}
        rows, self.examples, _ = _core.plan_describe(planned.plan)
        takes = (_core.plan_row(planned.plan, i)[2] for i in range(rows))
        self.starts = [0, *itertools.accumulate(takes)]

    def row_of(self, number: int) -> int:
        return bisect_right(self.starts, number) - 1

    def row(self, row: int) -> tuple[TableFile, int, int]:
        """The file, and how many of its examples to skip and to take."""
        path, skip, take, split, shard = _core.plan_row(self._planned.plan, row)
        place = self._places[split]
        examples = _core.dataset_shard(self._planned.dataset, place, shard)[0]
        assert examples is not None  # or there would be no plan
        return TableFile(os.path.join(self._dir, path), examples, place, shard), skip, take
