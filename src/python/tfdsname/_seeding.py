"""Seeds the global random generators from a mix's seed and a position."""

from __future__ import annotations

import hashlib
import random
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

# NumPy and PyTorch use 32 bits of a seed. With an odd factor, 2**32 positions in a row all differ.
_FACTOR = 0x9E3779B1


def _numpy_random() -> Any:
    numpy = sys.modules.get("numpy")
    return numpy and numpy.random


def seeder(seed: int | None, purpose: str) -> Callable[[int], None]:
    """Gives a function of the position. It runs for each example, so it looks nothing up."""
    # All three are Mersenne Twisters, which would draw the same numbers from the same key.
    digest = hashlib.sha256(f"{purpose} {seed or 0}".encode()).digest()
    python_key, numpy_key, torch_key = struct.unpack_from("<QII", digest)
    numpy_random = _numpy_random()
    seed_python, seed_numpy = random.seed, numpy_random and numpy_random.seed
    # torch.manual_seed() would seed the accelerators too, which takes far longer.
    seed_torch = torch.default_generator.manual_seed

    def seed_all(position: int) -> None:
        spread = position * _FACTOR
        seed_python(python_key << 64 | position)
        seed_torch((spread + torch_key) & 0xFFFFFFFF)
        if seed_numpy:
            seed_numpy((spread + numpy_key) & 0xFFFFFFFF)

    return seed_all


@contextmanager
def generators_kept() -> Iterator[None]:
    """Puts the generators back as they were, for code that runs in the caller's own process."""
    numpy_random = _numpy_random()
    python_state, torch_state = random.getstate(), torch.get_rng_state()
    numpy_state = numpy_random and numpy_random.get_state(legacy=False)
    try:
        yield
    finally:
        random.setstate(python_state)
        torch.set_rng_state(torch_state)
        if numpy_random:
            numpy_random.set_state(numpy_state)
