"""Carries a value from a loader process to its rank, with all its tensors in one shared buffer.

PyTorch gives each tensor shared memory and a file descriptor of its own. Even one new buffer a step
costs more in page faults than reading does, so a buffer is used again once the rank has let go of
all that lies in it.
"""

from __future__ import annotations

import copyreg
import ctypes
import io
import itertools
import math
import pickle
import weakref
from typing import Any, NamedTuple

import torch

# That of PyTorch's own allocator.
_ALIGNMENT = 64


class Slot(NamedTuple):
    """Which of a process's buffers to fill. One that is not free is replaced by a new one."""

    number: int
    is_free: bool


class Parcel(NamedTuple):
    slot: int
    new_buffer: torch.Tensor | None
    """A buffer is sent only the first time that it is filled."""
    pickled: bytes
    stacks: list[tuple[int, torch.dtype, tuple[int, ...]]]
    """The offset, type and shape of each stack of tensors that are alike."""
    arrays: list[tuple[int, int]]
    """The offset and size of each of pickle's out-of-band buffers, which NumPy's arrays use."""


def _stacked(stack: int, index: int) -> Any:
    """Stands for a tensor in a parcel's pickle."""
    raise pickle.UnpicklingError("only an Inbox can unpack a parcel")


class _Unpickler(pickle.Unpickler):
    stacks: list[tuple[torch.Tensor, ...]]

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) != (__name__, _stacked.__name__):
            return super().find_class(module, name)
        # The memo keeps this function, and a circle through `self` would hold on to the buffer.
        stacks = self.stacks
        return lambda stack, index: stacks[stack][index]


def _bytes_of(buffer: torch.Tensor) -> Any:
    """An object with the buffer protocol, which lives as long as any tensor or array made of it."""
    made: Any = (ctypes.c_ubyte * len(buffer)).from_address(buffer.data_ptr())
    made.buffer = buffer
    return made


def _tensor_at(data: Any, offset: int, dtype: torch.dtype, shape: tuple[int, ...]) -> torch.Tensor:
    return torch.frombuffer(data, dtype=dtype, count=math.prod(shape), offset=offset).view(shape)


def _tensors_at(
    data: Any, offset: int, dtype: torch.dtype, shape: tuple[int, ...]
) -> tuple[torch.Tensor, ...]:
    size = math.prod(shape[1:]) * dtype.itemsize
    return tuple(_tensor_at(data, offset + i * size, dtype, shape[1:]) for i in range(shape[0]))


class Outbox:
    """The loader process's end."""

    def __init__(self) -> None:
        self._buffers: dict[int, torch.Tensor] = {}

    def pack(self, value: object, slot: Slot) -> Parcel:
        alike: dict[tuple[torch.dtype, torch.Size], tuple[int, list[torch.Tensor]]] = {}

        def reduce(tensor: torch.Tensor) -> Any:
            if (
                tensor.layout is not torch.strided
                or not tensor.is_cpu
                or tensor.requires_grad
                or tensor.is_quantized
                or tensor.is_nested
                or tensor.__dict__
                or not tensor.numel()
            ):
                return tensor.__reduce_ex__(5)  # type: ignore[no-untyped-call]
            stack, tensors = alike.setdefault((tensor.dtype, tensor.shape), (len(alike), []))
            tensors.append(tensor)
            return _stacked, (stack, len(tensors) - 1)

        file = io.BytesIO()
        arrays: list[pickle.PickleBuffer] = []
        pickler = pickle.Pickler(file, 5, buffer_callback=arrays.append)
        pickler.dispatch_table = {**copyreg.dispatch_table, torch.Tensor: reduce}
        pickler.dump(value)

        sizes = [array.raw().nbytes for array in arrays]
        sizes += [len(tensors) * tensors[0].nbytes for _, tensors in alike.values()]
        *offsets, end = itertools.accumulate((n + -n % _ALIGNMENT for n in sizes), initial=0)
        buffer = self._buffers.get(slot.number)
        new_buffer = None
        if buffer is None or not slot.is_free or len(buffer) < end:
            # The spare room is for steps whose examples are a little larger.
            size = end + end // 8 + _ALIGNMENT
            new_buffer = torch.empty(size, dtype=torch.uint8, device="cpu")
            new_buffer.share_memory_()  # type: ignore[no-untyped-call]
            buffer = self._buffers[slot.number] = new_buffer

        data = memoryview(_bytes_of(buffer)).cast("B")
        parcel = Parcel(slot.number, new_buffer, file.getvalue(), [], [])
        for offset, size, array in zip(offsets, sizes, arrays):
            parcel.arrays.append((offset, size))
            data[offset : offset + size] = array.raw()
        for offset, ((dtype, shape), (_, tensors)) in zip(offsets[len(arrays) :], alike.items()):
            parcel.stacks.append((offset, dtype, (len(tensors), *shape)))
            torch.stack(tensors, out=_tensor_at(data, *parcel.stacks[-1]))
        return parcel


class Inbox:
    """The rank's end. `slots` must exceed the number of parcels that are under way at once."""

    def __init__(self, slots: int) -> None:
        self._turns = itertools.cycle(range(slots))
        self._buffers: dict[int, torch.Tensor] = {}
        self._in_use: dict[int, weakref.ref[Any]] = {}

    def reserve(self) -> Slot:
        number = next(self._turns)
        in_use = self._in_use.pop(number, None)
        return Slot(number, in_use is not None and in_use() is None)

    def unpack(self, parcel: Parcel, *, as_views: bool) -> Any:
        """Copies no tensor. The value stays valid for as long as it is kept.

        Views of one stack are quicker to make, but autograd takes a write to one of them for a
        write to all, so they must not reach a model.
        """
        if parcel.new_buffer is not None:
            self._buffers[parcel.slot] = parcel.new_buffer
        data = _bytes_of(self._buffers[parcel.slot])
        self._in_use[parcel.slot] = weakref.ref(data)
        arrays = [memoryview(data).cast("B")[at : at + size] for at, size in parcel.arrays]
        unpickler = _Unpickler(io.BytesIO(parcel.pickled), buffers=arrays)
        unpickler.stacks = [
            _tensor_at(data, *stack).unbind() if as_views else _tensors_at(data, *stack)
            for stack in parcel.stacks
        ]
        return unpickler.load()
