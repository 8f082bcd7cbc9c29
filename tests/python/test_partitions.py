"""Datasets that are opened with conditions on their partitions."""

import pickle

import pytest
import tfdsname


@pytest.fixture
def folder(tmp_path):
    made = tmp_path / "events" / "1.0.0"
    for number, name in enumerate(["lang=en/day=9", "lang=en/day=10", "lang=a%2Fb/day=9"]):
        (made / name).mkdir(parents=True)
        (made / name / "part-0.jsonl").write_text(f"{number}\n")
    return made


@pytest.mark.parametrize("where", ["lang=a/b", ["lang<b", "day<10"], {"lang": "a/b", "day": 9}])
def test_pickles_keep_the_selection(folder, where):
    dataset = tfdsname.open_dataset(folder, where=where)
    copy = pickle.loads(pickle.dumps(dataset))
    assert copy == dataset != tfdsname.open_dataset(folder)
    assert list(copy.paths(relative=True)) == ["lang=a%2Fb/day=9/part-0.jsonl"]


def test_pickles_keep_the_kwargs(folder, tmp_path):
    tfdsname.index(folder)
    dataset = tfdsname.open_dataset("events/day=10", data_dir=tmp_path)
    copy = pickle.loads(pickle.dumps(dataset))
    assert list(copy.paths(relative=True)) == ["lang=en/day=10/part-0.jsonl"]


def test_a_check_covers_the_selection(folder):
    tfdsname.index(folder)
    (folder / "lang=en/day=10/part-0.jsonl").unlink()
    assert not tfdsname.check(tfdsname.open_dataset(folder, where="day=9")).findings
    assert not tfdsname.check(folder, where="day=9").findings
    assert tfdsname.check(folder, where="day=10").findings


def test_a_source_of_a_mix(folder):
    source = {"dataset": str(folder), "where": ["lang=en", "day>9"]}
    assert tfdsname.Mix([source]).examples == 1


@pytest.mark.parametrize("where", [{"day": [9, 10]}, {"day": None}, [("day", 9)]])
def test_other_types_are_refused(folder, where):
    with pytest.raises(TypeError, match="where"):
        tfdsname.open_dataset(folder, where=where)
