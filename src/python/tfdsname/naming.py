"""A stand-in for tensorflow_datasets.core.naming of TFDS 4.9.9. See tfdsname-tfds(7)."""

from __future__ import annotations

import dataclasses
import functools
import operator
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from . import _core
from ._compat import AnyPath, Version, VersionText, to_path
from ._errors import Code, InputError
from ._passwords import repr_hides_passwords
from ._shards import Match, Template, TfdsTemplate

__all__ = [
    "DEFAULT_FILENAME_TEMPLATE",
    "DatasetName",
    "DatasetReference",
    "FilenameInfo",
    "ShardedFileTemplate",
    "Value",
    "Version",
    "camelcase_to_snakecase",
    "filename_prefix_for_name",
    "filename_prefix_for_split",
    "filenames_for_dataset_split",
    "filepaths_for_dataset_split",
    "filepattern_for_dataset_split",
    "is_valid_dataset_and_class_name",
    "is_valid_dataset_name",
    "parse_builder_name_kwargs",
    "reference_for",
    "references_for",
    "snake_to_camelcase",
]

DEFAULT_FILENAME_TEMPLATE = _core.DEFAULT_TEMPLATE
Value = str | int | float | bool
_PathLike = str | os.PathLike[str]


@dataclasses.dataclass(frozen=True, order=True, init=False, repr=False)
class DatasetName:
    """A name and its namespace, from "namespace:name" or from the two keywords."""

    namespace: str | None
    name: str

    def __init__(
        self,
        namespace_name: str | None = None,
        *,
        namespace: str | None = None,
        name: str | None = None,
    ) -> None:
        if namespace_name:
            if namespace or name or namespace_name.count(":") > 1:
                raise ValueError("give 'namespace:name', or else the keywords namespace and name")
            before, colon, name = namespace_name.rpartition(":")
            namespace = before if colon else None
        fields = self.__dict__
        fields["namespace"], fields["name"] = namespace, name

    def __str__(self) -> str:
        return f"{self.namespace}:{self.name}" if self.namespace else self.name

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"


@functools.lru_cache(maxsize=1024)
def _shared_name(namespace: str | None, name: str) -> DatasetName:
    """It is frozen, and making one takes longer than the parse."""
    return DatasetName(namespace=namespace, name=name)


def _accepts(parse: Callable[[str], object], text: str) -> bool:
    try:
        parse(text)
    except ValueError:
        return False
    return True


def is_valid_dataset_name(name_str: str) -> bool:
    """Whether it is a reference."""
    return _accepts(_core.reference_parse, name_str)


def is_valid_dataset_and_class_name(name_str: str) -> bool:
    """Whether it is a bare name."""
    return _accepts(_core.name_validate, name_str)


def parse_builder_name_kwargs(
    name: str, **builder_kwargs: Any
) -> tuple[DatasetName, dict[str, Any]]:
    """A reference's name, and the rest of it as kwargs. Giving one again is a TypeError."""
    namespace, bare, config, version, kwargs = _core.reference_parts(name)
    if config is not None:
        kwargs["config"] = config
    if version is not None:
        kwargs["version"] = version
    return _shared_name(namespace, bare), dict(
        **kwargs, **builder_kwargs
    ) if builder_kwargs else kwargs


