"""The shared buffers between a loader process and its rank."""

import collections
import gc
import pickle

import numpy
import pytest
import torch
from tfdsname._packing import Inbox, Outbox

Pair = collections.namedtuple("Pair", "left right")


class Image(torch.Tensor):
    pass


@pytest.fixture(autouse=True)
def no_collector():
    """A buffer must come free as soon as it is dropped."""
    gc.disable()
    yield
    gc.enable()


def carried(value, as_views=False):
    inbox = Inbox(1)
    return inbox.unpack(Outbox().pack(value, inbox.reserve()), as_views=as_views)


@pytest.mark.parametrize("as_views", [False, True])
def test_tensors_of_every_kind(as_views):
    grid = torch.arange(24).view(2, 3, 4)
    kinds = (torch.bool, torch.uint8, torch.uint16, torch.bfloat16, torch.float64, torch.complex64)
    tensors = [
        *(grid.to(kind) for kind in kinds),
        *(grid, grid + 1, grid.permute(2, 0, 1), grid[:, 1], grid[0, 0, 3], grid[:0]),
        torch.ones(1).expand(5),
        torch.tensor([1 + 2j]).conj(),
        torch.tensor([1 + 2j]).conj().imag,
        torch.ones(3, requires_grad=True),
        torch.eye(3).to_sparse(),
        torch.ones(2).as_subclass(Image),
    ]
    for sent, came in zip(tensors, carried(tensors, as_views), strict=True):
        assert (type(came), came.requires_grad) == (type(sent), sent.requires_grad)
        torch.testing.assert_close(came, sent, rtol=0, atol=0)


def test_structures_and_arrays():
    grid = numpy.arange(12).reshape(3, 4)
    arrays = [grid, grid.T, grid[:, ::2], grid[:0], numpy.array(["a", "bc"])]
    came = carried({"pair": Pair(torch.ones(2), b"x"), "arrays": arrays, 3: None})
    assert (came["pair"].left.tolist(), came["pair"].right, came[3]) == ([1, 1], b"x", None)
    for sent, array in zip(arrays, came["arrays"], strict=True):
        numpy.testing.assert_array_equal(array, sent, strict=True)
        assert array.flags.writeable


def test_the_data_is_in_the_buffer_and_not_in_the_pickle():
    value = [{"x": torch.zeros(10_000 + i % 2), "y": numpy.zeros(10_000)} for i in range(10)]
    parcel = Outbox().pack(value, Inbox(1).reserve())
    assert parcel.new_buffer.is_shared()
    assert len(pickle.dumps(parcel._replace(new_buffer=None))) < 2000


@pytest.mark.parametrize("as_views", [False, True])
@pytest.mark.parametrize("full", [torch.full, numpy.full])
def test_a_buffer_is_used_again_only_once_it_is_dropped(full, as_views):
    inbox, outbox = Inbox(1), Outbox()

    def send(number, size=100):
        parcel = outbox.pack(full((size,), number), inbox.reserve())
        return parcel.new_buffer is not None, inbox.unpack(parcel, as_views=as_views)[5:7]

    assert [send(n)[0] for n in range(3)] == [True, False, False]
    kept = [send(n) for n in range(3)]
    assert [is_new for is_new, _ in kept] == [False, True, True]
    assert send(9, size=1000)[0]
    inbox = outbox = None
    assert [piece.tolist() for _, piece in kept] == [[0, 0], [1, 1], [2, 2]]


def test_a_write_to_one_tensor_leaves_the_others_fit_for_autograd():
    x, y = carried([torch.ones(3), torch.ones(3)])
    weight = torch.ones(3, requires_grad=True)
    loss = (x * weight).sum()
    y += weight
    loss.backward()
    assert weight.grad.tolist() == [1, 1, 1]
