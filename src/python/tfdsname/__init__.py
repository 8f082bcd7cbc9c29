"""Finds, checks and shares out the shards of a dataset. See tfdsname-python(7)."""

import os

from . import _core
from ._check import ShardSet, check, check_names, collapse, index
from ._dataset import Dataset, Files, Listed, Plan, Row, Shard, Split, list_datasets, open_dataset
from ._errors import Code, DatasetWarning, Error, InputError, NotFoundError, StorageError
from ._records import Records
from ._reference import Reference, camel_case, parse, snake_case
from ._report import Finding, Report
from ._shards import Match, Paths, Pattern, Template, expand

__all__ = [
    "Code",
    "Dataset",
    "DatasetWarning",
    "Error",
    "Files",
    "Finding",
    "InputError",
    "Listed",
    "Match",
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
