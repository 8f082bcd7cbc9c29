import copy
import json
import multiprocessing
import os
import pickle
import shutil
from pathlib import Path

import native_loader
import pytest
import tfdsname
from tfdsname import naming


def objects():
    dataset = tfdsname.open_dataset("digits:1.*.*")
    return [
        tfdsname.parse("n:d/c:1.*.*/a=1"),
        tfdsname.Template("{SPLIT}-{SHARD_INDEX}", split="s", dir="gs://b"),
        tfdsname.Pattern("x@3"),
        dataset,
        dataset.plan("fit[3:]", worker=(1, 2), split_map={"fit": "train"}),
    ]


def use(things):
    reference, template, pattern, dataset, plan = things
    report = tfdsname.check(dataset, deep=True)
    return str(reference), template.format(1), list(pattern), report, list(plan), things


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_worker_processes(method):
    wanted = use(objects())
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply(use, [objects()]) == wanted
        with pytest.raises(tfdsname.NotFoundError) as caught:
            pool.apply(tfdsname.open_dataset, ["digit"])
    assert caught.value.code == tfdsname.Code.NOT_FOUND


def test_state_is_small_and_versioned():
    for thing in objects():
        assert len(pickle.dumps(thing)) < 400
        assert copy.deepcopy(thing) == copy.copy(thing) == thing
        assert hash(pickle.loads(pickle.dumps(thing))) == hash(thing)
        with pytest.raises(pickle.UnpicklingError, match="version 9"):
            type(thing).__new__(type(thing)).__setstate__((9,))
    info = naming.FilenameInfo.from_str("gs://b/d-s.x-00000-of-00001")
    assert pickle.loads(pickle.dumps(info)) == info


def test_a_pickle_never_means_other_files():
    plan = objects()[-1]
    pickled = pickle.dumps(plan)
    wanted = [os.path.abspath(row.path) for row in plan]
    os.chdir("written")
    assert [row.path for row in pickle.loads(pickled)] == wanted
    shutil.copy("digits/1.0.0/dataset_info.json", "digits/1.10.0")
    with pytest.raises(pickle.UnpicklingError, match="changed"):
        pickle.loads(pickled)


def edit_train(**members):
    file = Path("written/digits/1.10.0/dataset_info.json")
    info = json.loads(file.read_text())
    info["splits"][0].update(members)
    file.write_text(json.dumps(info))


@pytest.mark.parametrize(
    "members",
    [{"shardLengths": ["19", "21"]}, {"filepathTemplate": "{SPLIT}-{SHARD_INDEX}"}],
    ids=["lengths", "template"],
)
def test_a_pickle_refuses_other_shards_with_the_same_totals(members):
    *_, dataset, plan = objects()
    pickles = [pickle.dumps(thing) for thing in (dataset, plan, dataset.paths())]
    edit_train()
    assert list(pickle.loads(pickles[1])) == list(plan)
    edit_train(**members)
    assert tfdsname.open_dataset("digits:1.10.0").splits == dataset.splits
    for pickled in pickles:
        with pytest.raises(pickle.UnpicklingError, match="changed"):
            pickle.loads(pickled)


def test_a_dataset_stays_the_same_files_after_chdir():
    dataset = tfdsname.open_dataset("digits:1.10.0")
    files = dataset.paths("train")
    wanted = [os.path.abspath(path) for path in files]
    shutil.copytree("written", "other/written")
    os.remove(wanted[0])
    os.chdir("other")
    assert tfdsname.check("digits:1.10.0")
    report = tfdsname.check(dataset)
    assert [finding[:3] for finding in report.findings] == [("error", "missing", wanted[0])]
    assert list(files) == list(dataset.paths("train")) == wanted
    assert [row.path for row in dataset.plan("train")] == wanted


def test_a_dataset_that_changed_is_refused_after_chdir():
    dataset = tfdsname.open_dataset("digits:1.10.0")
    edit_train(shardLengths=["19", "21"])
    os.chdir("written")
    with pytest.raises(tfdsname.InputError, match="changed since it was opened") as caught:
        tfdsname.check(dataset)
    assert caught.value.code == tfdsname.Code.CONFLICT


def test_a_native_loader_reads_a_plan():
    *others, plan = objects()
    assert native_loader.count_examples(plan) == sum(row.take for row in plan) == 18
    for wrong in [*others, None, "plan"]:
        with pytest.raises(TypeError, match="expected a plan"):
            native_loader.count_examples(wrong)


def test_a_capsule_outlives_its_object():
    class Holder:
        capsule = objects()[-1].capsule

    assert native_loader.count_examples(Holder) == 18
