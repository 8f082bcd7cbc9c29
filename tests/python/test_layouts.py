import hashlib
import json
import os
import pickle
import shutil
import warnings
from pathlib import Path

import native_loader
import pytest
import tfdsname
from tfdsname import Code

LAYOUTS = Path(__file__).parent.parent / "data/layouts"
TRUTH = json.loads((LAYOUTS / "truth.json").read_text())
TRAIN = [f"hf-parquet/data/train-0000{i}-of-00003.parquet" for i in range(3)]
VALIDATION = "hf-parquet/data/validation-00000-of-00004.parquet"


@pytest.fixture(autouse=True)
def beside_the_layouts(in_a_copy_of_the_data):
    """The directory's name holds all that is special in a pattern."""
    folder = shutil.copytree(LAYOUTS, "a{b,c}[d]*::_OP_1..2_CL_\\e@2")
    os.chdir(folder)


def spoil(path):
    Path(path).write_bytes(bytes(os.path.getsize(path)))


def rows(plan):
    return [(os.path.abspath(row.path), *row[1:]) for row in plan]


@pytest.mark.parametrize(
    ("folder", "layout"),
    [("hf-saved", "huggingface"), ("hf-parquet", "loose"), ("mds", "mds"), ("mds-zstd", "mds")],
)
def test_counts_are_those_of_the_writer(folder, layout):
    dataset = tfdsname.open_dataset(Path(folder))
    assert dataset.layout == layout
    for name, shards in TRUTH[folder]["splits"].items():
        wanted = [(shard["file"], shard["count"]) for shard in shards]
        assert [(row.path, row.take) for row in dataset.plan(name, relative=True)] == wanted
        assert dataset.splits[name].examples == sum(count for _, count in wanted)


def test_only_the_footers_that_are_needed_are_read():
    spoil(VALIDATION)
    dataset = tfdsname.open_dataset("./hf-parquet")
    assert len(pickle.loads(pickle.dumps(dataset)).paths(worker=(0, 1))) == 7
    assert list(dataset.paths("fit[:1shard]", split_map={"fit": "train"})) == TRAIN[:1]
    assert list(dataset.paths("train", worker=(0, 1), by="examples")) == TRAIN
    assert tfdsname.check(dataset, "train[:1shard]").files == 1
    for needs_it in (lambda: dataset.plan("all"), lambda: dataset.splits):
        with pytest.raises(tfdsname.InputError, match=VALIDATION) as caught:
            needs_it()
        assert caught.value.code == Code.DAMAGED


def test_footers_are_not_read_twice():
    dataset = tfdsname.open_dataset("./hf-parquet")
    key = hash(dataset)
    splits, plan, capsule = dict(dataset.splits), dataset.plan("train[5:]"), dataset.capsule
    pickled = pickle.dumps((dataset, plan))
    assert native_loader.count_examples(pickle.loads(pickled)[1]) == plan.examples
    spoil(TRAIN[0])
    assert list(dataset.plan("train[5:]")) == list(plan)
    assert (dataset.capsule, hash(dataset)) == (capsule, key)
    loaded, loaded_plan = pickle.loads(pickled)
    assert (loaded, loaded.splits, loaded_plan) == (dataset, splits, plan)
    assert (list(loaded_plan), loaded_plan.examples) == (list(plan), plan.examples)


@pytest.mark.parametrize(
    ("text", "manifest"),
    [
        ("./hf-saved", None),
        ("hf-saved-single/state.json", None),
        ("hf-cache/amber_inlet/default/0.0.0/b28659e67b84347a", None),
        ("./mds", None),
        ("./litdata", None),
        ("./hf-parquet", None),
        (TRAIN[1], None),
        ("hf-parquet/data/train-*.parquet", None),
        ("hf-parquet/data/train@3.parquet::parquet-parts/*.parquet", None),
        (f"{{{LAYOUTS}/,}}parquet-parts/*.parquet", None),
        ("jsonl", "kept.json"),
        (LAYOUTS / "jsonl", "kept.json"),
    ],
)
def test_the_same_files_from_another_directory(text, manifest):
    if manifest:
        assert tfdsname.index(text, manifest=manifest)
    dataset, uncounted = (tfdsname.open_dataset(text, manifest=manifest) for _ in range(2))
    plan = dataset.plan("all", shuffle=1)
    wanted = rows(plan)
    pickled = pickle.dumps((dataset, uncounted, plan))
    os.chdir("..")
    *loaded, loaded_plan = pickle.loads(pickled)
    assert rows(loaded_plan) == wanted
    for one in (dataset, uncounted, *loaded):
        assert rows(one.plan("all", shuffle=1)) == wanted
    assert uncounted.splits == dataset.splits
    assert plan.check()
    assert loaded_plan.check()


def test_weights_after_chdir():
    dataset = tfdsname.open_dataset("./safetensors")
    wanted = list(map(os.path.abspath, dataset.paths()))
    os.chdir("..")
    assert list(pickle.loads(pickle.dumps(dataset)).paths()) == list(dataset.paths()) == wanted
    assert (dataset.layout, dataset.splits["model"].examples) == ("weights", None)


@pytest.mark.parametrize("text", ["./parquet-parts", "parquet-parts/*.parquet"])
@pytest.mark.parametrize("change", ["added", "replaced"])
def test_changed_loose_files_are_noticed(text, change):
    dataset, uncounted = tfdsname.open_dataset(text), tfdsname.open_dataset(text)
    pickles = [pickle.dumps(thing) for thing in (uncounted, dataset.plan("all"))]
    last = max(dataset.paths())
    shutil.copy(TRAIN[0], last.replace("part-2", "part-3") if change == "added" else last)
    for pickled in pickles:
        with pytest.raises(pickle.UnpicklingError, match="changed"):
            pickle.loads(pickled)
    os.chdir("..")
    with pytest.raises(tfdsname.InputError, match="changed since it was opened"):
        uncounted.plan("all")


