"""Runs a workload's training loop on PyTorch's DataLoader, with a sleep for each step.

    loader.py WORKLOAD FOLDER WARMUP-SECONDS SECONDS

It reads the files that aiload made under FOLDER, and prints its utilisation as JSON.
"""
import json
import os
import sys
import time
from pathlib import Path
from typing import Iterable
from xml.etree import ElementTree

import torch
from torch.utils.data import DataLoader, RandomSampler

ENDLESS_SAMPLES = 10**7


class Files:
    """A sample is a tensor of a file's bytes, not decoded."""

    def __init__(self, folder: str) -> None:
        self.paths = sorted(str(path) for path in Path(folder).rglob("*.dat"))

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> torch.Tensor:
        fd = os.open(self.paths[index], os.O_RDONLY)
        try:
            data = bytearray(os.fstat(fd).st_size)
            os.readv(fd, [data])
            return torch.frombuffer(data, dtype=torch.uint8)
        finally:
            os.close(fd)


def utilisation(batches: Iterable[object], step_s: float, warmup_s: float, seconds: float) -> float:
    start = time.monotonic() + warmup_s
    end = start + seconds
    stepping_s = 0.0
    for _ in batches:
        began = time.monotonic()
        if began >= end:
            break
        time.sleep(step_s)
        inside_s = max(0.0, min(time.monotonic(), end) - max(began, start))
        if inside_s and not stepping_s:
            print("measuring", file=sys.stderr, flush=True)
        stepping_s += inside_s
    return 100 * stepping_s / seconds


def main(workload: str, folder: str, warmup_s: str, seconds: str) -> None:
    model = next(ElementTree.parse(workload).iter("training")).attrib
    readers = int(model["readers"])
    files = Files(folder)
    # One long epoch, since the loader drains its queue at the end of each.
    loader = DataLoader(files, batch_size=int(model["batch"]), num_workers=readers,
                        sampler=RandomSampler(files, num_samples=ENDLESS_SAMPLES),
                        prefetch_factor=int(model["prefetch"]) // readers)
    step_s = float(model["compute"].removesuffix("ms")) / 1000
    print(json.dumps({"utilisation": utilisation(loader, step_s, float(warmup_s), float(seconds))}))


if __name__ == "__main__":
    main(*sys.argv[1:])
