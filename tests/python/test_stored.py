"""Pickles that earlier code wrote must load. Never write a stored one again.

To store a new state version, run this file in tests/data with a folder and class names.
"""

import dataclasses
import pickle
import shutil
import sys
from pathlib import Path

import pytest
import tfdsname
from tfdsname import naming

STORED = Path(__file__).parent.parent / "data/stored"
# An absolute path that is the same everywhere. A relative one would pickle the working directory.
DATA_DIR = "/proc/self/cwd/written"


def dataset():
    return tfdsname.open_dataset("digits:1.10.0", data_dir=DATA_DIR)


def raised(function, *arguments):
    with pytest.raises(tfdsname.Error) as caught:
        function(*arguments)
    return caught.value


MAKERS = {
    "Reference": lambda: tfdsname.parse("n:d/c:1.*.*/a=1"),
    "Template": lambda: tfdsname.Template("{SPLIT}-{SHARD_INDEX}", split="s", dir="gs://b"),
    "Pattern": lambda: tfdsname.Pattern("x@3"),
    "Dataset": dataset,
    "Plan": lambda: dataset().plan("fit[3:]", worker=(1, 2), split_map={"fit": "train"}),
    "Files": lambda: dataset().paths("train+test", worker=(1, 2)),
    "Row": lambda: dataset().plan("test")[1],
    "Split": lambda: dataset().splits["train"],
    "Listed": lambda: tfdsname.list_datasets("digits:1.10.0", data_dir=DATA_DIR)[0],
    "Match": lambda: tfdsname.Template().match("d-s.x-00000-of-00002"),
    "ShardSet": lambda: tfdsname.collapse(["x-00000-of-00003"])[0],
    "Report": lambda: tfdsname.check(dataset(), deep=True),
    "Finding": lambda: tfdsname.Finding("error", "missing", "x", "not there"),
    "InputError": lambda: raised(tfdsname.parse, "a:b:c:d"),
    "NotFoundError": lambda: raised(dataset().plan, "nothing"),
    "DatasetName": lambda: naming.DatasetName("n:d"),
    "DatasetReference": lambda: naming.DatasetReference("d", config="c", version="1.2.3"),
    "ShardedFileTemplate": lambda: naming.ShardedFileTemplate("gs://b", split="s"),
    "FilenameInfo": lambda: naming.FilenameInfo.from_str("gs://b/d-s.x-00000-of-00001"),
}

STATE_2_MAKERS = {
    "Dataset": dataset,
    "Plan": MAKERS["Plan"],
    "Plan-epoch": lambda: dataset().plan(
        "all", node=(1, 2), shuffle=0, epoch=1, batch=2, resume=[(2, [1])]
    ),
    "Plan-footers": lambda: tfdsname.open_dataset(
        "/proc/self/cwd/layouts/parquet-parts/*.parquet"
    ).plan("train[5:]"),
}

STATE_3_MAKERS = {
    "Dataset-config": lambda: tfdsname.open_dataset("/proc/self/cwd/repository", config="b"),
    "Plan-tokens": lambda: tfdsname.open_dataset(
        "/proc/self/cwd/repository/*.bin", tokens=4, dtype="uint16"
    ).plan("train[1:]"),
}

STATE_4_MAKERS = {
    "Dataset-list": lambda: tfdsname.open_dataset(
        [f"/proc/self/cwd/repository/{name}.jsonl" for name in "ba"]
    ),
}

STATE_5_MAKERS = {
    "Dataset": dataset,
    "Plan-footers": STATE_2_MAKERS["Plan-footers"],
    "Plan-where": lambda: tfdsname.open_dataset(
        "/proc/self/cwd/partitions", where="k>1", header=False, cache="/proc/self/cwd/cache"
    ).plan(),
    "Report": MAKERS["Report"],
    "Match": lambda: tfdsname.Template("{day}/{SHARD_INDEX:2}").match("mon/01"),
}

MIX_MAKERS = {
    "Mix": lambda: tfdsname.Mix({"digits:1.10.0": 2}, seed=7, lanes=3, data_dir=DATA_DIR),
    "Draw": lambda: tfdsname.Draw("s", 1, "x", 2),
}


def write_repository():
    Path("repository").mkdir()
    Path("repository/README.md").write_text(
        "---\nconfigs:\n"
        "- {config_name: default, data_files: a.jsonl}\n"
        "- {config_name: b, data_files: b.jsonl}\n---\n"
    )
    for name in ("a.jsonl", "b.jsonl", "c.bin"):
        Path("repository", name).write_text("{}\n" * 8)


def write_partitions():
    for k in 1, 2:
        Path(f"partitions/k={k}").mkdir(parents=True)
        Path(f"partitions/k={k}/part-0.csv").write_text("a,b\nc,d\n")


