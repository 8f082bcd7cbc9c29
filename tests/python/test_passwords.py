"""A URL's password shows in no text that is meant for people."""

import pickle
import traceback
from pathlib import Path

import pytest
import tfdsname
from stores import web_server

WORD = "madeUpWord"


@pytest.fixture
def url():
    Path("site/d").mkdir(parents=True)
    Path("site/d/train-00000.jsonl").write_text("{}\n")
    Path("site/cut").mkdir()
    Path("site/cut/train-00000-of-00002.jsonl").write_text("{")
    with web_server("site", lambda path: 500 if "broken" in path else None) as plain:
        yield plain.replace("://", f"://user:{WORD}@")


def test_reprs_and_findings_hide_it_and_paths_keep_it(url):
    dataset, report = tfdsname.open_dataset(f"{url}/d"), tfdsname.check(f"{url}/cut")
    shown = [dataset, dataset.paths(), dataset.shards("train"), report, tfdsname.Pattern(url)]
    shown += [tfdsname.Template(dir=url), tfdsname.open_dataset(list(dataset.paths()))]
    for text in map(repr, shown):
        assert WORD not in text
        assert "user:***@" in text
    assert list(dataset.paths()) == [f"{url}/d/train-00000.jsonl"]
    assert sorted(report.refetch()) == [f"train-0000{i}-of-00002.jsonl" for i in range(2)]


@pytest.mark.parametrize("call", [tfdsname.open_dataset, tfdsname.check, tfdsname.Mix.load])
@pytest.mark.parametrize("rest", ["none", "broken", "d/{0..", "d/x@2"])
def test_errors_hide_it(url, call, rest):
    try:
        text = repr(call(f"{url}/{rest}"))
    except tfdsname.Error as error:
        text = "".join(traceback.format_exception(error)) + repr(vars(error))
    assert WORD not in text


def test_the_pickle_of_a_local_mix_has_no_storage_options():
    mix = tfdsname.Mix("digits:1.10.0", seed=1, storage_options={"token": WORD})
    assert WORD.encode() not in pickle.dumps(mix)
