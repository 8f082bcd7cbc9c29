"""Depths, required levels, the fields of a report, and kinds of index."""

import copy
import dataclasses
import hashlib
import itertools
import os
import pickle
import shutil
from pathlib import Path

import pytest
import tfdsname
from tfdsname import Code

DATA = Path(__file__).parent.parent / "data"


def sample(name):
    shutil.copytree(DATA / "layouts" / name, "d")
    return sorted(path for path in Path("d").iterdir() if "train" in path.name)


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def levels(report):
    return report.by_name, report.by_structure, report.by_checksum


def test_only_a_quick_check_leaves_digests_unread():
    shutil.copytree(DATA / "layouts/webdataset", "d")
    first = min(Path("d").glob("*.tar"))
    wrong = hashlib.sha256(b"other").hexdigest()
    Path("d/SHA256SUMS").write_text(f"{wrong}  {first.name}\n")
    with pytest.warns(tfdsname.DatasetWarning, match="did not verify"):
        quick = tfdsname.check("./d", deep=False)
    assert (quick.passed, quick.by_checksum, quick.bytes_unread > 0) == (True, 0, True)
    dataset = tfdsname.open_dataset("./d")
    for target, how in itertools.product(("./d", dataset), ({}, {"deep": True}, {"full": True})):
        report = tfdsname.check(target, **how)
        assert (report.errors, report.warnings, report.refetch()) == (1, 0, [first.name])


@pytest.mark.parametrize("how", ["path", "dataset", "plan"])
def test_a_required_level(how):
    shutil.copytree(DATA / "layouts/hf-saved", "d")
    dataset = tfdsname.open_dataset("./d")
    target = "./d" if how == "path" else dataset
    check = (
        dataset.plan("all").check if how == "plan" else lambda **kw: tfdsname.check(target, **kw)
    )
    plain = check()
    assert (plain.passed, levels(plain), plain.bytes_unread) == (True, (0, plain.files, 0), 0)
    assert check(require="structure") == plain
    assert {finding.kind for finding in check(require="checksum").findings} == {"unverified"}
    with pytest.raises(tfdsname.InputError, match="'structure' or 'checksum'"):
        check(require="all")


def test_a_copy_of_a_report_keeps_everything():
    first, second, *_ = sample("tfrecord")
    first.unlink()
    flip(second)
    report = tfdsname.check("./d", full=True)
    twice = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(report, protocol=0))))
    for same in (report, twice, copy.deepcopy(report), dataclasses.replace(report)):
        assert (same, sorted(same.refetch())) == (report, [first.name, second.name])


def test_every_field_of_a_report_counts():
    report = tfdsname.check("digits")
    for name, value in dataclasses.asdict(report).items():
        other = dataclasses.replace(report, **{name: "other"})
        assert other != report
        assert f"{name}='other'" in repr(other)
        assert dataclasses.replace(other, **{name: value}) == report
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(report, name, value)


def test_strict_fails_on_a_warning_but_not_on_a_notice():
    Path("d").mkdir()
    for number in range(2):
        Path(f"d/a-0000{number}-of-00002.xyz").write_text("x")
    with pytest.warns(tfdsname.DatasetWarning) as caught:
        assert tfdsname.check("./d", strict=True)
    assert [one.message.code for one in caught] == [Code.UNVERIFIED]
    Path("written/digits/9.0.0").mkdir()
    with pytest.warns(tfdsname.DatasetWarning, match="passed over"):
        passed = [tfdsname.check("digits", strict=strict).passed for strict in (False, True)]
    assert passed == [True, False]
    Path("written/digits/9.0.0").rmdir()
    Path("written/digits/2.0.0/digits-old.tfrecord-00000-of-00001").touch()
    assert tfdsname.check("digits")
    assert not tfdsname.check("digits", strict=True)


def test_a_report_of_an_earlier_release_claims_nothing_new():
    report = pickle.loads((DATA / "stored/pickles-0.1.0/Report.pickle").read_bytes())
    assert (report.errors, levels(report), report.written) == (0, (None, None, None), None)
    with pytest.raises(tfdsname.InputError, match="no list"):
        report.refetch()


def test_a_billion_missing_files_are_not_spelled_out():
    report = tfdsname.check_names(["x.tfrecord-000000000-of-999999999"])
    assert len(pickle.dumps(report)) < 1000


def test_several_open_datasets_add_up():
    dataset = tfdsname.open_dataset("digits")
    one, both = tfdsname.check(dataset, deep=True), tfdsname.check([dataset, dataset], deep=True)
    assert (both.by_checksum, both.bytes_read) == (2 * one.files, 2 * one.bytes_read)
    with pytest.raises(tfdsname.InputError, match="each target by itself"):
        both.refetch()


def test_an_index_of_all_files():
    sample("jsonl")
    Path("d/notes.txt").write_text("kept")
    assert os.path.samefile(tfdsname.index("d", all=True).written, "d/tfdsname.json")
    os.remove("d/notes.txt")
    report = tfdsname.check("./d")
    assert (report.refetch(), report.written) == (["notes.txt"], None)


def test_an_update_reads_only_new_files():
    os.mkdir("d")
    Path("d/a.jsonl").write_text("1\n" * 100)
    assert tfdsname.index("d", {"train": "*.jsonl"})
    Path("d/b.jsonl").write_text("2\n")
    assert tfdsname.index("d", update=True).bytes_read == 2
    assert [shard.examples for shard in tfdsname.open_dataset("./d").shards("train")] == [100, 1]
