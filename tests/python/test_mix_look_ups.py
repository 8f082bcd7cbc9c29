"""What a mix remembers between look-ups changes no answer."""

import random

import pytest
import tfdsname


def sources(folder, count):
    folder.mkdir()
    for shard in range(5):
        (folder / f"train-{shard}.bin").write_bytes(bytes(20 + shard))
    return [
        {"name": f"s{i}", "dataset": folder, "tokens": 1, "dtype": "uint8"} for i in range(count)
    ]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("length", [1, 7, 300])
def test_any_order_over_phases_and_epochs(tmp_path, length):
    rng = random.Random(length)
    phases = [
        {
            "from": length * (p + 1),
            "weights": {f"s{i}": rng.randrange(4) + (i == 0) for i in range(20)},
        }
        for p in range(40)
    ]
    listed = sources(tmp_path / "d", 20)
    positions = rng.sample(range(length * 45 + 400), 400)

    plain = tfdsname.Mix(listed, phases=phases)
    for position in positions:
        source, epoch, path, example = plain[position]
        before = sum(20 + shard for shard in range(int(path[-5])))
        assert epoch * 110 + before + example == plain.drawn(position)[source]

    def shuffled():
        return tfdsname.Mix(listed, phases=phases, seed=1, lanes=3)

    forward, jumping = shuffled()[: max(positions) + 1], shuffled()
    assert [jumping[p] for p in positions] == [forward[p] for p in positions]
