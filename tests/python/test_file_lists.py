"""Lists of files, such as a table's live ones, are taken as given."""

import json
import os
import pickle
from pathlib import Path

import pytest
import tfdsname

NAMES = ["part-03.jsonl", "x/test {0,1}*.jsonl", "part-00.jsonl"]
LIVE = [f"t/{name}" for name in NAMES]
EXAMPLES = [json.dumps([name, i]).encode() for name in NAMES for i in range(2)]


@pytest.fixture(autouse=True)
def table():
    Path("t/x").mkdir(parents=True)
    Path("t/.hoodie").mkdir()
    for name in [*NAMES, "part-01.jsonl"]:
        Path("t", name).write_text("".join(json.dumps([name, i]) + "\n" for i in range(2)))


def examples(dataset):
    return [example.strip() for example in dataset.plan("train").records()]


@pytest.mark.parametrize(
    "spell", [str, Path, os.path.abspath, lambda p: Path(p).resolve().as_uri()]
)
def test_just_the_listed_files_open_and_pickle(spell, monkeypatch):
    dataset = tfdsname.open_dataset(map(spell, LIVE), storage_options={"token": "unneeded"})
    assert examples(dataset) == EXAMPLES
    assert tfdsname.check(dataset).findings == []
    stored = pickle.dumps(dataset.plan("train[1:]"))
    assert b"unneeded" not in stored
    assert pickle.loads(pickle.dumps(dataset)) == dataset
    monkeypatch.chdir("/")
    assert [example.strip() for example in pickle.loads(stored).records()] == EXAMPLES[1:]
    assert examples(dataset) == EXAMPLES


def test_only_the_start_of_a_path_may_be_escaped():
    """So deltalake writes it."""
    Path("a table/key=b%3Ac").mkdir(parents=True)
    Path("a table/key=b%3Ac/0.jsonl").write_text("{}\n")
    dataset = tfdsname.open_dataset([os.path.abspath("a%20table/key=b%3Ac/0.jsonl")])
    assert list(dataset.paths()) == [os.path.abspath("a table/key=b%3Ac/0.jsonl")]


def test_a_pickle_refuses_a_changed_file():
    stored = pickle.dumps(tfdsname.open_dataset(LIVE))
    Path(LIVE[0]).write_text("{}\n")
    with pytest.raises(pickle.UnpicklingError, match="changed"):
        pickle.loads(stored)


@pytest.mark.parametrize(
    ("paths", "kind", "words"),
    [
        ([], tfdsname.InputError, "empty"),
        (["t/part-0*.jsonl"], tfdsname.NotFoundError, "missing"),
        (["t/x"], tfdsname.NotFoundError, "not a file"),
        ([LIVE[0], "written/digits/1.10.0/dataset_info.json"], tfdsname.InputError, "format"),
        (set(LIVE), TypeError, "order"),
    ],
)
def test_a_bad_list_is_refused(paths, kind, words):
    with pytest.raises(kind, match=words):
        tfdsname.open_dataset(paths)


def test_an_index_takes_a_list():
    assert tfdsname.index("t", {"train": [NAMES[0], Path(LIVE[1]).resolve(), LIVE[2]]})
    assert examples(tfdsname.open_dataset("./t")) == EXAMPLES