def test_index():
    Path("large").mkdir()
    with open("large/train.jsonl", "wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(tfdsname.InputError, match=r"run tfdsname\.index\(\) on "):
        tfdsname.open_dataset("./large").plan()
    report = tfdsname.index("jsonl", splits={"fit": "*-train.*"}, jobs=1)
    assert (report.passed, report.findings, report.files) == (True, [], 8)
    dataset = tfdsname.open_dataset("./jsonl")
    assert (dataset.layout, list(dataset.splits)) == ("index", ["fit"])
    with pytest.raises(tfdsname.InputError) as caught:
        tfdsname.index("jsonl")
    assert caught.value.code == Code.CONFLICT
    with pytest.warns(tfdsname.DatasetWarning, match="split"):
        assert tfdsname.index("jsonl", force=True).files == 8


def test_a_pickle_keeps_to_its_index_when_shards_are_added():
    Path("growing").mkdir()
    Path("growing/part-0.jsonl").write_text("1\n2\n")
    assert tfdsname.index("growing")
    stored = pickle.dumps(tfdsname.open_dataset("./growing").records())
    Path("growing/part-1.jsonl").write_text("3\n")
    assert list(pickle.loads(stored)) == [b"1", b"2"]
    with pytest.raises(tfdsname.Error, match="does not record"):
        tfdsname.open_dataset("./growing")


def test_index_writes_offsets_unless_told_not_to():
    assert tfdsname.index("tfrecord")
    assert Path("tfrecord/tfdsname.offsets").exists()
    offsets = Path("jsonl/tfdsname.offsets")
    assert tfdsname.index("jsonl", offsets=False)
    assert tfdsname.index("jsonl", update=True)
    assert not offsets.exists()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", tfdsname.DatasetWarning)
        assert tfdsname.index("jsonl", update=True, offsets=True)
    assert offsets.exists()


def test_index_writes_nothing_over_damage():
    os.truncate(min(Path("tfrecord").iterdir()), 50)
    assert [finding.kind for finding in tfdsname.index("tfrecord").findings] == ["truncated"]
    assert not Path("tfrecord/tfdsname.json").exists()


def test_check_with_a_manifest_and_several_targets():
    assert tfdsname.index("webdataset", manifest=Path("kept.json"), offsets=False)
    os.remove(max(Path("webdataset").iterdir()))
    assert tfdsname.check("./webdataset")
    assert tfdsname.check("webdataset", manifest="kept.json").findings[0].kind == "missing"
    kept = tfdsname.open_dataset("webdataset", manifest="kept.json")
    report = tfdsname.check([Path("jsonl"), "./tfrecord", kept])
    assert (report.passed, len(report.findings), report.files) == (False, 1, 8 + 8 + 3)
    with pytest.raises(ValueError, match="empty"):
        tfdsname.check([])
    with pytest.raises(TypeError, match="manifest"):
        tfdsname.check(kept, manifest="kept.json")


def test_counting_does_not_open_the_dataset_again():
    dataset = tfdsname.open_dataset("./parquet-parts")
    paths = list(dataset.paths())
    shutil.copy(TRAIN[0], max(paths).replace("part-2", "part-3"))
    assert [row.path for row in dataset.plan("all")] == paths


@pytest.mark.parametrize("folder", ["hf-saved", "hf-parquet", "mds", "mds-zstd", "litdata"])
def test_shards_are_described_as_the_files_are(folder):
    dataset = tfdsname.open_dataset(Path(folder))
    for row in dataset.plan("all"):
        path, examples, size, digest = dataset.shards(row.split)[row.shard]
        assert (path, examples) == (row.path, row.take)
        assert size == (None if folder == "litdata" else os.path.getsize(path))
        assert digest in (None, "sha1:" + hashlib.sha1(Path(path).read_bytes()).hexdigest())


def test_shards_have_what_an_index_adds():
    loose = tfdsname.open_dataset("./jsonl")
    name = next(iter(loose.splits))
    assert [shard[1::2] for shard in loose.shards(name)] == [(n, None) for n in (14, 26, 23, 15)]
    assert tfdsname.index("jsonl")
    files = json.loads(Path("jsonl/tfdsname.json").read_text())["splits"][0]["files"]
    assert tfdsname.open_dataset("./jsonl").shards(name, relative=True) == [
        (file["path"], file["examples"], file["bytes"], "crc32c:" + file["crc32c"])
        for file in files
    ]
    with pytest.raises(tfdsname.NotFoundError, match="no split 'nothing'"):
        loose.shards("nothing")
    with pytest.raises(tfdsname.InputError, match="within a split"):
        loose.shards("all")


@pytest.mark.filterwarnings("error")
def test_shuffled_paths_without_a_split_warn_once():
    make = tfdsname.open_dataset("./hf-parquet").paths
    with pytest.warns(tfdsname.DatasetWarning, match="no split was named") as caught:
        unnamed = make(shuffle=1)
    assert [(one.message.code, one.filename) for one in caught] == [(Code.AMBIGUOUS, __file__)]
    assert list(pickle.loads(pickle.dumps(unnamed))) == list(make("all", shuffle=1))
    assert list(make()) == list(make("all"))


def test_a_small_split_is_counted_after_all_were_too_large():
    Path("large").mkdir()
    Path("large/test.jsonl").write_text("1\n2\n")
    with open("large/train.jsonl", "wb") as file:
        file.truncate(2**30)
    dataset = tfdsname.open_dataset("./large")
    assert dataset.splits["test"].examples is None
    assert list(dataset.records("test")) == [b"1", b"2"]