def load(folder, name):
    return pickle.loads((STORED / folder / f"{name}.pickle").read_bytes())


def meaning(thing):
    if isinstance(thing, tfdsname.Error):
        return thing.code, thing.input, thing.offset
    if isinstance(thing, tfdsname.Report):
        return thing.passed, thing.findings, thing.files, thing.records
    return list(thing) if isinstance(thing, tfdsname.Plan | tfdsname.Files) else thing


@pytest.mark.parametrize("name", MAKERS)
def test_a_pickle_of_0_1_0_loads(name):
    loaded, made = load("pickles-0.1.0", name), MAKERS[name]()
    assert type(loaded) is type(made)
    assert type(loaded).__name__ == name
    assert meaning(loaded) == meaning(made)


def test_a_report_of_0_3_0_keeps_its_counts_and_its_files_to_fetch():
    """It is of digits:1.10.0 without its first train shard, checked with deep=True."""
    lost = min(Path("written/digits/1.10.0").glob("*-train.*"))
    lost.unlink()
    loaded, made = load("pickles-0.3.0", "Report"), MAKERS["Report"]()
    assert loaded == dataclasses.replace(made, bytes_unread=None)
    assert loaded.refetch() == [lost.name]


@pytest.mark.filterwarnings("ignore:dropped", "ignore:no split was named")
@pytest.mark.parametrize("name", STATE_2_MAKERS)
def test_a_pickle_of_dataset_state_2_loads(name):
    shutil.copytree(STORED.parent / "layouts/parquet-parts", "layouts/parquet-parts")
    loaded, made = load("pickles-state-2", name), STATE_2_MAKERS[name]()
    assert (loaded, meaning(loaded)) == (made, meaning(made))


@pytest.mark.parametrize("name", STATE_3_MAKERS)
def test_a_pickle_of_dataset_state_3_loads(name):
    write_repository()
    loaded, made = load("pickles-state-3", name), STATE_3_MAKERS[name]()
    assert (loaded, meaning(loaded)) == (made, meaning(made))
    if name == "Plan-tokens":
        assert [(row.skip, row.take) for row in loaded] == [(1, 2)]
    else:
        assert [Path(path).name for path in loaded.paths()] == ["b.jsonl"]


def test_a_pickle_of_template_state_2_loads():
    assert load("pickles-state-2", "Template").format(0) == "mon/01"


def test_a_pickle_of_dataset_state_4_loads():
    write_repository()
    loaded = load("pickles-state-4", "Dataset-list")
    assert loaded == STATE_4_MAKERS["Dataset-list"]()
    assert [Path(path).name for path in loaded.paths()] == ["b.jsonl", "a.jsonl"]


@pytest.mark.parametrize("name", STATE_5_MAKERS)
def test_a_pickle_of_0_4_0_loads(name):
    shutil.copytree(STORED.parent / "layouts/parquet-parts", "layouts/parquet-parts")
    write_partitions()
    loaded, made = load("pickles-0.4.0", name), STATE_5_MAKERS[name]()
    assert (loaded, meaning(loaded)) == (made, meaning(made))
    if name == "Plan-where":
        assert [row[:2] for row in loaded.records()] == [["a", "b"], ["c", "d"]]


def test_an_index_keeps_the_choices_for_csv():
    records = tfdsname.open_dataset(STORED / "index-1-csv").records()
    assert list(records) == [["a", '"b'], ["c", 'd"']]


@pytest.mark.parametrize("name", MIX_MAKERS)
def test_a_pickle_of_a_mix_loads(name):
    assert load("mix-1", name)[:20] == MIX_MAKERS[name]()[:20]


@pytest.mark.parametrize(("folder", "length"), [("pickles-0.1.0", 21), ("pickles-state-2", 19)])
def test_a_stored_pickle_refuses_changed_metadata(folder, length):
    """0.1.0 stored the totals alone, so only state 2 can tell 19 + 21 from 20 + 20."""
    file = Path("written/digits/1.10.0/dataset_info.json")
    file.write_text(file.read_text().replace('"20"', f'"{length}"', 1).replace('"20"', '"21"'))
    with pytest.raises(pickle.UnpicklingError, match="changed"):
        load(folder, "Plan")


if __name__ == "__main__":
    makers = MAKERS | STATE_2_MAKERS | STATE_3_MAKERS | STATE_4_MAKERS | STATE_5_MAKERS | MIX_MAKERS
    for key in sys.argv[2:] or MAKERS:
        Path(sys.argv[1], f"{key}.pickle").write_bytes(pickle.dumps(makers[key]()))
