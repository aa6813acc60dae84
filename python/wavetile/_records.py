"""The forms in which sequences come."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol, SupportsBytes, TypeAlias


class Named(Protocol):
    """Such as Biopython's `SeqRecord`."""

    @property
    def id(self) -> object: ...
    @property
    def seq(self) -> object: ...


Letters: TypeAlias = str | bytes | bytearray | memoryview | SupportsBytes | Named
Sequences: TypeAlias = Letters | Iterable[Letters] | Mapping[Any, Letters]
# One side's sequences, and their names unless they go by index.
Records: TypeAlias = tuple[list[str | bytes], list[object] | None]


def read(side: str, given: object) -> tuple[Records, bool]:
    """The records, and whether they were given as one sequence and not as a collection."""
    if isinstance(given, (str, bytes)):
        return ([given], None), True
    # A pandas Series has keys too, and an attribute for each.
    if hasattr(given, "items"):
        items = list(given.items())
        return (_all_letters(side, [item for _, item in items]), [name for name, _ in items]), False
    if (letters := _letters(given)) is not None:
        return ([letters], [getattr(given, "id", 0)]), True
    if not isinstance(given, Iterable):
        raise TypeError(f"{side} must be one or more sequences, and not {type(given).__name__}")
    records = list(given)
    if set(map(type, records)) <= {str, bytes}:
        return (records, None), False
    names: list[object] = [getattr(record, "id", index) for index, record in enumerate(records)]
    return (_all_letters(side, records), names), False


def _all_letters(side: str, records: list[object]) -> list[str | bytes]:
    found = []
    for index, record in enumerate(records):
        if (letters := _letters(record)) is None:
            kind = type(record).__name__
            raise TypeError(f"{side}[{index}] must be a str, bytes, a Seq or a SeqRecord, and not {kind}")
        found.append(letters)
    return found


def _letters(record: object) -> str | bytes | None:
    letters = getattr(record, "seq", record)
    if isinstance(letters, (str, bytes)):
        return letters
    # What can change is copied, since it is read without the GIL.
    if isinstance(letters, (bytearray, memoryview)) or hasattr(letters, "__bytes__"):
        return bytes(letters)
    return None
