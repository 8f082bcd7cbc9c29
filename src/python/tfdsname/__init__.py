"""Finds, checks and shares out the shards of a dataset. See tfdsname-python(7)."""

import importlib
import os
from types import ModuleType
from typing import TYPE_CHECKING

from . import _core
from ._check import ShardSet, check, check_names, collapse, index
from ._dataset import Dataset, Files, Listed, Plan, Row, Shard, Split, list_datasets, open_dataset
from ._errors import Code, DatasetWarning, Error, InputError, NotFoundError, StorageError
from ._mix import Draw, Mix
from ._records import Records
from ._reference import Reference, camel_case, parse, snake_case
from ._report import Finding, Report
from ._shards import Match, Paths, Pattern, Template, expand

__all__ = [
    "Code",
    "Dataset",
    "DatasetWarning",
    "Draw",
    "Error",
    "Files",
    "Finding",
    "InputError",
    "Listed",
    "Match",
    "Mix",
    "NotFoundError",
    "Paths",
    "Pattern",
    "Plan",
    "Records",
    "Reference",
    "Report",
    "Row",
    "Shard",
    "ShardSet",
    "Split",
    "StorageError",
    "Template",
    "camel_case",
    "check",
    "check_names",
    "collapse",
    "expand",
    "get_include",
    "index",
    "list_datasets",
    "open_dataset",
    "parse",
    "snake_case",
]
__version__ = _core.VERSION


def get_include() -> str:
    """The directory of tfdsname_python.h, for extensions that use these objects' handles."""
    return os.path.join(os.path.dirname(__file__), "include")


if not TYPE_CHECKING:

    def __getattr__(name: str) -> ModuleType:
        """tfdsname.torch imports PyTorch, so it is itself imported only on request."""
        if name == "torch":
            return importlib.import_module(".torch", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
