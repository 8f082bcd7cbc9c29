import contextlib
import ctypes
import gc
import io
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import tfdsname
from tfdsname import Code

ROOT = Path(__file__).parents[2]
BINARY = ROOT / os.environ["BUILD"] / "tfdsname"


def cli(*arguments):
    return subprocess.run([BINARY, *arguments], capture_output=True, text=True, check=True).stdout


def test_references():
    reference = tfdsname.parse("kaggle:MyDs/cfg:1.2.3/a=007,b=2.0,c=True,d=x,e=" + "9" * 30)
    assert (reference.namespace, reference.name, reference.config) == ("kaggle", "my_ds", "cfg")
    assert repr(reference.kwargs) == repr({"a": 7, "b": 2.0, "c": True, "d": "x", "e": 10**30 - 1})
    edited = tfdsname.parse("d/c/a=1").replace(config=None, version="1.0.0").with_kwargs(b=False)
    assert edited == tfdsname.parse("d:1.0.0/a=1,b=False")
    assert edited.canonical(version=False) == "d"
    assert edited.dir(Path("/data")) == "/data/d/1.0.0"
    assert tfdsname.parse("d:1.9.0") < tfdsname.parse("d:1.10.0")


def test_errors_carry_code_offset_and_hint():
    with pytest.raises(ValueError, match="did you mean déjà_vu") as caught:
        tfdsname.parse("déjà-vu")
    assert (caught.value.code, caught.value.input[caught.value.offset]) == (Code.SYNTAX, "-")
    with pytest.raises(FileNotFoundError) as caught:
        tfdsname.open_dataset("digit")
    assert "digits" in caught.value.hint
    with pytest.raises(tfdsname.StorageError):
        tfdsname.open_dataset("nosuch://bucket/d/1.0.0")
    for worker in [(2, 2), (-1, 2)]:
        with pytest.raises(ValueError, match=r"worker|negative"):
            tfdsname.expand("x", worker=worker)
    with pytest.raises(TypeError):
        tfdsname.expand("x", worker=(0, None))


def test_codes_are_those_of_the_header():
    header = (ROOT / "include/tfdsname/error.h").read_text()
    codes = re.findall(r"TFDSNAME_(?:ERROR|WARNING)_(\w+) = (\d+)", header)
    assert {name: int(number) for name, number in codes} == {code.name: code for code in Code}


def test_warnings_point_at_the_caller():
    Path("written/digits/9.0.0").mkdir()
    with pytest.warns(tfdsname.DatasetWarning, match="passed over") as caught:
        tfdsname.open_dataset("digits")
    assert (caught[0].filename, caught[0].message.code) == (__file__, Code.PASSED_OVER)


def test_templates_and_patterns():
    template = tfdsname.Template(dataset="d", file_format="x", dir=Path("a"))
    assert template.match("b/d-s-t.x-00001-of-00002") == ("d", "s-t", "x", 1, 2)
    assert template.match("e-s.x-00001-of-00002") is None
    whole = template.replace(split="s")
    assert list(whole.paths(2)) == list(tfdsname.expand(whole.describe("pattern", 2)))
    assert whole.format(1, 2) == "a/d-s.x-00001-of-00002"
    paths = tfdsname.expand("x@1000000000", worker=(1, 2))
    assert (paths.count, next(paths)) == (500_000_000, "x-0000000001-of-1000000000")


def test_collapse_keeps_bytes():
    paths = [os.fsdecode(b"\xff-0000%d-of-00004" % i) for i in (0, 3)]
    (found,) = tfdsname.collapse(map(Path, paths))
    assert found[1:] == (2, 4, [(1, 2)])
    assert list(tfdsname.expand(found.pattern)) == paths
    assert [finding.kind for finding in tfdsname.check_names(paths).findings] == ["missing"]


def test_datasets_agree_with_the_command():
    listed = tfdsname.list_datasets(data_dir=[Path("written")])
    assert [one.reference for one in listed] == cli("list", "--get", "reference").split()
    assert listed[0].open().splits["test"] == ("test", 1, 5, None)
    dataset = tfdsname.open_dataset(tfdsname.parse("digits"))
    assert (
        list(dataset.paths("test", worker=(1, 3)))
        == cli("paths", "digits", "--split=test", "--worker=1/3").split()
    )
    plan = dataset.plan("fit[10%:]", worker=[(1, 2), (0, 2)], split_map={"fit": "train"})
    rows = cli("plan", "digits", "--split=train[10%:]", "--worker=1/2", "--worker=0/2")
    assert "".join(f"{row.path}\t{row.skip}\t{row.take}\n" for row in plan) == rows
    assert plan[-1:] == [plan[len(plan) - 1]]


