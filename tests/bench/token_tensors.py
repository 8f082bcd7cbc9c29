"""The transform of the loader's benchmarks, and a plain dataset that applies it."""

import numpy
import torch
from torch.utils.data import Dataset


def to_tensor(example):
    return torch.from_numpy(numpy.asarray(example).astype(numpy.int64))


class Transformed(Dataset):
    def __init__(self, records):
        self.records = records

    def __len__(self):
        return len(self.records)

    def __getitem__(self, index):
        return to_tensor(self.records[index])
