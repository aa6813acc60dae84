#!/usr/bin/env python3
"""Compares the API that the manual shows with its snapshot in tests/public-api.txt, or with --accept rewrites it.

The library is read from rustdoc's pages, which stable Rust makes. The options are read from each command's help, and
the JSON fields from small runs. A line is kept if all of its names stand as words in the code of README.md or
docs/*.md: a type with its method, field or variant, or a command with its option, choice or JSON field.
"""

import argparse
import difflib
import html
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SNAPSHOT = ROOT / "tests" / "public-api.txt"
# Compilers differ in the rest of the traits that they implement unasked.
AUTO_TRAITS = re.compile(r"\b(Send|Sync) for ")

# A fenced block, an indented one, or a span.
CODE = re.compile(r"^```.*?^```|^ {4}[^\n]*|`[^`]+`", re.DOTALL | re.MULTILINE)
# Dashes belong to a word, so `--window` does not show a method `window`.
WORD = re.compile(r"[\w-]+")
# What follows a type's name where the line is about a method, a field, an associated type or a variant.
MEMBER = re.compile(r"(?:#\[\w+\] )?(?:[a-z ]*\bfn |pub (?=\w+:)|type |(?=[A-Z]))(\w+)")

FILES = {"s.fa": ">s\nGATTACA\n", "m.csv": "1,2,3\n4,5,6\n7,8,9\n"}
RUNS = [
    "align s.fa s.fa --stats",
    "search s.fa s.fa",
    "path m.csv --subsequence",
    "dtw m.csv m.csv --subsequence",
    "dtw m.csv m.csv --all-pairs --label-column 0",
    "frechet m.csv m.csv",
    "integral m.csv -o out.csv",
    "sor m.csv -o out.csv",
    "eikonal m.csv --source 0,0 -o out.csv",
    "reconstruct m.csv m.csv -o out.csv",
    "fill m.csv -o out.csv",
    "solve n --shape 2,2",
    "devices",
    "bench path --size 8 --backend cpu",
]

ADVICE = """
The public API differs from its snapshot. A line that was removed or changed (-) breaks the programs and scripts of
users: put it back, in the code or in the manual. If there are only new lines (+), and they are worth supporting for
good, run

    scripts/public_api.py --accept
"""


def plain(markup: str) -> str:
    """The text of a declaration, on one line however rustdoc wrapped it."""
    markup = re.sub(r'<summary class="hideme">.*?</summary>|<a href="#" class="tooltip".*?</a>', "", markup)
    text = html.unescape(re.sub(r"<.*?>", "", re.sub(r"</?div.*?>", " ", markup)))
    return re.sub(r"(?<=\() |, (?=\))|,(?= \})|,$", "", " ".join(text.split()))


def library(pages: Path) -> Iterator[str]:
    index = (pages / "index.html").read_text()
    yield from map(plain, re.findall(r'id="reexport\.\w+"><code>(.*?)</code>', index))
    links = re.findall(r'<li><a href="([\w./]+)">([\w:]+)</a>', (pages / "all.html").read_text())
    for link, name in links:
        page = (pages / link).read_text().partition('<h2 id="blanket-implementations"')[0]
        page, _, automatic = page.partition('<h2 id="synthetic-implementations"')
        declaration = re.findall(r'<pre class="rust item-decl">(.*?)</pre>', page, re.DOTALL)[0]
        yield from (f"{name}: {line}" for line in declared(plain(declaration)))
        for line in headers(page):
            # That leaves out variants, which the declaration has, and the methods that a trait dictates.
            if line.startswith(("impl", "pub ", "type ")) and "StructuralPartialEq" not in line:
                yield f"{name}: {line}"
        yield from (f"{name}: {line}" for line in headers(automatic) if AUTO_TRAITS.search(line))


def headers(page: str) -> Iterator[str]:
    return map(plain, re.findall(r'class="code-header">(.*?)</h[34]>', page, re.DOTALL))


