"""A table with a column of each type whose rows can be cut out of an Arrow batch."""

import datetime
import decimal
import random

import pyarrow as pa

TIMES = [pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.duration("s")]


def table_of_all_types(count, seed=3, present=0.8):
    rng = random.Random(seed)

    def column(kind, make):
        return pa.array([make() if rng.random() < present else None for _ in range(count)], kind)

    def number():
        return rng.randrange(100)

    def some(make):
        return lambda: [make() if rng.random() < present else None for _ in range(rng.randrange(4))]

    def word():
        return "é" * rng.randrange(5)

    pairs = column(pa.list_(pa.int16(), 2), lambda: [number(), number()])
    record = pa.struct({"a": pa.bool_(), "b": pa.list_(pa.string())})
    columns = [
        pa.nulls(count),
        column(pa.bool_(), lambda: number() < 50),
        column(pa.int8(), number),
        column(pa.float64(), rng.random),
        column(pa.decimal128(9, 2), lambda: decimal.Decimal(number())),
        column(pa.timestamp("ms"), number),
        column(pa.date32(), lambda: datetime.date(2000 + number(), 1, 1)),
        column(pa.date64(), lambda: datetime.date(2000 + number(), 1, 1)),
        column(pa.binary(3), lambda: rng.randbytes(3)),
        column(pa.string(), word),
        column(pa.large_binary(), lambda: rng.randbytes(number())),
        column(pa.list_(pa.bool_()), some(lambda: number() < 50)),
        column(pa.list_(pa.null()), some(lambda: None)),
        column(pa.large_list(pa.list_(pa.large_string())), some(some(word))),
        column(pa.list_(record), some(lambda: {"a": number() < 50, "b": some(word)()})),
        column(pa.map_(pa.string(), pa.int32()), lambda: [(word(), number())] * (number() % 3)),
        column(pa.struct({}), dict),
        *(column(kind, number) for kind in TIMES),
        column(pa.decimal256(50, 2), lambda: decimal.Decimal(number())),
        column(pa.float32(), number).cast(pa.float16()),
        pairs,
        pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(pa.int16(), [2]), pairs),
    ]
    return pa.table(columns, [f"c{i}" for i in range(len(columns))])
