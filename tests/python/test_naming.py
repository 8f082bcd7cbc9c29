"""The stand-in for TFDS's naming. tests/oracle/compare_naming.py asks TFDS 4.8.3 itself."""

import copy
import glob
import json
import os
import pickle
import re
from pathlib import Path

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


def test_a_version_need_not_be_exact():
    wild = naming.reference_for("a:1.*.*")
    assert (wild.version, wild.tfds_name()) == ("1.*.*", "a:1.*.*")
    latest = naming.DatasetReference("a", version="latest")
    assert latest.dataset_dir("/d") == Path("/d/a/latest")
    nine, ten = naming.reference_for("a:1.9.0"), naming.reference_for("a:1.10.0")
    assert nine not in (wild, latest, ten, naming.reference_for("a"))
    assert sorted([latest, ten, wild, nine]) == [nine, ten, wild, latest]
    with pytest.raises(ValueError, match="exact"):
        naming.Version("1.*.*")


@pytest.mark.parametrize("given", ["1.10.0", "1.010.0", naming.Version("1.10.0")])
def test_an_exact_version_is_both_a_version_and_a_str(given):
    made = naming.DatasetReference("a", version=given)
    for reference in (made, made.replace(), copy.deepcopy(made), pickle.loads(pickle.dumps(made))):
        version = reference.version
        assert isinstance(version, naming.Version)
        assert (version.tuple, repr(version)) == ((1, 10, 0), "Version('1.10.0')")
        assert version.match("1.*.*")
        assert "1.9.0" < version <= naming.Version("1.10.0")
        assert (json.dumps(version), os.path.join("a", version)) == ('"1.10.0"', "a/1.10.0")
        assert len({version, "1.10.0", naming.Version("1.10.0")}) == 1
        assert version != "latest"


def test_a_version_beside_none():
    version = naming.Version("1.2.3")
    assert version not in [None]
    assert [naming.Version.is_valid(v) for v in (version, None, "1.2")] == [True, False, False]


def test_a_reference_of_0_1_0_gains_what_is_new():
    stored = Path(__file__).parent.parent / "data/stored/pickles-0.1.0/DatasetReference.pickle"
    old = pickle.loads(stored.read_bytes())
    assert old.info_filenames is None
    assert old != old.replace(version="latest")
    assert old != old.replace(info_filenames={"features.json"})


@pytest.mark.parametrize(
    ("path", "root", "name", "data_dir"),
    [
        ("/d/a/c/1.2.3", "/d", "a/c:1.2.3", "/d"),
        ("/d/a/1.2.3/", "/d/", "a:1.2.3", "/d"),
        (Path("d/a/1.2.3"), Path("d"), "a:1.2.3", "d"),
        ("gs://b/a/c/1.2.3", "gs://b/", "a/c:1.2.3", "gs://b"),
        ("memory://a/1.2.3", "memory://", "a:1.2.3", "memory://"),
        ("/a/1.2.3", "/", "a:1.2.3", "/"),
        ("a/1.2.3", "", "a:1.2.3", ""),
    ],
)
def test_from_path(path, root, name, data_dir):
    reference = naming.DatasetReference.from_path(dataset_dir=path, root_data_dir=root)
    assert reference == naming.DatasetReference.from_tfds_name(name, data_dir=data_dir)
    assert os.fspath(reference.dataset_dir()) == os.fspath(path).removesuffix("/")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/e/a/1.2.3", "not inside"),
        ("/d2/a/1.2.3", "not inside"),
        ("/d/a", "not NAME/VERSION"),
        ("/d/a/b/c/1.2.3", "not NAME/VERSION"),
        ("/d/../a/1.2.3", "not NAME/VERSION"),
        ("/d/a//1.2.3", "not NAME/VERSION"),
        ("/d/a/1.02.3", "read as 1.2.3"),
    ],
)
def test_from_path_refuses(path, cause):
    with pytest.raises(ValueError, match=cause):
        naming.DatasetReference.from_path(path, "/d")


@pytest.mark.parametrize("kind", [KeyError, ValueError])
def test_a_missing_variable(kind):
    template = naming.ShardedFileTemplate("/d", dataset_name="ds", filetype_suffix="x")
    for call in (template.filepath_prefix, template.glob_pattern, lambda: template.glob_pattern(2)):
        with pytest.raises(kind, match="'SPLIT' has no value") as caught:
            call()
        assert pickle.loads(pickle.dumps(caught.value)).args == ("SPLIT",)


@pytest.mark.parametrize(
    ("text", "at", "any_count", "of_12"),
    [
        ("", "ds-s.x@*", "ds-s.x*", "ds-s.x-*-of-00012"),
        ("{SPLIT}-{SHARD_X_OF_Y}.h5", "s@*.h5", "s*.h5", "s-*-of-00012.h5"),
        ("{SPLIT}/v@1-{SHARD_INDEX}", "s/v@1@*", "s/v@1*", "s/v@1-*"),
        ("a\\[b]-{SHARD_X_OF_Y}", "a\\[b]@*", "a\\[b]*", "a\\[b]-*-of-00012"),
    ],
)
@pytest.mark.parametrize("folder", ["/d/", "gs://b/*@1/"])
def test_patterns(folder, text, at, any_count, of_12):
    template = naming.ShardedFileTemplate(folder, text, "ds", "s", "x")
    pattern = template.sharded_filepaths_pattern
    assert pattern(use_at_notation=True) == folder + at
    assert pattern(num_shards=12, use_at_notation=True) == folder + at.replace("*", "12")
    assert pattern() == folder + any_count
    assert template.glob_pattern(12) == folder + of_12
    assert template.glob_pattern() == folder + re.sub(r"\*|00012", "[0-9]" * 5, of_12)


def test_a_glob_finds_shards_alone(tmp_path):
    template = naming.ShardedFileTemplate(tmp_path, "", "ds", "s", "x")
    for path in template.sharded_filepaths(2) + template.sharded_filepaths(3):
        path.touch()
    (tmp_path / "ds-s.x-00000-of-00003_index.json").touch()
    assert len(glob.glob(template.glob_pattern())) == 5
    assert sorted(map(Path, glob.glob(template.glob_pattern(3)))) == template.sharded_filepaths(3)


def test_what_stays_as_in_0_1_0():
    template = naming.ShardedFileTemplate("/d", "", "ds", "s", "x")
    assert template.filepath_prefix() == "/d/ds-s.x"
    odd = template.replace(split="_")
    with pytest.raises(ValueError, match="letter or digit"):
        odd.sharded_filepaths(1)
    encoded = template.replace(template="a-{SHARD_INDEX}%gz")
    assert encoded.is_valid("a-00000%gz")
    assert not encoded.is_valid("a-00000")
