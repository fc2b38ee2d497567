"""An image loader on PyTorch that saves checkpoints, as a program to record.

    images.py FOLDER make       writes 2,000 JPEG files there
    images.py FOLDER SECONDS    trains on them, with a sleep for each step
"""
import os
import sys
import time
from pathlib import Path

import torch
from PIL import Image
from torch.utils.data import DataLoader

SIDE = 32


class Images:
    def __init__(self, folder: Path) -> None:
        self.paths = sorted(path for path in folder.rglob("*.jpg") if path.is_file())

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> torch.Tensor:
        with Image.open(self.paths[index]) as image:
            pixels = bytearray(image.resize((SIDE, SIDE)).tobytes())
        return torch.frombuffer(pixels, dtype=torch.uint8) / 255


def make(folder: Path) -> None:
    for number in range(2000):
        path = folder / f"class-{number % 10}" / f"{number}.jpg"
        path.parent.mkdir(exist_ok=True)
        Image.effect_noise((200 + number % 300, 300), 50).save(path, quality=90)


def save(model: torch.nn.Module, folder: Path) -> None:
    with open(folder / "next.pt", "wb") as file:
        torch.save(model.state_dict(), file)
        file.flush()
        os.fsync(file.fileno())
    os.rename(folder / "next.pt", folder / "model.pt")


def train(folder: Path, seconds: float) -> None:
    model = torch.nn.Sequential(*(torch.nn.Linear(SIDE * SIDE, SIDE * SIDE) for _ in range(2)))
    loader = DataLoader(Images(folder), batch_size=16, shuffle=True, num_workers=2,
                        persistent_workers=True)
    end = time.monotonic() + seconds
    steps = 0
    while True:
        for _ in loader:
            time.sleep(0.1)
            steps += 1
            if steps % 8 == 0:
                save(model, folder)
            if time.monotonic() > end:
                return


if __name__ == "__main__":
    if sys.argv[2] == "make":
        make(Path(sys.argv[1]))
    else:
        train(Path(sys.argv[1]), float(sys.argv[2]))
