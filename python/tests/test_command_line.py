"""The same options give the command line's answers."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
from Bio import SeqIO

import wavetile
from support import DATA, command_line, fields, random

Options = dict[str, Any]

FILES = {
    "queries.fa": ">a\nGATTACAGATTACACCGT\n>gapped\nGAT-TAC..AGGTT\n>rc\nACGGTGTAATCTGTAATC\n>empty\n",
    "targets.fa": ">x\nTTGATTACAGATTACACCGTAAGATTACAGATCACACCGT\n>y\ngauuacaNNagg\n>none\n>z\nCCCCGGGG\n",
    "gene.fa": ">gene\nCCATGTGGCATTGCCCGTATTTTAAAGAAGATC\n",
    "enzyme.fa": ">enzyme\nEEMWHCPYFKEDLL\n",
}
SHORT, PROTEINS = "queries.fa targets.fa", "protein-queries.fa proteins.fa"
SEQUENCE_JOBS: list[tuple[str, Options]] = [
    (SHORT, {}),
    (SHORT, {"mode": "local"}),
    (SHORT, {"mode": "overlap", "strand": "reverse", "score_only": True}),
    (SHORT, {"match": 1, "mismatch": -2, "gap_open": (4, 24), "gap_extend": (2, 1)}),
    (SHORT, {"mismatch": "+1", "alphabet": "dna", "every_cell": True}),
    (SHORT, {"matrix": DATA / "matrices" / "EDNAFULL.txt"}),
    (SHORT, {"edit": True}),
    (SHORT, {"max_edits": 2}),
    (SHORT, {"mode": "local", "min_score": 12, "per_target": 1}),
    (SHORT, {"mode": "local", "evalue": 0.1, "score_only": True}),
    (SHORT, {"mode": "local", "min_identity": 90, "min_coverage": "50%"}),
    (SHORT, {"preset": "assembly", "match": 3}),
    ("reads.fq ancestor.fa", {"preset": "short-reads"}),
    (PROTEINS, {}),
    (PROTEINS, {"mode": "local", "evalue": 1e-3}),
    (PROTEINS, {"matrix": "pam250", "gap_open": 14, "gap_extend": 2}),
]


@pytest.mark.parametrize(
    ("command", "names", "options"),
    [
        *((command, *job) for command in ("align", "search") for job in SEQUENCE_JOBS),
        ("align", SHORT, {"paired": True}),
        ("align", SHORT, {"paired": True, "mode": "local", "min_score": 6}),
        ("search", SHORT, {"top": 1, "min_score": 8}),
        ("search", PROTEINS, {"top": 2, "score_only": True}),
        ("search", "gene.fa enzyme.fa", {}),
        ("search", "enzyme.fa gene.fa", {"genetic_code": 2, "evalue": 1}),
    ],
)
def test_sequences(command: str, names: str, options: Options, tmp_path: Path) -> None:
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    paths = [(tmp_path if name in FILES else DATA) / name for name in names.split()]
    records = (SeqIO.parse(path, "fastq" if path.suffix == ".fq" else "fasta") for path in paths)
    hits = getattr(wavetile, command)(*records, **options)
    given = [{name: value for name, value in hit._asdict().items() if value is not None} for hit in hits]
    assert given == command_line(command, *paths, **options)
    assert given


COST, X, Y = random(40, 50), random(40, 2), random(70, 2)
VOLUME = 1 + random(9, 11, 13)
DEM = (random(40, 50) * 100).astype(np.int16)


@pytest.mark.parametrize(
    ("command", "arrays", "options"),
    [
        ("path", [COST], {}),
        ("path", [COST], {"window": 3, "precision": "f32"}),
        ("path", [DEM], {"subsequence": True, "nodata": 50}),
        ("dtw", [X[:, 0], Y[:, 0]], {"window": 5}),
        ("dtw", [X, Y], {"cost": "euclidean", "subsequence": True}),
        ("path", [COST], {"steps": "symmetricP1", "window": "10%"}),
        ("dtw", [X, Y], {"cost": "cosine", "steps": "symmetric2", "z_normalize": True}),
        ("dtw", [Y.T, X.T], {"cost": "manhattan", "steps": "monotonic", "time_axis": 1}),
        ("dtw", [X, Y], {"steps": "asymmetric", "subsequence": True}),
        ("frechet", [X, Y], {}),
        ("frechet", [X, Y], {"cost": "haversine"}),
        ("integral", [COST], {}),
        ("integral", [DEM], {"nodata": 50}),
        ("sor", [COST], {}),
        ("sor", [COST], {"rhs": COST**2, "spacing": 0.5, "omega": 1.2, "sweeps": 7}),
        ("sor", [COST], {"tolerance": 1e-3, "sweeps": 5000}),
        ("eikonal", [COST], {"source": (2, 3)}),
        ("eikonal", [DEM], {"source": [(2, 3), (30, 9)], "spacing": (2, 3), "nodata": 50}),
        ("eikonal", [VOLUME], {"source": (2.5, 3, 1), "spacing": (1, 2, 3), "scheme": "plain"}),
        ("eikonal", [VOLUME], {"source": [(2.5, 3, 1), (0, 0, 9)], "each": True}),
        ("sor", [VOLUME], {"fixed": VOLUME > 1.9, "neumann": "all", "spacing": (1, 2, 3)}),
        ("sor", [COST], {"neumann": ["top", "left"]}),
        ("reconstruct", [VOLUME - 0.2, VOLUME], {"connectivity": 6}),
        ("reconstruct", [DEM - 20, DEM], {"connectivity": 4}),
        ("reconstruct", [COST + 0.3, COST], {"method": "erosion"}),
        ("fill", [DEM], {"nodata": 50}),
        ("fill", [COST], {"connectivity": 4, "sweeps": 1000}),
    ],
)
def test_tables(command: str, arrays: list[np.ndarray], options: Options, tmp_path: Path) -> None:
    is_route = command in ("path", "dtw", "frechet")
    found = fields(
        getattr(wavetile, command)(*arrays, table=True, **options, **({"path": True} if is_route else {}))
    )
    outputs = {"output": tmp_path / "table.npy", **({"path": tmp_path / "path.npy"} if is_route else {})}
    flags = {
        name: saved(tmp_path, value) if name in ("rhs", "fixed") else value for name, value in options.items()
    }
    [expected] = command_line(command, *(saved(tmp_path, array) for array in arrays), **flags, **outputs)
    if options.get("precision") == "f32":
        expected["value"] = np.float32(expected["value"])
    assert {name: found[name] for name in expected} == expected
    for file in outputs.values():
        np.testing.assert_array_equal(found[file.stem], np.load(file), strict=True)


@pytest.mark.parametrize("each", [False, True])
def test_surveys(each: bool, tmp_path: Path) -> None:
    sources, receivers = np.array([[1.5, 2, 3], [8, 0, 0.25]]), np.array([[0, 9.5, 7], [4, 4, 4], [8, 0, 11]])
    found = wavetile.eikonal(VOLUME, sources, receivers=receivers, rays=True, each=each, table=False)
    files = {
        "sources": saved(tmp_path, sources),
        "receivers": saved(tmp_path, receivers),
        "rays": tmp_path / "rays.npy",
    }
    [expected] = command_line("eikonal", saved(tmp_path, VOLUME), **files, **({"each": True} if each else {}))
    assert found.times.tolist() == expected["times"]
    assert found.rays is not None
    rays = [ray for of_source in found.rays for ray in of_source] if each else found.rays
    np.testing.assert_array_equal(np.concatenate(rays), np.load(files["rays"])[:, -3:], strict=True)


@pytest.mark.parametrize(("command", "options"), [("dtw", {"window": 4}), ("frechet", {})])
def test_all_pairs(command: str, options: Options, tmp_path: Path) -> None:
    x, y = random(4, 30), random(9, 25)
    x[1, 20:] = np.nan
    found = getattr(wavetile, command)([x[0], x[1, :20], *x[2:]], y, all_pairs=True, **options)
    expected = command_line(command, saved(tmp_path, x), saved(tmp_path, y), all_pairs=True, **options)
    assert [
        {name: getattr(found, name)[row] for name in line} for row, line in enumerate(expected)
    ] == expected
    assert len(expected) == 4


@pytest.mark.parametrize(
    ("command", "arrays", "options"),
    [
        (
            "dtw",
            [random(4, 30, 3), random(9, 25, 3)],
            {"cost": "cosine", "steps": "symmetric2", "window": "20%"},
        ),
        ("dtw", [random(5, 3, 30)], {"time_axis": 1, "z_normalize": True}),
        ("frechet", [random(5, 30, 2)], {"cost": "haversine"}),
    ],
)
def test_ranked_neighbours(command: str, arrays: list[np.ndarray], options: Options, tmp_path: Path) -> None:
    found = getattr(wavetile, command)(*arrays, all_pairs=True, top=3, **options)
    files = [saved(tmp_path, array) for array in arrays]
    assert command_line(command, *files, all_pairs=True, top=3, **options) == [
        {"row": row, "rank": rank + 1, "nearest": nearest, "value": found.value[row, rank]}
        for (row, rank), nearest in np.ndenumerate(found.nearest)
    ]


def test_matches(tmp_path: Path) -> None:
    options: Options = {"steps": "symmetric2", "subsequence": True, "top": 3}
    found = wavetile.dtw(X[:8], Y, **options).matches or []
    expected = command_line("dtw", saved(tmp_path, X[:8]), saved(tmp_path, Y), **options)
    assert [{**fields(match), "rank": rank} for rank, match in enumerate(found, 1)] == [
        {**line, "path": None} for line in expected
    ]
    assert len(expected) == 3


def test_typed_rule_with_states(tmp_path: Path) -> None:
    rule = "E = max(E.w, w) - 0.1; max(0, E, n - 0.3, nw + 0.6 - sum(abs(x - y)))"
    options: Options = {"window": "10%", "outside": -1, "best": "max"}
    found = fields(wavetile.solve(rule, rows={"x": X}, columns={"y": Y}, path=True, **options))
    files = {"rows": f"x={saved(tmp_path, X)}", "columns": f"y={saved(tmp_path, Y)}"}
    [expected] = command_line("solve", rule, **files, path=tmp_path / "path.npy", **options)
    np.testing.assert_array_equal(found.pop("path"), np.load(tmp_path / "path.npy"), strict=True)
    assert found == {**expected, "table": None}


def test_typed_rule(tmp_path: Path) -> None:
    rule, border = "c * abs(x - y) + min(n + g, w + g, nw)", "if(i == j, 0, inf)"
    arrays: Options = {"grid": {"c": COST}, "rows": {"x": random(40)}, "columns": {"y": random(50)}}
    found = wavetile.solve(rule, let={"g": 0.25}, border=border, **arrays)
    files = {
        kind: f"{name}={saved(tmp_path, array)}" for kind in arrays for name, array in arrays[kind].items()
    }
    expected = command_line("solve", rule, let="g=0.25", border=border, **files)
    assert [{"rows": found.rows, "columns": found.columns, "value": found.value}] == expected


def saved(folder: Path, array: np.ndarray) -> Path:
    path = folder / f"input{len(list(folder.iterdir()))}.npy"
    np.save(path, array)
    return path
