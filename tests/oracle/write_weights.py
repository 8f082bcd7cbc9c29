"""Writes tests/data/containers/{safetensors,gguf} with the real libraries. It also needs torch."""

from pathlib import Path

import gguf
import numpy as np
import torch
from safetensors.torch import save_file

OUT = Path(__file__).resolve().parent.parent / "data/containers"


def write_safetensors(folder):
    names = "bool uint8 int8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32"
    names += " float64 complex64 float8_e5m2 float8_e4m3fn float8_e8m0fnu float8_e4m3fnuz"
    names += " float8_e5m2fnuz float4_e2m1fn_x2"
    dtypes = {
        name: torch.ones(2, 8, dtype=torch.uint8).view(getattr(torch, name))
        for name in names.split()
    }
    odd = {"scalar": torch.tensor(1.5), "none": torch.ones(0, 3), 'größe "层"\\': torch.ones(3)}
    # The escapes lie around the place from which on a long string is no longer parsed.
    notes = {str(length): "x" * length + '\x01"\\' * 2 for length in range(253, 258)}
    files = {"dtypes": (dtypes, None), "odd": (odd, notes), "no-tensors": ({}, None)}
    for name, (tensors, metadata) in files.items():
        save_file(tensors, folder / f"{name}.safetensors", metadata)
        yield f"{name}.safetensors -"


def write_one_gguf(path, kinds, alignment=None, **options):
    writer = gguf.GGUFWriter(path, "llama", **options)
    if alignment:
        writer.add_custom_alignment(alignment)
    numbers = "uint8 int8 uint16 int16 uint32 int32 float32 uint64 int64 float64"
    for name in numbers.split():
        getattr(writer, f"add_{name}")(name, 7)
    writer.add_bool("bool", True)
    writer.add_token_list(["a", "", "größe"])
    writer.add_array("nested", [[1, 2], [3], [["x"], ["y", "z"]]])
    for kind in kinds:
        block = np.ones((3, gguf.GGML_QUANT_SIZES[kind][1]), np.uint8)
        writer.add_tensor(kind.name, block, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    end = writer.fout[0].tell()
    writer.write_tensors_to_file()
    writer.close()
    if kinds:
        end = max(t.data_offset + t.n_bytes for t in gguf.GGUFReader(path).tensors)
    size = path.stat().st_size
    return f"{path.name} -" + (f" {end}-{size - 1}" if end < size else "")


def write_gguf(folder):
    kind = gguf.GGMLQuantizationType
    yield write_one_gguf(folder / "quantized.gguf", [kind.F32, kind.Q8_0, kind.Q4_K])
    yield write_one_gguf(folder / "aligned.gguf", [kind.BF16, kind.Q4_0], alignment=256)
    yield write_one_gguf(folder / "big-endian.gguf", [kind.Q6_K], 64, endianess=gguf.GGUFEndian.BIG)
    yield write_one_gguf(folder / "vocabulary.gguf", [])


if __name__ == "__main__":
    for name, write in (("safetensors", write_safetensors), ("gguf", write_gguf)):
        (OUT / name).mkdir(parents=True, exist_ok=True)
        (OUT / name / "expected.txt").write_text("\n".join(write(OUT / name)) + "\n")
