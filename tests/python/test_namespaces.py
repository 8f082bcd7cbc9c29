import pickle

import pytest
import tfdsname

CARD = """---
configs:
- {config_name: default, data_files: a.jsonl}
- {config_name: b, data_files: b.jsonl}
---
"""
FILES = {
    "oak/1.0.0/README.md": CARD,
    "oak/1.0.0/a.jsonl": '{"r":"a"}\n',
    "oak/1.0.0/b.jsonl": '{"r":"b"}\n',
    "birch/en/1.0.0/train-0.jsonl": '{"r":"en"}\n',
    "events/1.0.0/lang=en/part-0.jsonl": '{"r":"en"}\n',
    "events/1.0.0/lang=fr/part-0.jsonl": '{"r":"fr"}\n',
    "two/1.0.0/a.jsonl": '{"r":"a"}\n',
    "two/1.0.0/a.tar": "",
}
CHOSEN = [
    ("lab:oak/b", "b.jsonl"),
    ("lab:birch/en", "train-0.jsonl"),
    ("lab:events/lang=fr", "lang=fr/part-0.jsonl"),
    ("lab:two/file_format=jsonl", "a.jsonl"),
]


@pytest.fixture(params=["relative", "absolute"])
def places(request, tmp_path, monkeypatch):
    for name, text in FILES.items():
        path = tmp_path / "dd" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.chdir(tmp_path)
    return {"lab": "dd" if request.param == "relative" else tmp_path / "dd"}


@pytest.mark.parametrize(("reference", "file"), CHOSEN)
def test_a_pickled_dataset_keeps_what_its_reference_chose(places, monkeypatch, reference, file):
    saved = pickle.dumps(tfdsname.open_dataset(reference, namespaces=places))
    monkeypatch.chdir("/")
    assert list(pickle.loads(saved).paths(relative=True)) == [file]


@pytest.mark.parametrize(("reference", "file"), CHOSEN)
def test_a_mix_keeps_what_a_reference_chose(places, monkeypatch, reference, file):
    mix = tfdsname.Mix(reference, namespaces=places)
    monkeypatch.chdir("/")
    for one in mix, pickle.loads(pickle.dumps(mix)):
        assert [path.endswith(file) for path in one.paths()] == [True]


@pytest.mark.parametrize(("reference", "file"), CHOSEN[:2])
def test_a_listed_config_opens_as_itself(places, reference, file):
    (listed,) = tfdsname.list_datasets(reference, namespaces=places)
    assert listed.reference == f"{reference}:1.0.0"
    assert list(listed.open().paths(relative=True)) == [file]


def test_index_takes_a_reference(places):
    assert tfdsname.index("lab:birch/en", namespaces=places)
    assert tfdsname.open_dataset("lab:birch/en", namespaces=places).layout == "index"
