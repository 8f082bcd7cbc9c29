"""Shares of a job array, and the indexes of shards."""

import pickle
from pathlib import Path

import pytest
import tfdsname


@pytest.fixture
def shards(tmp_path):
    (tmp_path / "d").mkdir()
    paths = [tmp_path / f"d/train-{i}-of-4.jsonl" for i in range(1, 5)]
    for path in paths:
        path.write_text("{}\n")
    return paths


def test_a_task_takes_its_share(shards, tmp_path, monkeypatch):
    for name, value in {"ID": 2, "COUNT": 2, "MIN": 1, "MAX": 2, "STEP": 1}.items():
        monkeypatch.setenv(f"SLURM_ARRAY_TASK_{name}", str(value))
    paths = tfdsname.open_dataset(tmp_path / "d").paths(worker="slurm-array")
    found = [(Path(path), split, index) for path, split, index in paths.shards()]
    assert found == [(shards[1], "train", 1), (shards[3], "train", 3)]


def test_the_bad_files_have_indexes(shards, tmp_path):
    shards[0].write_text("{")
    shards[2].unlink()
    report = tfdsname.check(tmp_path / "d")
    assert report.refetch_indexes() == {shards[0].name: 0, shards[2].name: 2}
    with pytest.raises(tfdsname.InputError, match="no indexes"):
        pickle.loads(pickle.dumps(report)).refetch_indexes()
