"""The rules of the manual, read from it so that what is compared is what a user types."""

import argparse
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/rules.md"


@dataclass
class Recipe:
    """A rule on the series `x` and `y`."""

    rule: str
    border: str
    let: dict[str, float]


def documented(heading: str) -> Recipe:
    """The first `wavetile solve` under that heading."""
    section = PAGE.read_text("utf-8").partition(f"\n### {heading}\n")[2].partition("\n#")[0]
    command = re.search(r"^\$ wavetile solve (.*)", section.replace("\\\n", ""), re.MULTILINE)
    if not command:
        raise ValueError(f"{PAGE} has no recipe under the heading {heading}")
    rule, *words = shlex.split(command[1])
    parser = argparse.ArgumentParser()
    parser.add_argument("--border", default="0")
    parser.add_argument("--let", action="append", default=[])
    options = parser.parse_known_args(words)[0]
    numbers = (binding.split("=") for binding in options.let)
    return Recipe(rule, options.border, {name: float(number) for name, number in numbers})
