"""Loads aiload's shards with the safetensors library, from a cold cache, and prints the seconds.

    weights.py FOLDER label      puts a header on each shard, which makes its bytes into tensors
    weights.py FOLDER load

Both sides read the same files, since where those lie changes the time by more than the tools do.
A server copies each tensor to its accelerator. Here one buffer stands for that.
"""
import json
import os
import statistics
import sys
import time
from pathlib import Path

import torch
from safetensors import safe_open

HEADER_BYTES = 8192
TENSOR_BYTES = 32 << 20
LOADING_SECONDS = 6


def label(path: Path) -> None:
    size = path.stat().st_size - HEADER_BYTES
    tensors: dict[str, object] = {}
    for start in range(0, size, TENSOR_BYTES):
        end = min(start + TENSOR_BYTES, size)
        tensors[f"layer.{len(tensors):03}"] = {
            "dtype": "U8", "shape": [end - start], "data_offsets": [start, end]}
    with open(path, "r+b") as file:
        file.write((HEADER_BYTES - 8).to_bytes(8, "little"))
        file.write(json.dumps(tensors).encode().ljust(HEADER_BYTES - 8))
        file.flush()
        os.fsync(file.fileno())


def load(paths: list[Path]) -> float:
    accelerator = torch.zeros(TENSOR_BYTES, dtype=torch.uint8)
    for path in paths:
        with open(path, "rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    began = time.monotonic()
    for path in paths:
        with safe_open(path, framework="pt") as shard:
            for name in shard.keys():
                tensor = shard.get_tensor(name)
                accelerator[:len(tensor)].copy_(tensor)
    return time.monotonic() - began


def main() -> None:
    torch.set_num_threads(1)
    paths = sorted(Path(sys.argv[1]).rglob("*.dat"))
    if sys.argv[2] == "label":
        for path in paths:
            label(path)
    else:
        # The first load also pays for memory that a virtual machine had handed back.
        load(paths)
        seconds: list[float] = []
        while sum(seconds) < LOADING_SECONDS:
            seconds.append(load(paths))
        print(statistics.median_high(seconds))


main()
