"""Functions that a spawned loader process can import."""

import random

import numpy
import torch


def text(example):
    value = example["text"] if isinstance(example, dict) else example
    return value if isinstance(value, str) else value.decode().strip('"')


def draws():
    return [random.random(), random.gauss(0, 1), numpy.random.randn(), torch.rand(()).item()]


def augmented(example):
    return {"text": text(example), "draws": torch.tensor(draws(), dtype=torch.float64)}


def rows(batch):
    """A batch of augmented examples, as JSON can hold it."""
    return [[name, *drawn] for name, drawn in zip(batch["text"], batch["draws"].tolist())]