@repr_hides_passwords
@dataclasses.dataclass(order=True)
class DatasetReference:
    """The parts of a reference, where it is stored, and other names for its splits."""

    dataset_name: str
    namespace: str | None = None
    config: str | None = None
    version: str | Version | None = None
    data_dir: _PathLike | None = None
    split_mapping: Mapping[str, str] | None = None
    info_filenames: set[str] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.version, str | Version) and Version.is_valid(self.version):
            self.version = VersionText(self.version)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of 0.1.0 has a plain Version."""
        vars(self).update(state)
        if type(self.version) is Version:
            self.version = VersionText(self.version)

    def tfds_name(self, include_version: bool = True) -> str:
        """Its text."""
        name = DatasetName(namespace=self.namespace, name=self.dataset_name)
        tail = [("/", self.config), (":", include_version and self.version)]
        return str(name) + "".join(f"{mark}{part}" for mark, part in tail if part)

    def get_split(self, split: str) -> str:
        """The stored name of a split."""
        return (self.split_mapping or {}).get(split, split)

    def dataset_dir(self, data_dir: _PathLike | None = None) -> AnyPath:
        """Its directory, in `data_dir` or else in its own."""
        root = data_dir or self.data_dir
        if root is None or self.version is None:
            raise ValueError(f"the directory of {self.tfds_name()} needs a data dir and a version")
        return to_path(root) / self.dataset_name / (self.config or "") / str(self.version)

    def replace(self, **kwargs: Any) -> DatasetReference:
        """A copy with other fields."""
        return dataclasses.replace(self, **kwargs)

    @classmethod
    def from_tfds_name(
        cls,
        tfds_name: str,
        split_mapping: Mapping[str, str] | None = None,
        data_dir: _PathLike | None = None,
    ) -> DatasetReference:
        """Parses a reference. Its kwargs are dropped."""
        namespace, name, config, version, _ = _core.reference_parts(tfds_name)
        return cls(name, namespace, config, version, data_dir, split_mapping)

    @classmethod
    def from_path(cls, dataset_dir: _PathLike, root_data_dir: _PathLike) -> DatasetReference:
        """The inverse of dataset_dir(). It goes by the text alone, and reads no file."""
        path, root = os.fspath(dataset_dir), os.fspath(root_data_dir)
        inside = root.removesuffix("/") + "/" if root else ""
        if not path.startswith(inside) or (not root and os.path.isabs(path)):
            raise ValueError(f"{path!r} is not inside the data dir {root!r}")
        parts = path.removeprefix(inside).removesuffix("/").split("/")
        if len(parts) not in (2, 3) or {"", ".", ".."}.intersection(parts):
            raise ValueError(f"{path!r} is not NAME/VERSION or NAME/CONFIG/VERSION in {root!r}")
        name, *config, version = parts
        reference = cls(
            name,
            config=config[0] if config else None,
            version=version,
            data_dir=root if root == "/" or root.endswith("://") else root.removesuffix("/"),
        )
        if str(reference.version) != version:
            raise ValueError(f"the version of {path!r} would be read as {reference.version}")
        return reference


def reference_for(tfds_name: str) -> DatasetReference:
    """Parses one reference."""
    return DatasetReference.from_tfds_name(tfds_name)


def references_for(name_to_tfds_name: Mapping[str, str]) -> Mapping[str, DatasetReference]:
    """Parses the values of a mapping."""
    return dict(zip(name_to_tfds_name, map(reference_for, name_to_tfds_name.values())))


def camelcase_to_snakecase(name: str) -> str:
    """FooBARBaz to foo_bar_baz."""
    return _core.name_convert(name, False)


def snake_to_camelcase(name: str) -> str:
    """foo_bar to FooBar."""
    return _core.name_convert(name, True)


def filename_prefix_for_name(name: str) -> str:
    """How a dataset's files start."""
    return _core.name_prefix(name, None)


def filename_prefix_for_split(name: str, split: str) -> str:
    """How a split's files start."""
    return _core.name_prefix(name, str(split))


# Loaders make many ShardedFileTemplates of few templates, and may change their fields.
_compiled = functools.lru_cache(maxsize=256)(TfdsTemplate)


def _match_whole(template: Template, filename: str) -> Match | None:
    values = (template.dataset, template.split, template.file_format)
    slashes = template.text.count("/") + sum(value.count("/") for value in values if value)
    return template.match(filename) if filename.count("/") <= slashes else None


class _MissingVariableError(KeyError, ValueError):
    """A ValueError in TFDS 4.9.9, and in TFDS 4.8.3 a KeyError of the variable."""

    def __str__(self) -> str:
        return f"the template's variable {self.args[0]!r} has no value"


def _as_missing_variable(error: InputError) -> Exception:
    variable = re.match(r"\{(\w+)\}", (error.input or "")[error.offset :])
    return _MissingVariableError(variable[1]) if variable else error


@dataclasses.dataclass
class ShardedFileTemplate:
    """A template of file names, its directory, and values for its variables."""

    data_dir: AnyPath
    template: str = DEFAULT_FILENAME_TEMPLATE
    dataset_name: str | None = None
    split: str | None = None
    filetype_suffix: str | None = None

    def __post_init__(self) -> None:
        self.data_dir = to_path(self.data_dir)
        self.template = self.template or DEFAULT_FILENAME_TEMPLATE
        if "" in (self.split, self.filetype_suffix):
            raise ValueError(f"a split or suffix can't be empty: {self}")

    def _with_values(self, folder: str | None = None) -> Template:
        return _compiled(
            self.template,
            dataset=self.dataset_name or None,
            split=self.split,
            file_format=self.filetype_suffix,
            dir=folder,
        )

    @property
    def regex(self) -> re.Pattern[str]:
        """The template with all variables open, and no anchors."""
        return re.compile(_compiled(self.template).describe("regex")[1:-1])

    def parse_filename_info(self, filename: str) -> FilenameInfo | None:
        """Reads a name, whatever the values here are. Those fill in what it lacks."""
        found = _match_whole(_compiled(self.template), filename)
        if not found:
            return None
        return FilenameInfo(
            found.dataset or self.dataset_name,
            found.split or self.split,
            found.file_format or self.filetype_suffix,
            found.shard,
            found.shards,
            self,
        )

    def is_valid(self, filename: str) -> bool:
        """Whether a name fits the template and its values."""
        return _match_whole(self._with_values(), filename) is not None

    def relative_filepath(self, *, shard_index: int, num_shards: int | None) -> str:
        """A shard's path from the directory."""
        try:
            return self._with_values().format(operator.index(shard_index), num_shards or None)
        except InputError as error:
            raise _as_missing_variable(error) from None

    def sharded_filepath(self, *, shard_index: int, num_shards: int | None) -> AnyPath:
        """A shard's whole path."""
        return self.data_dir / self.relative_filepath(
            shard_index=shard_index, num_shards=num_shards
        )

    def sharded_filepaths(self, num_shards: int) -> list[AnyPath]:
        """The whole paths of all shards."""
        return [
            self.sharded_filepath(shard_index=i, num_shards=num_shards) for i in range(num_shards)
        ]

    def sharded_filenames(self, num_shards: int) -> list[str]:
        """The last components of those."""
        return [path.name for path in self.sharded_filepaths(num_shards)]

    def _describe(self, notation: int, num_shards: int | None) -> str:
        self.relative_filepath(shard_index=0, num_shards=1)
        handle = self._with_values(os.fspath(self.data_dir)).capsule
        try:
            return _core.template_describe(handle, notation, None, num_shards)[0]
        except InputError as error:
            raise RuntimeError(error) if error.code == Code.SYNTAX else error from None

    def filepath_prefix(self) -> str:
        """The paths up to their shard numbers."""
        return self._describe(1, None)

    def sharded_filepaths_pattern(
        self, *, num_shards: int | None = None, use_at_notation: bool = False
    ) -> str:
        """The paths with @N for their shard numbers. Without a count it is *, or else @*."""
        if num_shards or not use_at_notation:
            return self._describe(0, num_shards)
        # Only the count differs between these two, whatever else holds an @ or a *.
        pairs = zip(self._describe(0, 1), self._describe(0, 2))
        return "".join(one if one == two else "*" for one, two in pairs)

    def glob_pattern(self, num_shards: int | None = None) -> str:
        """The paths with * for the index. Without a count, each number is any five digits.

        As in TFDS, nothing is escaped.
        """
        self.relative_filepath(shard_index=0, num_shards=1 if num_shards is None else num_shards)
        number = "*" if num_shards else "[0-9]" * 5
        escaped = self._with_values().describe("glob", num_shards or None)
        plain = re.sub(r"\\(.)|\*", lambda found: found[1] or number, escaped)
        return os.fspath(self.data_dir / plain)

    def replace(self, **kwargs: Any) -> ShardedFileTemplate:
        """A copy with other fields."""
        return dataclasses.replace(self, **kwargs)


