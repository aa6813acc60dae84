"""What the tests share."""

import dataclasses
import doctest
import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "data"
CLI = Path(os.environ.get("WAVETILE_CLI", ROOT / "target" / "debug" / "wavetile")).resolve()


def random(*shape: int, seed: int = 0) -> np.ndarray:
    """Floats from 0.1 to 1.1, which serve as costs, samples and speeds."""
    return np.random.default_rng([seed, *shape]).random(shape) + 0.1


def random_dna(letters: int, seed: int = 0) -> bytes:
    return np.random.default_rng(seed).choice(np.frombuffer(b"ACGT", np.uint8), letters).tobytes()


def fields(result: Any) -> dict[str, Any]:
    return {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}


def assert_page_holds(page: str) -> None:
    """Its Python examples print what they show."""
    blocks = re.findall(r"^```pycon\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page, page, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert outcome.failed == 0 < outcome.attempted


def command_line(command: str, *inputs: object, **options: object) -> list[dict[str, Any]]:
    """The JSON objects that a command prints, given Python's keywords as its options."""
    words = [str(CLI), command, *map(str, inputs), "--format=json", "--quiet"]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        for one in value if isinstance(value, list) else [value]:
            text = ",".join(map(str, one)) if isinstance(one, tuple) else one
            words.append(flag if one is True else f"{flag}={text}")
    printed = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [json.loads(line) for line in printed.splitlines()]
