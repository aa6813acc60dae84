#!/usr/bin/env python3
"""Trains a small recognizer on synthetic speech twice: with wavetile's CTC loss, and with PyTorch's."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

import wavetile.torch

CLASSES = 9
FEATURES = 12
UTTERANCES = 16
STEPS = 60


def utterance(sounds: Tensor) -> tuple[Tensor, Tensor]:
    """Noisy frames and their labels. Each label sounds for a few frames, and a pause follows it."""
    labels = torch.randint(1, CLASSES, (int(torch.randint(3, 9, ())),))
    spoken = torch.stack((labels, torch.zeros_like(labels)), 1).flatten()
    frames = sounds[spoken.repeat_interleave(torch.randint(1, 4, spoken.shape))]
    return frames + 0.3 * torch.randn_like(frames), labels


def train(ctc_loss: Callable[..., Tensor], device: str) -> list[float]:
    """The loss at each step. The data and the first weights are the same in each call."""
    torch.manual_seed(0)
    sounds = torch.randn(CLASSES, FEATURES)
    model = nn.Sequential(nn.Linear(FEATURES, 32), nn.Tanh(), nn.Linear(32, CLASSES), nn.LogSoftmax(2))
    optimizer = torch.optim.Adam(model.to(device).parameters(), lr=0.03)
    losses = []
    for _ in range(STEPS):
        frames, labels = zip(*(utterance(sounds) for _ in range(UTTERANCES)), strict=True)
        log_probs = model(nn.utils.rnn.pad_sequence(frames).to(device))
        loss = ctc_loss(log_probs, torch.cat(labels), list(map(len, frames)), list(map(len, labels)))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    ours, theirs = train(wavetile.torch.ctc_loss, device), train(nn.functional.ctc_loss, device)
    print("step  wavetile   PyTorch")
    for step in (0, *range(9, STEPS, 10)):
        print(f"{step + 1:4}  {ours[step]:8.5f}  {theirs[step]:8.5f}")


if __name__ == "__main__":
    main()
