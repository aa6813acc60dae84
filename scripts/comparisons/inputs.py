"""Seeded inputs, and the files that carry them to wavetile."""

import gzip
import math
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

BASES = b"ACGT"
AMINO_ACIDS = b"ACDEFGHIKLMNPQRSTVWY"

Table = NDArray[np.float64]


@dataclass
class Fasta:
    sequences: list[str]


Word = str | Path | Fasta | NDArray[np.generic] | tuple[str, NDArray[np.generic]]
"""A word of a command line. Data stands for a file that holds it, and a name with an array for NAME=FILE."""


def command_line(words: list[Word], folder: Path) -> list[str]:
    """Saves the data among `words` in `folder`."""
    return [spelt(word, folder / f"input{index}") for index, word in enumerate(words)]


def spelt(word: Word, stem: Path) -> str:
    if isinstance(word, tuple):
        return f"{word[0]}={spelt(word[1], stem)}"
    if isinstance(word, np.ndarray):
        np.save(path := stem.with_suffix(".npy"), word)
        return str(path)
    if isinstance(word, Fasta):
        with (path := stem.with_suffix(".fa")).open("w") as file:
            file.writelines(f">s{index}\n{letters}\n" for index, letters in enumerate(word.sequences))
        return str(path)
    return str(word)


def read_fasta(path: Path) -> list[str]:
    data = path.read_bytes()
    text = (gzip.decompress(data) if path.suffix == ".gz" else data).decode()
    return ["".join(record.splitlines()[1:]).upper() for record in f"\n{text}".split("\n>")[1:]]


def random_letters(alphabet: bytes, length: int, seed: int = 1) -> str:
    codes = np.random.default_rng(seed).integers(len(alphabet), size=length, dtype=np.uint8)
    return codes.tobytes().translate(alphabet.ljust(256)).decode()


def related_pair(length: int, alphabet: bytes = BASES, seed: int = 1) -> list[str]:
    """Random letters, and a copy in which 4% are drawn again, 0.5% doubled and 0.5% lost."""
    random = np.random.default_rng([seed, 1])
    original = random_letters(alphabet, length, seed)
    times = random.choice(3, size=length, p=[0.005, 0.99, 0.005])
    copy = np.repeat(np.frombuffer(original.encode(), np.uint8), times)
    redrawn = random.random(copy.size) < 0.04
    copy[redrawn] = random.choice(np.frombuffer(alphabet, np.uint8), redrawn.sum())
    return [original, copy.tobytes().decode()]


def apart(original: str, rate: float, seed: int = 1) -> str:
    """A copy of DNA with an edit at `rate` of its letters: 80% substitutions, and 20% gaps of one letter."""
    random = np.random.default_rng([seed, 2])
    codes = np.frombuffer(original.encode().translate(bytes.maketrans(BASES, bytes(range(4)))), np.uint8)
    changed, lost, added = 1, 2, 3
    edits = random.choice(4, size=codes.size, p=[1 - rate, 0.8 * rate, 0.1 * rate, 0.1 * rate])
    own = (codes + np.where(edits == changed, random.integers(1, 4, codes.size), 0)) % 4
    both = np.stack([own, random.integers(4, size=codes.size)], axis=1).astype(np.uint8)
    copy: NDArray[np.uint8] = both[np.stack([edits != lost, edits == added], axis=1)]
    return copy.tobytes().translate(BASES.ljust(256)).decode()


def reads_of(genome: str, count: int, length: int, rate: float) -> list[str]:
    starts = np.random.default_rng(3).integers(max(1, len(genome) - length), size=count)
    return [apart(genome[start : start + length], rate, seed) for seed, start in enumerate(starts)]


def random_proteins(count: int) -> list[str]:
    """Their lengths are log-normal, with a mean of 349."""
    sigma = 0.7
    lengths = np.random.default_rng(2).lognormal(math.log(349) - sigma**2 / 2, sigma, count)
    ends = np.ceil(lengths).astype(int).cumsum().tolist()
    letters = random_letters(AMINO_ACIDS, ends[-1])
    return [letters[start:end] for start, end in pairwise([0, *ends])]


def gestures(seed: int, count: int) -> Table:
    """Series of 150 steps and 6 channels in 8 classes. Each is its class's waves at an uneven pace, with noise."""
    classes, random = np.random.default_rng(0), np.random.default_rng(seed)
    turns, phases = classes.uniform(1, 4, (8, 1, 6)), classes.random((8, 1, 6))
    labels, even = random.integers(8, size=count), np.arange(150)[:, None] / 150
    times = even + random.uniform(-0.15, 0.15, (count, 1, 1)) * np.sin(np.pi * even)
    waves: Table = np.sin(2 * np.pi * (turns[labels] * times + phases[labels]))
    return waves + random.uniform(-0.5, 0.5, waves.shape)


def smooth_volume(side: int) -> Table:
    """Speeds that rise from plane to plane, by 20% more or less in two waves along each axis."""
    along = np.arange(side) / side
    wave = np.sin(12 * along)
    speeds: Table = (2 + 2 * along)[:, None, None] * (1 + 0.2 * wave[:, None, None] * np.outer(wave, wave))
    return speeds
