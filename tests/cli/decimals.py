"""Prints seeded decimals, each followed twice by how Python prints its value."""

import random

rng = random.Random(5)
for _ in range(20000):
    whole, fraction = ("".join(rng.choices("0000123456789", k=rng.randint(1, 11))) for _ in "ab")
    text = rng.choice([whole, f"{whole}.{fraction}", f"0.{fraction}", f"{whole}.0"])
    value = float(text) if "." in text else int(text)
    print(text, value, value, sep="\t")
