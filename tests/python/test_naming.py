"""Answers that TFDS 4.8.3 gives. tests/oracle/compare_naming.py  asks TFDS itself."""

import os

import pytest
from tfdsname import naming


def test_references():
    name, kwargs = naming.parse_builder_name_kwargs("kaggle:ds/cfg:1.2.3/a=1", data_dir="x")
    assert (name, kwargs) == (
        naming.DatasetName("kaggle:ds"),
        {"a": 1, "config": "cfg", "version": "1.2.3", "data_dir": "x"},
    )
    reference = naming.reference_for("c4/en:3.01.0")
    assert reference.version == "3.1.0"
    assert reference < reference.replace(version="3.10.0")
    assert os.fspath(reference.dataset_dir("gs://b/")) == "gs://b/c4/en/3.1.0"
    with pytest.raises(TypeError):
        naming.parse_builder_name_kwargs("ds/cfg", config="other")
    with pytest.raises(ValueError, match="exact"):
        naming.reference_for("ds:1.*.*")


def test_templates():
    template = naming.ShardedFileTemplate("/d", dataset_name="ds", filetype_suffix="x")
    with pytest.raises(KeyError, match="SPLIT"):
        template.sharded_filepaths(1)
    assert template.replace(split="s").sharded_filepaths_pattern(num_shards=2) == "/d/ds-s.x@2"
    other = "other-s.y-00001-of-00002"
    assert template.parse_filename_info(other).dataset_name == "other"
    assert not template.is_valid(other)
    assert template.parse_filename_info("a/" + other) is None
    assert str(naming.FilenameInfo.from_str("a/" + other)) == other
