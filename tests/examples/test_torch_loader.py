"""Runs torch_loader.py under torchrun. The ranks meet through files, and talk over loopback."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import tfdsname

LOADER = Path(__file__).with_name("torch_loader.py")


def train(folder, ranks, *steps):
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
    output = subprocess.check_output(
        [*launch, LOADER, folder / "data", folder / "checkpoint.json", *steps],
        env=os.environ | variables,
        text=True,
        timeout=300,
    )
    return [int(ast.literal_eval(line)) for line in output.splitlines() if line.startswith("b'")]


def test_two_ranks_stop_and_three_finish_the_epoch(tmp_path):
    (tmp_path / "data").mkdir()
    ends = [0, 31, 100, 107, 190, 240]
    for i in range(5):
        lines = "".join(f"{n}\n" for n in range(ends[i], ends[i + 1]))
        (tmp_path / f"data/train-{i:05}-of-00005.jsonl").write_text(lines)
    assert tfdsname.index(tmp_path / "data")

    # After an odd number of steps, a rank's two loader processes differ by a batch.
    before = train(tmp_path, 2, "3")
    after = train(tmp_path, 3)
    assert len(before) == 2 * 3 * 4
    assert sorted(before + after) == list(range(240))