def _default(folder: _PathLike, name: str, split: str, suffix: str | None) -> ShardedFileTemplate:
    return ShardedFileTemplate(to_path(folder), DEFAULT_FILENAME_TEMPLATE, name, split, suffix)


def filepattern_for_dataset_split(
    *,
    dataset_name: str,
    split: str,
    data_dir: str,
    filetype_suffix: str | None = None,
    num_shards: int | None = None,
) -> str:
    """The pattern of a split's files, by the default template."""
    return _default(data_dir, dataset_name, split, filetype_suffix).sharded_filepaths_pattern(
        num_shards=num_shards
    )


def filenames_for_dataset_split(
    dataset_name: str,
    split: str,
    num_shards: int,
    filetype_suffix: str,
    data_dir: _PathLike | None = None,
) -> list[str]:
    """The names of a split's files, by the default template. As in TFDS, it needs a data dir."""
    if data_dir is None:
        raise TypeError("data_dir must be a path, though any will do")
    return _default(data_dir, dataset_name, split, filetype_suffix).sharded_filenames(num_shards)


def filepaths_for_dataset_split(
    dataset_name: str, split: str, num_shards: int, data_dir: str, filetype_suffix: str
) -> list[str]:
    """The paths of a split's files, by the default template."""
    return list(
        map(
            os.fspath,
            _default(data_dir, dataset_name, split, filetype_suffix).sharded_filepaths(num_shards),
        )
    )


def _beside(filename: str) -> ShardedFileTemplate:
    return ShardedFileTemplate(to_path(os.path.dirname(filename)))


@dataclasses.dataclass(frozen=True)
class FilenameInfo:
    """What the name of a shard says."""

    dataset_name: str | None = None
    split: str | None = None
    filetype_suffix: str | None = None
    shard_index: int | None = None
    num_shards: int | None = None
    filename_template: ShardedFileTemplate | None = None

    def full_filename_template(self) -> ShardedFileTemplate:
        """Its template, with its values."""
        values = {key: getattr(self, key) for key in ("dataset_name", "split", "filetype_suffix")}
        return (self.filename_template or _beside("")).replace(**values)

    def replace(self, **kwargs: Any) -> FilenameInfo:
        """A copy with other fields."""
        return dataclasses.replace(self, **kwargs)

    @classmethod
    def from_str(
        cls, filename: str, filename_template: ShardedFileTemplate | None = None
    ) -> FilenameInfo:
        """Reads the last component of a path."""
        template = filename_template or _beside(filename)
        info = template.parse_filename_info(os.path.basename(filename))
        if info is None:
            raise ValueError(f"{filename!r} does not fit the template {template.template!r}")
        return info

    @staticmethod
    def is_valid(filename: str, filename_template: ShardedFileTemplate | None = None) -> bool:
        """Whether all of `filename` fits, directories included."""
        return (filename_template or _beside(filename)).is_valid(filename)

    def __str__(self) -> str:
        template = self.full_filename_template()
        if self.shard_index is None:
            raise TypeError("a name needs a shard_index")
        return template.relative_filepath(shard_index=self.shard_index, num_shards=self.num_shards)
