"""Datasets that are opened as runs of tokens."""

import pickle

import pytest
import tfdsname


@pytest.fixture
def folder(tmp_path):
    made = tmp_path / "tokens"
    made.mkdir()
    (made / "train-0.bin").write_bytes(bytes(32))
    (made / "train-1.bin").write_bytes(bytes(16))
    return made


def test_pickles_keep_the_tokens(folder):
    dataset = tfdsname.open_dataset(folder, tokens=4, dtype="uint16")
    assert dataset != tfdsname.open_dataset(folder, tokens=4, dtype="int16")
    loaded = pickle.loads(pickle.dumps(dataset))
    assert loaded == dataset
    assert [shard.examples for shard in loaded.shards("train")] == [4, 2]
    plan = dataset.plan("train[3:5]")
    assert list(pickle.loads(pickle.dumps(plan))) == list(plan)
    assert plan.check(deep=True).passed


def test_left_over_tokens_draw_a_warning(folder):
    with pytest.warns(tfdsname.DatasetWarning, match="4 tokens are left over"):
        assert tfdsname.open_dataset(folder, tokens=5, dtype="uint16").splits["train"].examples == 4


def test_check_selects_by_tokens(folder):
    (folder / "train-1.bin").write_bytes(bytes(15))
    with pytest.raises(tfdsname.Error, match="inside a token"):
        tfdsname.check(folder, "train[:1]", tokens=4, dtype="uint16")


def test_bad_arguments(folder):
    with pytest.raises(tfdsname.Error, match="dtype needs tokens"):
        tfdsname.open_dataset(folder, dtype="uint16")
    with pytest.raises(tfdsname.Error, match="from 1"):
        tfdsname.open_dataset(folder, tokens=0)
    with pytest.raises(TypeError, match="already"):
        tfdsname.check(tfdsname.open_dataset(f"{folder}/*.bin"), tokens=4)
