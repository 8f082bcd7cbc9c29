"""Runs train.py under torchrun. The ranks meet through files, and talk over loopback."""

import json
import os
import subprocess
import sys
from pathlib import Path

import tfdsname
from tfdsname.torch import Loader
from train import STEPS
from transforms import augmented, rows, text

WEIGHTS = {"parquet": 0.4, "zstd": 0.3, "tar": 0.2, "mds": 0.1}
GLOBAL_BATCH = 12


def torchrun(folder, ranks, processes, stop):
    launch = [
        *(sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}"),
        *("--rdzv-backend=c10d", "--rdzv-conf=store_type=file", "--local-addr=127.0.0.1"),
        f"--rdzv-endpoint={folder}/agent-{ranks}",
    ]
    variables = {
        "GLOO_SOCKET_IFNAME": "lo",
        "INIT_METHOD": f"file://{folder}/ranks-{ranks}",
        # That store would listen on every interface.
        "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1",
    }
    job = [Path(__file__).with_name("train.py"), folder, GLOBAL_BATCH // ranks, processes, stop]
    subprocess.run([*launch, *map(str, job)], env=os.environ | variables, check=True, timeout=300)


def test_two_ranks_stop_and_three_go_on(data, tmp_path):
    sources = [{"dataset": str(data / name), "weight": share} for name, share in WEIGHTS.items()]
    mixes = {"whole": {}, "lanes": {"lanes": 8, "window": 4}}
    for name, more in mixes.items():
        (tmp_path / f"{name}.json").write_text(json.dumps({"seed": 7, "sources": sources, **more}))

    torchrun(tmp_path, ranks=2, processes=2, stop=7)
    for name in mixes:
        assert len((tmp_path / f"{name}.log").read_text().splitlines()) == 7
    torchrun(tmp_path, ranks=3, processes=1, stop=STEPS)

    for name in mixes:
        logged = list(map(json.loads, (tmp_path / f"{name}.log").read_text().splitlines()))
        mix = tfdsname.Mix.load(tmp_path / f"{name}.json")
        assert logged == list(
            map(rows, Loader(mix, GLOBAL_BATCH, steps=STEPS, transform=augmented))
        )
        texts = [row[0] for batch in logged for row in batch]
        assert texts == list(map(text, mix.records(stop=STEPS * GLOBAL_BATCH)))
        assert {one.split()[0] for one in texts} == set(WEIGHTS)
