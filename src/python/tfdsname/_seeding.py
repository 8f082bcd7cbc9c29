"""Seeds the global random generators from a mix's seed and a position."""

from __future__ import annotations

import ctypes
import hashlib
import random
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch

# NumPy and PyTorch use 32 bits of a seed. With an odd factor, 2**32 positions in a row all differ.
_FACTOR = 0x9E3779B1
# NumPy's Mersenne Twister has 624 words, and its place among them.
_TWISTER_BYTES = 625 * 4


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


def _numpy_restorer(numpy_random: Any) -> Callable[[], object]:
    """get_state() and set_state() take longer than a small batch, so this copies the memory."""
    bits: Any = getattr(numpy_random, "get_bit_generator", lambda: None)()
    if type(bits) is not numpy_random.MT19937:
        return partial(numpy_random.set_state, numpy_random.get_state(legacy=False))
    address = bits.ctypes.state_address
    memory = ctypes.string_at(address, _TWISTER_BYTES)
    # Normals are made in pairs, and the spare one is kept elsewhere. Drawing it moves nothing.
    normal = numpy_random.standard_normal()
    has_spare = ctypes.string_at(address, _TWISTER_BYTES) == memory

    def restore() -> None:
        # This drops any spare normal.
        numpy_random.set_bit_generator(bits)
        ctypes.memmove(address, memory, _TWISTER_BYTES)
        if has_spare:
            numpy_random.set_state({**bits.state, "has_gauss": 1, "gauss": normal})

    return restore


@contextmanager
def generators_kept() -> Iterator[None]:
    """Puts the generators back as they were, for code that runs in the caller's own process."""
    numpy_random = _numpy_random()
    python_state, torch_state = random.getstate(), torch.get_rng_state()
    restore_numpy = numpy_random and _numpy_restorer(numpy_random)
    try:
        yield
    finally:
        random.setstate(python_state)
        torch.set_rng_state(torch_state)
        if restore_numpy:
            restore_numpy()
