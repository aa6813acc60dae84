"""The forms of sequences and of hits."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas
import pytest
from Bio.Seq import MutableSeq, Seq
from Bio.SeqRecord import SeqRecord

import wavetile


@pytest.mark.parametrize(
    "query",
    [
        b"GATTACA",
        bytearray(b"GATTACA"),
        memoryview(b"GATTACA"),
        np.str_("GATTACA"),
        Seq("GATTACA"),
        MutableSeq("GATTACA"),
        "GAT-TA CA\n",
    ],
)
def test_one_sequence_gives_one_hit(query: Any) -> None:
    assert wavetile.align(query, "GATCACA") == wavetile.align("GATTACA", "GATCACA")


@pytest.mark.parametrize(
    ("queries", "names"),
    [
        (("GATT", b"ACA"), [0, 1]),
        (iter(["GATT", Seq("ACA")]), [0, 1]),
        (np.array(["GATT", "ACA"]), [0, 1]),
        ({"one": "GATT", 2: "ACA"}, ["one", 2]),
        (pandas.Series(["GATT", "ACA"], index=["seq", "id"]), ["seq", "id"]),
        ([SeqRecord(Seq("GATT"), id="a"), SeqRecord(Seq("ACA"), id="b")], ["a", "b"]),
    ],
)
def test_collections_name_their_hits(queries: Any, names: list[object]) -> None:
    hits: Any = wavetile.align(queries, SeqRecord(Seq("GATTACA"), id="chr"), mode="local")
    assert [(hit.query, hit.target, hit.score) for hit in hits] == [
        (names[0], "chr", 8),
        (names[1], "chr", 6),
    ]


def test_a_threshold_gives_a_list_even_for_one_pair() -> None:
    assert [hit.target_start for hit in wavetile.align("GATTACA", "GATTACACCGATTACA", max_edits=0)] == [0, 9]
    assert wavetile.align("GATTACA", "CCCC", max_edits=0) == []


def test_nothing_to_align() -> None:
    assert wavetile.align([], ["ACGT"]) == wavetile.search(["ACGT"], []) == []
    assert wavetile.align("", "").cigar == ""


def test_text_keeps_every_byte() -> None:
    assert wavetile.align("a b-c.", "Abc", alphabet="text", edit=True).distance == 4


def test_the_same_options_serve_each_alphabet() -> None:
    assert [wavetile.align(letters, letters).score for letters in ("GATTACA", "MKW", "GATTACA")] == [
        14,
        21,
        14,
    ]


def test_gap_costs_may_be_lists() -> None:
    costs: dict[str, Any] = {"gap_open": [4, 24], "gap_extend": [2, 1]}
    assert wavetile.align("A" * 50, "A" * 10, **costs).score == 20 - 24 - 40


def test_a_matrix_file_is_read_again(tmp_path: Path) -> None:
    for score in (1, 7):
        (tmp_path / "bits").write_text(f"  0 1\n0 {score} -2\n1 -2 {score}\n")
        assert wavetile.align("01", "01", matrix=tmp_path / "bits").score == 2 * score
