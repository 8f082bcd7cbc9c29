"""Compares tfdsname.naming with TFDS's module on random input. It needs both.

It is written for TFDS 4.8.3, and leaves out what 4.9.9 added or changed:
tests/python/test_naming.py has that.
"""

import dataclasses
import inspect
import os
import random
import re
import sys

from tensorflow_datasets.core import naming as theirs
from tfdsname import naming as ours

rng = random.Random(7)
pick = rng.choice
ADDED = {"info_filenames", "use_at_notation"}


def plain(value):
    """A form in which the two modules' objects can be compared."""
    if dataclasses.is_dataclass(value):
        keys = {field.name for field in dataclasses.fields(value)} - ADDED
        fields = {key: getattr(value, key) for key in keys}
        return type(value).__name__, plain(fields)
    if isinstance(value, dict):
        return sorted((key, plain(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return ("path", os.fspath(value)) if isinstance(value, os.PathLike) else repr(value)


def outcome(module, code, names):
    try:
        return plain(eval(code, {"m": module, **names}))
    except Exception as error:
        return next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")


results = []


def compare(*codes, **names):
    for code in codes:
        got, wanted = (outcome(module, code, names) for module in (ours, theirs))
        results.append(got == wanted)
        if got != wanted and results.count(False) < 20:
            print("FAIL", code, names, f"\n  ours:   {got}\n  theirs: {wanted}")


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    return [(p.name, p.kind, p.default) for p in parameters if p.name not in ADDED]


def damaged(text):
    at = rng.randrange(len(text) + 1)
    return (
        text if rng.random() < 0.7 else text[:at] + pick("-/:.@ é_Z*") + text[at + pick([0, 1]) :]
    )


def reference():
    """One that is not among the listed differences."""
    while True:
        values = ["1", "007", "1_0", "True", "x", "1e5", "nan", "9" * 25, "٤"]
        text = damaged(
            pick(["", "", "kaggle:", "hf-hub:"])
            + pick(["ds", "MyDs", "FooBARBaz", "déjà", "c4"])
            + pick(["", "/en", "/1.0", "/a+B"])
            + pick(["", ":1.2.3", ":1.10.0", ":01.*.*"])
            + pick(["", "", f"/a={pick(values)}", f"/a=1,b={pick([*values, '-.5', ' 2 ', 'a/b'])}"])
        )
        if not re.search(r":[A-Z]|^[^=]*=\w*[^\w,]|/\.\.?([:/]|$)", text):
            return text


def names():
    word = "".join(rng.choices("aAbBzZ019_ÉéßΣσİǅ-./ ", k=rng.randrange(9)))
    functions = [
        "camelcase_to_snakecase",
        "snake_to_camelcase",
        "filename_prefix_for_name",
        "is_valid_dataset_and_class_name",
    ]
    compare(*(f"m.{name}(w)" for name in functions), "m.filename_prefix_for_split(w, 'x')", w=word)


def references():
    a, b = reference(), reference()
    compare(
        "m.is_valid_dataset_name(a)",
        "m.parse_builder_name_kwargs(a, **extra)",
        "(d := m.DatasetName(a), str(d), repr(d), d == m.DatasetName(b), len({d, d}))",
        "m.DatasetName(a) < m.DatasetName(b)",
        "m.DatasetName(a, name=b)",
        a=a,
        b=b,
        extra=pick([{}, {"z": 1}, {"config": "c"}]),
    )
    # 4.8.3 refuses a wildcard in a DatasetReference, and can't compare a version with None.
    if "*" in a + b:
        return
    if len({bool(re.search(r":\d+\.", text)) for text in (a, b)}) == 1:
        for sign in ("==", "<"):
            compare(f"m.reference_for(a) {sign} m.reference_for(b)", a=a, b=b)
    compare(
        "m.references_for({'x': a, 'y': b})",
        "m.reference_for(a).version.match('1.*.3')",
        "m.reference_for(a).replace(version='2.0.0').tfds_name(len(b) % 2)",
        "m.DatasetReference.from_tfds_name(a, {'x': 'y'}, folder).get_split('x')",
        "m.DatasetReference.from_tfds_name(a, data_dir=folder).dataset_dir()",
        a=a,
        b=b,
        folder=pick([None, "gs://b/x/", "./a//b"]),
    )


def templates():
    text = pick(
        [
            "",
            "{SPLIT}/data.{FILEFORMAT}-{SHARD_INDEX}",
            "{DATASET}.{SPLIT}-{SHARD_INDEX}-of-{NUM_SHARDS}",
            "{SPLIT}.{SHARD_INDEX}",
        ]
    )
    folder = pick(["", ".", "/d/", "gs://b/x", "s3://b", "a//b/../c"])
    values = [
        pick([None, "ds", "c4", "ds", "c4"]),
        pick([None, "", "train", "a-b", "a", "b"]),
        pick([None, "tfrecord", "x", "y"]),
    ]
    shards = pick([None, 0, 1, 3, 100000])
    name = (text or ours.DEFAULT_FILENAME_TEMPLATE).format(
        DATASET=pick(["ds", "c4"]),
        SPLIT=pick(["train", "a-b"]),
        FILEFORMAT="x",
        SHARD_INDEX="00001",
        NUM_SHARDS="00003",
        SHARD_X_OF_Y="00007-of-00009",
    )
    calls = [
        "",
        ".relative_filepath(shard_index=0, num_shards=n)",
        ".sharded_filepath(shard_index=0, num_shards=n)",
        ".sharded_filepaths(3)",
        ".sharded_filenames(2)",
        ".filepath_prefix()",
        ".sharded_filepaths_pattern(num_shards=n)",
        ".parse_filename_info(f)",
        ".is_valid(f)",
        ".replace(split='z')",
        ".regex.fullmatch(f).groupdict()",
        " == m.ShardedFileTemplate(d)",
    ]
    compare(
        *(f"m.ShardedFileTemplate(d, t, *v){call}" for call in calls),
        "m.FilenameInfo.from_str(f)",
        "m.FilenameInfo.from_str(f, m.ShardedFileTemplate(d, t, *v)).full_filename_template()",
        "m.FilenameInfo.is_valid(f)",
        "str(m.FilenameInfo(*v, 0 if n != 3 else None, n))",
        "m.filepattern_for_dataset_split(dataset_name=v[0], split=v[1], data_dir=d,"
        " filetype_suffix=v[2], num_shards=n)",
        "m.filenames_for_dataset_split(v[0], v[1], 2, v[2], d or None)",
        "m.filepaths_for_dataset_split(v[0], v[1], 2, d, v[2])",
        d=folder,
        t=text,
        v=values,
        n=shards,
        f=damaged(pick(["", "", "x/"]) + name),
    )


for name, thing in vars(theirs).items():
    if name.startswith("_") or getattr(thing, "__module__", None) != theirs.__name__:
        continue
    members = [f".{key}" for key in vars(thing) if key[0] != "_" and callable(getattr(thing, key))]
    compare(*(f"signature(m.{name}{member})" for member in ["", *members]), signature=signature)
compare("m.DEFAULT_FILENAME_TEMPLATE", "m.Value.__args__")
for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 3000):
    names()
    references()
    templates()
print(f"{sum(results)} passed, {results.count(False)} failed")
sys.exit(not all(results))