def declared(text: str) -> list[str]:
    """A declaration's head, then each field or variant, so that adding one changes no other line."""
    head, _, body = text.partition(" {")
    members = (member.strip() for member in re.findall(r"(?:\{.*?\}|\(.*?\)|<.*?>|[^,;}])+", body))
    return [head, *filter(None, members)]


def output(command: list[str], folder: Path = ROOT) -> str:
    ended = subprocess.run(
        command, check=False, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if ended.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{ended.stdout}")
    return ended.stdout


def options(binary: str) -> Iterator[str]:
    commands = output([binary, "-h"]).partition("Commands:")[2].partition("\n\n")[0]
    for command in set(re.findall(r"^  (\S+)", commands, re.MULTILINE)) - {"help"}:
        yield f"wavetile {command}"
        entries = r"^ {2,6}((?:-\w, )?--[\w-]+(?: <\S+>)?|[<\[][A-Z_0-9]+[>\]]\S*)(.*(?:\n {7,}.*)*)"
        place = 0
        usage = output([binary, command, "-h"]).partition("Examples:")[0]
        for name, words in re.findall(entries, usage, re.MULTILINE):
            place += not name.startswith("-")
            name = re.sub(r" <\S+>", " VALUE", name) if name.startswith("-") else f"argument {place}"
            words = " ".join(words.split())
            yield f"wavetile {command} {name}" + "".join(re.findall(r" \[default: \S+\]", words))
            for choices in re.findall(r"\[possible values: (.*?)\]", words):
                yield from (f"wavetile {command} {name}: {choice}" for choice in choices.split(", "))


def fields(binary: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            (Path(folder) / name).write_text(text)
        for run in RUNS:
            lines = output([binary, *run.split(), "--format", "json"], Path(folder)).splitlines()
            for record in (json.loads(line) for line in lines if line.startswith("{")):
                yield from (f"wavetile {run.split()[0]} gives {json.dumps(field)}" for field in record)


def manual_words() -> set[str]:
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    return {word for page in pages for code in CODE.findall(page.read_text()) for word in WORD.findall(code)}


def is_shown(line: str, words: set[str]) -> bool:
    """Whether `words` hold every name in a line of the snapshot."""
    if line.startswith("wavetile "):
        entry, _, choice = re.sub(r" \[default: \S+\]", "", line).partition(": ")
        names = [entry.split()[1], *choice.split(), *re.findall(r'gives "(\w+)"', entry)]
        # Either spelling of an option will do.
        spellings = re.findall(r" (-[\w-]+)", entry)
        return words.issuperset(names) and not (spellings and words.isdisjoint(spellings))
    # A declaration and an `impl` have no member, and go with their type. So does the name in `pub use NAME;`.
    item, _, rest = line.partition(": ")
    member = MEMBER.match(rest)
    return WORD.findall(item)[-1] in words and (member is None or member[1] in words)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--accept", action="store_true", help="rewrite the snapshot")
    accept = parser.parse_args().accept

    output(["cargo", "doc", "--no-deps"])
    # Building a test builds the binary too, and unlike `cargo build` this reuses what `cargo test` has left.
    output(["cargo", "test", "--no-run", "--test", "cli"])
    target = Path(
        json.loads(output(["cargo", "metadata", "-q", "--no-deps", "--format-version=1"]))["target_directory"]
    )
    binary = str(target / "debug" / "wavetile")
    names = {*library(target / "doc" / "wavetile"), *options(binary), *fields(binary)}
    words = manual_words()
    lines = sorted(f"{name.strip()}\n" for name in names if is_shown(name, words))
    if accept:
        SNAPSHOT.write_text("".join(lines))
    elif changes := [
        line for line in difflib.ndiff(SNAPSHOT.read_text().splitlines(True), lines) if line[0] in "+-"
    ]:
        sys.exit("".join(changes) + ADVICE)


if __name__ == "__main__":
    main()
