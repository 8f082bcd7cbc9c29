"""Documents and exclusions through a loader."""

import json
import shutil

import numpy
import pytest
import torch
from tfdsname import Error, Mix
from tfdsname.torch import Loader
from transforms import text

each_count_of_workers = pytest.mark.parametrize("num_workers", [0, 2])


@each_count_of_workers
def test_documents_are_tensors(tmp_path, lanes, num_workers):
    numpy.save(tmp_path / "train.npy", numpy.arange(96, dtype="int32") % 5)
    mix = Mix([{"dataset": tmp_path, "tokens": 8, "documents": 4}], seed=1, lanes=lanes)
    batches = list(Loader(mix, 4, steps=3, num_workers=num_workers))
    tokens, ids = (torch.cat([b[key] for b in batches]) for key in ("tokens", "position_ids"))
    assert (tokens.dtype, ids.dtype) == (torch.int32, torch.int64)
    assert tokens[:, 0].tolist() == [draw.example * 8 % 5 for draw in mix[:12]]
    assert ids.tolist() == torch.minimum(tokens, torch.arange(8)).tolist()


@each_count_of_workers
@pytest.mark.parametrize("length", [{"steps": 30}, {"epochs": 2}], ids=str)
def test_a_run_goes_on_with_the_phase_of_its_error(data, tmp_path, lanes, num_workers, length):
    folder = shutil.copytree(data / "zstd", tmp_path / "zstd")
    (folder / "train-00001-of-00003.jsonl.zst").write_bytes(b"damaged")

    def loader_of(phases):
        mix = Mix(folder, seed=7, lanes=lanes, phases=phases)
        return mix, Loader(mix, 6, transform=text, num_workers=num_workers, **length)

    (_, loader), batches = loader_of([]), []
    with pytest.raises(Error) as caught:
        batches.extend(loader)
    mix, resumed = loader_of([json.loads(caught.value.hint.partition("'phases': ")[2])])
    resumed.load_state_dict(loader.state_dict())
    batches.extend(resumed)
    assert [one for batch in batches for one in batch] == list(map(text, mix.records(stop=180)))
