"""Loads a model with the safetensors library, from a cold cache, and prints the seconds.

    weights.py FOLDER make SHARDS      writes shards of 1 GiB, in tensors of 32 MiB
    weights.py FOLDER load

A server copies each tensor to its accelerator. Here one buffer stands for that.
"""
import os
import sys
import time
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file

TENSOR_VALUES = 16 << 20
TENSORS = 32


def make(folder: Path, shards: int) -> None:
    values = torch.randn(TENSOR_VALUES).half()
    for shard in range(shards):
        tensors = {f"layer.{n:02}": values.roll(shard * TENSORS + n) for n in range(TENSORS)}
        save_file(tensors, folder / f"model-{shard}.safetensors")
    os.sync()


def load(folder: Path) -> float:
    paths = sorted(folder.glob("*.safetensors"))
    accelerator = torch.zeros(TENSOR_VALUES, dtype=torch.half)
    for path in paths:
        with open(path, "rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    began = time.monotonic()
    for path in paths:
        with safe_open(path, framework="pt") as shard:
            for name in shard.keys():
                accelerator.copy_(shard.get_tensor(name))
    return time.monotonic() - began


torch.set_num_threads(1)
if sys.argv[2] == "make":
    make(Path(sys.argv[1]), int(sys.argv[3]))
else:
    print(load(Path(sys.argv[1])))
