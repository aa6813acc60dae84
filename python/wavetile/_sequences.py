"""`align` and `search`."""

from __future__ import annotations

from typing import TYPE_CHECKING, overload

from . import _native, _records
from ._call import Call, HasEngine
from ._recipes import Scoring, ScoringAndThresholds, has_threshold, recipe
from ._records import Letters, Sequences
from ._results import Hit
from ._types import Progress

if TYPE_CHECKING:
    from typing_extensions import Unpack


class SequenceMethods(HasEngine):
    @overload
    def align(  # type: ignore[overload-overlap]
        self,
        query: Letters,
        target: Letters,
        *,
        paired: bool = False,
        score_only: bool = False,
        progress: Progress = False,
        **options: Unpack[Scoring],
    ) -> Hit: ...
    @overload
    def align(
        self,
        query: Sequences,
        target: Sequences,
        *,
        paired: bool = False,
        score_only: bool = False,
        progress: Progress = False,
        **options: Unpack[ScoringAndThresholds],
    ) -> list[Hit]: ...
    def align(
        self,
        query: Sequences,
        target: Sequences,
        *,
        paired: bool = False,
        score_only: bool = False,
        progress: Progress = False,
        **options: Unpack[ScoringAndThresholds],
    ) -> Hit | list[Hit]:
        """Aligns two sequences optimally, or every query with every target.

        >>> hit = wavetile.align("TGCATG", "CCCTGCATGAA", mode="local")
        >>> hit.score, hit.target_start, hit.target_end, hit.cigar
        (12, 3, 9, '6=')
        >>> wavetile.align("kitten", "sitting", edit=True, alphabet="text").distance
        3
        >>> [hit.cigar for hit in wavetile.align(["GATTACA", "GATC"], ["GATCACA", "GAC"], paired=True)]
        ['3=1X3=', '2=1I1=']

        Args:
            query: A str, bytes, or Biopython's Seq or SeqRecord; or an iterable or a mapping of those.
            target: The same.
            paired: Align the i-th query with the i-th target only.
            score_only: Find no positions or CIGAR, which is faster.
            mode: Which ends may stay unaligned at no cost: "global" (the default), "local", "infix" or "overlap".
            alphabet: "dna", "protein", or "text" for any bytes. By default the first letters decide.
            strand: The query's strands to try: "forward" (the default), "reverse" or "both".
            match: The score of equal letters; 2 by default, and for protein BLOSUM62.
            mismatch: That of unequal letters; -3 by default. Write a reward as "+1".
            matrix: "BLOSUM62", another built-in name, or the path of a file in NCBI's layout.
            gap_open: A gap of k letters costs `gap_open + k * gap_extend`; 5 and 2, and for protein 11 and 1.
            gap_extend: With two of each, a gap costs the lesser.
            edit: Unit costs, which give a `distance`.
            preset: Other defaults for DNA: "short-reads", "long-reads" or "assembly".
            every_cell: Compute even the cells that cannot lie on a best alignment.
            min_score: A threshold, as `evalue`, `max_edits`, `min_identity` and `min_coverage` are. With any,
                every hit that passes them all is reported.
            per_target: Under a threshold, keep only so many of a query's best hits in each target.

        Returns:
            A `Hit` for two sequences. For a collection or under a threshold, a list of them, query by query.
        """
        queries, is_one_query = _records.read("queries", query)
        targets, is_one_target = _records.read("targets", target)
        request = (recipe("align", options), queries, targets, Hit)
        hits = Call(self, progress).run(_native.align, request, {"paired": paired, "score_only": score_only})
        return hits[0] if is_one_query and is_one_target and not has_threshold(options) else hits

    def search(
        self,
        queries: Sequences,
        targets: Sequences,
        *,
        top: int | None = None,
        genetic_code: int | None = None,
        score_only: bool = False,
        progress: Progress = False,
        **options: Unpack[ScoringAndThresholds],
    ) -> list[Hit]:
        """Finds each query's best hits among the targets, exactly and with no index.

        It takes the sequences and the options of `align`. By default the mode is "local", or "infix" under `edit`
        and `max_edits`; DNA is tried on both strands; and DNA against protein is translated.

        >>> genome = {"chr": "TTGTGCCAGCAGCCGCGGTAATACGGTTACCGCGGCTGCAGGCACAA"}
        >>> for hit in wavetile.search("GTGYCAGCMGCCGCGGTAA", genome, max_edits=2):
        ...     print(hit.target, hit.target_start, hit.target_end, hit.strand, hit.distance)
        chr 2 21 + 0
        chr 26 45 - 1

        Args:
            top: How many hits to report for each query. By default 10, each in another target; with a threshold,
                all.
            genetic_code: NCBI's number of the code by which DNA is translated; 1 by default.

        Returns:
            The hits, query by query and from the best. Their e-values are for all the targets together.
        """
        sides = _records.read("queries", queries)[0], _records.read("targets", targets)[0]
        request = (recipe("search", options, genetic_code), *sides, Hit)
        return Call(self, progress).run(_native.search, request, {"top": top, "score_only": score_only})
