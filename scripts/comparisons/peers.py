"""Jobs that wavetile and another program can both do. A peer is imported only when it is to run."""

import importlib
import math
from collections.abc import Callable
from functools import partial

from . import series_peers, stencil_peers
from .inputs import (
    BASES,
    Fasta,
    apart,
    random_letters,
    random_proteins,
    read_fasta,
    reads_of,
    related_pair,
)
from .job import Calls, Job, Request


def alignment(mode: str, prefix: str, request: Request) -> Job:
    sequences = [read_fasta(path)[0][: request.size] for path in request.files]
    query, target = sequences or related_pair(request.size or 100_000)

    def peer_calls() -> Calls:
        parasail = importlib.import_module("parasail")
        matrix = parasail.matrix_create("ACGT", 2, -3)
        for code in range(5):  # Its fifth code is any other letter.
            matrix.set_value(code, 4, -1)
            matrix.set_value(4, code, -1)

        def score(name: str) -> float:
            result = getattr(parasail, name)(query, target, 7, 2, matrix)
            return math.nan if result.saturated else float(result.score)

        names = [f"{prefix}_{kind}_{bits}" for kind in ("striped", "scan", "diag") for bits in (16, 32)]
        return {f"parasail {name}": partial(score, name) for name in names}

    options = ["--mode", mode, "--score-only", "--every-cell"]
    return Job(["align", Fasta([query]), Fasta([target]), *options], "score", peer_calls)


def similar_pair(request: Request, rate: float) -> list[str]:
    if request.files:
        return [read_fasta(path)[0][: request.size] for path in request.files]
    original = random_letters(BASES, request.size or 1_000_000)
    return [apart(original, rate), original]


def wavefront(request: Request) -> Job:
    """A global alignment with its CIGAR, 1% apart."""
    query, target = similar_pair(request, 0.01)

    def peer_calls() -> Calls:
        # WFA minimises penalties. The two lengths less these are our default score.
        penalties = {"match": 0, "mismatch": 5, "gap_opening": 5, "gap_extension": 3}
        aligner = importlib.import_module("pywfa").WavefrontAligner
        biwfa = aligner(target, **penalties, span="end-to-end", memory_mode="biwfa")
        return {"pywfa BiWFA": lambda: float(len(query) + len(target) + biwfa.wavefront_align(query))}

    return Job(["align", Fasta([query]), Fasta([target])], "score", peer_calls)


def edit_distance(request: Request) -> Job:
    """With its CIGAR, 5% apart."""
    query, target = similar_pair(request, 0.05)

    def peer_calls() -> Calls:
        align = importlib.import_module("edlib").align
        return {"edlib align": lambda: float(align(query, target, mode="NW", task="path")["editDistance"])}

    return Job(["align", Fasta([query]), Fasta([target]), "--edit"], "distance", peer_calls)


def search(request: Request) -> Job:
    """The ten best hits for each of the database's first 12 records of 300 to 600 letters."""
    database = read_fasta(request.files[0]) if request.files else random_proteins(request.size or 12_000)
    source = request.files[0] if request.files else Fasta(database)
    queries = [letters for letters in database if 300 <= len(letters) <= 600][:12]

    def peer_calls() -> Calls:
        parasail = importlib.import_module("parasail")

        def ten_best(query: str) -> list[int]:
            profile = parasail.profile_create_sat(query, parasail.blosum62)
            scores = (parasail.sw_striped_profile_sat(profile, target, 12, 1).score for target in database)
            return sorted(scores)[-10:]

        return {"parasail sw_striped_profile_sat": lambda: sum(sum(ten_best(query)) for query in queries)}

    return Job(["search", Fasta(queries), source], "score", peer_calls)


def primers(request: Request) -> Job:
    """Every site within 3 edits of 100 primers of 20 bases, on both strands."""
    genome = read_fasta(request.files[0])[0] if request.files else random_letters(BASES, 1_650_000)
    genome = genome[: request.size]
    # sassy batches only patterns of one length.
    sought = [read[:20] for read in reads_of(genome, 100, 30, 0.02)]

    def peer_calls() -> Calls:
        searcher = importlib.import_module("sassy").Searcher("iupac", rc=True)
        patterns, texts = [primer.encode() for primer in sought], [genome.encode()]

        def edits_in_all(mode: str) -> float:
            """sassy can report a locus twice, so only the best of overlapping matches counts."""
            loci: dict[tuple[int, str], list[tuple[int, int]]] = {}
            total = 0
            for found in sorted(searcher.search_many(patterns, texts, 3, 1, mode), key=lambda m: m.cost):
                known = loci.setdefault((found.pattern_idx, found.strand), [])
                if all(end <= found.text_start or found.text_end <= start for start, end in known):
                    known.append((found.text_start, found.text_end))
                    total += found.cost
            return total

        return {f"sassy {mode}": partial(edits_in_all, mode) for mode in ("single", "batch_patterns")}

    return Job(["search", Fasta(sought), Fasta([genome]), "--max-edits", "3"], "distance", peer_calls)


JOBS: dict[str, Callable[[Request], Job]] = {
    "local": partial(alignment, "local", "sw"),
    "global": partial(alignment, "global", "nw"),
    "similar": wavefront,
    "edit": edit_distance,
    "search": search,
    "primers": primers,
    **series_peers.JOBS,
    **stencil_peers.JOBS,
}