def test_a_second_epoch_sees_the_same_files():
    files = tfdsname.open_dataset("digits").paths("test")
    assert len(files) == len(list(files)) == len(list(files)) == 8


def test_no_argument_is_silently_ignored():
    dataset = tfdsname.open_dataset("digits")
    with pytest.raises(TypeError, match="index, count"):
        dataset.plan(worker=0)
    with pytest.raises(TypeError, match="file format"):
        tfdsname.check(dataset, file_format="parquet")


def test_a_path_object_is_never_a_reference():
    os.rename("written/clicks/1.0.0", "digits")
    assert tfdsname.open_dataset(Path("digits")).name == "clicks"
    with pytest.raises(tfdsname.Error) as caught:
        tfdsname.open_dataset("digits")
    assert caught.value.code == Code.CONFLICT


def test_a_check_warns_of_files_that_it_cannot_judge():
    Path("x.dat").write_text("a,b\n")
    with pytest.warns(tfdsname.DatasetWarning, match="contents of 1 file") as caught:
        report = tfdsname.check(Path("x.dat"))
    assert (report.passed, report.findings, report.by_name) == (True, [], 1)
    assert [warning.message.code for warning in caught] == [Code.UNVERIFIED]


def test_check():
    dataset = tfdsname.open_dataset("digits")
    report = tfdsname.check(dataset)
    assert (report.passed, report.findings, report.files, report.records) == (True, [], 16, 1253)
    os.remove(gone := min(dataset.paths("test")))
    report = tfdsname.check("digits")
    assert not report
    assert [finding[:3] for finding in report.findings] == [("error", "missing", gone)]
    assert tfdsname.check(dataset, "test", worker=(1, 2))
    with pytest.raises(tfdsname.NotFoundError):
        tfdsname.check("digit")


def test_ctrl_c_interrupts_a_check_that_lets_threads_run():
    with open("big.tfrecord", "wb") as file:
        subprocess.run(
            [sys.executable, ROOT / "tests/cli/header.py", str(1 << 50)], stdout=file, check=True
        )
        file.truncate(1 << 40)

    def interrupt():
        time.sleep(0.3)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        tfdsname.check("big.tfrecord", deep=True)
    with pytest.raises(ZeroDivisionError):
        tfdsname.check("big.tfrecord", deep=True, progress=lambda done, total: 1 / 0)


def test_many_calls_leak_nothing():
    dataset = tfdsname.open_dataset("clicks")
    template = tfdsname.Template(dataset="d", split="s", file_format="x")

    class Numbers(ctypes.Structure):
        _fields_ = (("values", ctypes.c_int * 10),)  # the eighth is the bytes in use

    mallinfo = ctypes.CDLL(None).mallinfo
    mallinfo.restype = Numbers

    def allocated_after(rounds):
        for i in range(rounds):
            tfdsname.parse("n:d/c:1.2.3/a=1.5,b=text").kwargs.clear()
            template.match(template.format(1, 2))
            with contextlib.suppress(ValueError):
                tfdsname.parse("a-b")
            if i % 10 == 0:
                tfdsname.collapse(dataset.paths())
                list(dataset.plan("all", worker=(0, 2)))
                template.describe("braces", 3)
            if i % 50 == 0:
                tfdsname.check(tfdsname.list_datasets("clicks")[0].open())
        gc.collect()
        return mallinfo().values[7] + 16 * sys.getallocatedblocks()

    before = allocated_after(2000)
    assert allocated_after(25_000) - before < 30_000


def examples():
    yield from re.findall(r"^```python\n(.*?)^```", (ROOT / "README.md").read_text(), re.S | re.M)
    page = (ROOT / "man/tfdsname-python.7").read_text().replace(r"\-", "-")
    yield from re.findall(r"^\.Bd -literal[^\n]*\n((?:import|from) .*?)^\.Ed", page, re.S | re.M)


@pytest.mark.parametrize("source", list(examples()))
def test_examples_of_the_manual(source):
    shutil.copytree(ROOT / "tests/data/layouts", "layouts")
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(source, {})
    assert output.getvalue()
