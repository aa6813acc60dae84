"""Bad input raises ValueError or TypeError, with a message that names its place."""

import re

import numpy as np
import pytest

import wavetile

NAMES = {**vars(wavetile), "np": np, "ones": np.ones((3, 4)), "nan": np.nan}

BAD_VALUES = {
    "align('GAT?ACA', 'GATTACA')": "query letter 4 is '?'",
    "align(['GATTACA'], ['ACGT', 'AC?T'])": "targets[1]: target letter 3 is '?'",
    "align('café', 'cafe', alphabet='text')": "queries[0] is not ASCII",
    "align(['A'], ['A', 'C'], paired=True)": "as many",
    "align('ACGT', 'MKWFLE')": "the query looks like DNA and the target like protein",
    "align('GAVSTA', 'GAVSTA')": 'give alphabet="dna" or alphabet="protein"',
    "search('MKWFLE', ['MKWFLE' * 50, 'ACGT' * 10])": "targets[1] is DNA among proteins",
    "align('A', 'A', mode='semi')": "mode cannot be 'semi': the choices are global, local, infix, overlap",
    "align('A', 'A', mismatch=3)": "a penalty is -3",
    "align('A', 'A', match=2**40)": "match must be a whole number of 32 bits",
    "align('A', 'A', gap_open=-5)": "give gap_open without a minus sign",
    "align('A', 'A', gap_open=(4, 24))": "as in gap_open=(4, 24) with gap_extend=(2, 1)",
    "align('A', 'A', edit=True, match=1)": "`edit` cannot be used with `match`",
    "align('A', 'A', evalue=1)": 'use mode="local"',
    "align('A', 'A', matrix='BLOSUM63')": "no built-in matrix",
    "search('A', 'A', evalue=-1)": "an e-value cannot be -1",
    "search('A', 'A', top=0)": "top must be a whole number from 1",
    "search('A', 'A', min_identity=101)": "min_identity cannot be 101",
    "search('A', 'A', per_target=1)": "`per_target` needs a threshold",
    "path([[1, nan]])": "row 0, column 1",
    "path(np.ones((0, 3)))": "empty",
    "path([1, 2])": "cost must have 2 or 3 axes, and its shape is (2,)",
    "path([[1, 2], [3]])": "cost is no array of numbers",
    "path(ones, window=-1)": 'window must be a whole number from 0 or a string such as "10%", and -1 is not',
    "path(ones, window='wide')": "window cannot be 'wide'",
    "path(ones, steps='symmetric')": "the choices are symmetric1, symmetric2, asymmetric, symmetricP1, monotonic",
    "path(ones, window=1, subsequence=True)": "window",
    "path(ones, precision='f16')": "precision cannot be 'f16'",
    "path(ones * 1e300, precision='f32')": "cost holds a number that is too large for float32",
    "path(ones, nodata=ones.T > 0)": "nodata has the shape (4, 3), and cost (3, 4)",
    "path(ones, lengths=[(1, 1)])": "lengths are for a batch",
    "path([ones, ones * nan])": "row 0, column 0",
    "path([ones], lengths=[(4, 4)])": "4 x 4",
    "dtw(ones, ones.T)": "channels",
    "dtw([], [1])": "empty",
    "dtw(np.ma.masked_equal([1, 2, 3], 2), [1])": "x is masked at [1]",
    "dtw(ones, ones, all_pairs=True, path=True)": "`all_pairs` cannot be used with `path`",
    "dtw(ones, ones, cost='l1')": "the choices are squared, euclidean, cosine, manhattan, haversine",
    "dtw(ones, ones, cost='haversine')": "haversine",
    "dtw(ones, ones, time_axis=2)": "time_axis cannot be 2",
    "dtw(ones, ones, top=2)": "`top` needs `subsequence` or `all_pairs`",
    "frechet(ones, ones, top=2)": "`top` needs `all_pairs`",
    "dtw(ones, all_pairs=True, top=0)": "top must be a whole number from 1",
    "dtw(ones, all_pairs=True, time_axis=0)": "x has 2 axes, so each row is a series",
    "dtw([ones], all_pairs=True, time_axis=0)": "one series",
    "dtw([ones, ones[:2]], all_pairs=True)": "x[0] has the shape (3, 4), which is more channels than time steps",
    "dtw(np.ones((2, 3, 9)), all_pairs=True)": "give time_axis=1",
    "dtw([ones.T], [ones.T, ones.T[:, :2]], all_pairs=True)": "channels",
    "dtw([[1, 2], 3], all_pairs=True)": "x[1] must have 1 or 2 axes",
    "dtw([[1, 2], []], all_pairs=True)": "series 1",
    "dtw([1, 2], [3], all_pairs=True)": "x must have 2 or 3 axes",
    "sor(ones, omega=2)": "omega",
    "sor(ones, spacing=0)": "spacing",
    "sor(ones, tolerance=-1)": "tolerance",
    "eikonal(ones, (3, 0))": "source",
    "eikonal(ones, [])": "source",
    "eikonal(ones, (-1, 0))": "the source -1,0 is outside the grid",
    "eikonal(ones, (0, 0, 0))": "source must be a position of 2 numbers",
    "eikonal(ones, (0, 0), rays=True)": "rays lead to receivers",
    "eikonal(ones, (0, 0), spacing=(1, 2, 3))": "takes one spacing or 2",
    "sor(ones, neumann='all')": "no cell is fixed",
    "sor(ones, neumann='west')": "the choices are front, back, top",
    "reconstruct([[1, 0.5]], [[1, 1]])": "seed at [0, 1] does not fit int64, the type of mask",
    "fill(ones, connectivity=6)": "the connectivity of a matrix is 8 or 4",
    "solve('cots + n', grid={'cost': ones})": "did you mean `cost`?",
    "solve('n', shape=(0, 3))": "empty",
    "solve('n + g', shape=(2, 2), let={'g': 1e300}, precision='f32')": "too large for float32",
    "solve('n + x', rows={'x': [ones]})": "rows['x'] must have 1 or 2 axes",
    "solve('n + x[i, 4]', rows={'x': ones}, shape=(3, 3))": "channel",
    "solve('n', shape=(2, 2), best='last')": "the choices are min, max",
    "solve('n', shape=(2, 2), top=1)": "`top` needs `all_pairs`",
    "solve('n', shape=(2, 2), window=0, outside=1e300, precision='f32')": "outside = 1e300 is too large",
    "solve('n', rows={'x': ones}, all_pairs=True)": "one name in rows and one in columns, and they have ['x'] and []",
    "solve('n', grid={'c': ones}, all_pairs=True)": "`all_pairs` cannot be used with `grid`",
    "Solver('tpu')": "the choices are auto, gpu, cpu, reference",
    "Solver(threads=0)": "threads must be a whole number from 1",
    "Solver(memory='much')": "memory cannot be 'much'",
}
BAD_TYPES = {
    "align(5, 'A')": "queries must be one or more sequences, and not int",
    "align('A', ['A', None])": "targets[1] must be a str",
    "align('A', 'A', gap=1)": "align() got an unexpected keyword argument 'gap'",
    "align('A', 'A', match=1.5)": "match must be a whole number",
    "align('A', 'A', matrix=ones)": "matrix must be a name or a path",
    "path(ones * 1j)": "cost must hold real numbers, and its type is complex128",
    "path('cost.csv')": "cost must hold real numbers",
    "path(ones, window=0.1)": "window must be a whole number",
    "dtw(ones)": "y is missing",
    "dtw('x.csv', 'y.csv')": "x must hold real numbers",
    "solve('a', rows={'a': ['ab', 'c']})": "rows['a'] is a list of strings",
    "solve('a', rows={'a': 'ab'}, columns={'b': None}, all_pairs=True)": "rows['a'] is one string",
    "fill(ones, nodata=ones)": "nodata must be a number or an array of bools",
    "solve('n', rows=[1, 2])": "rows must be a dict",
}


@pytest.mark.parametrize("call", [*BAD_VALUES, *BAD_TYPES])
def test_refusal(call: str) -> None:
    with pytest.raises(
        ValueError if call in BAD_VALUES else TypeError, match=re.escape((BAD_VALUES | BAD_TYPES)[call])
    ):
        eval(call, NAMES)


def test_a_table_beyond_memory() -> None:
    with pytest.raises(MemoryError, match="out of host memory"):
        wavetile.dtw(np.zeros(10**7), np.zeros(10**7), table=True)


def test_a_missing_gpu() -> None:
    with pytest.raises(RuntimeError, match="no usable GPU"):
        wavetile.Solver("gpu", device=99)


def test_devices_that_make_no_sense() -> None:
    with pytest.raises(TypeError, match='a whole number from 0, a list of them, or "all"'):
        wavetile.Solver(device="every")  # type: ignore[arg-type]
    with pytest.raises(ValueError, match="the number of devices must be from 1"):
        wavetile.Solver(device=[])


def test_sor_warns_when_it_stops_short() -> None:
    with pytest.warns(wavetile.ConvergenceWarning, match="after 2 sweeps"):
        assert not wavetile.sor(np.eye(30), sweeps=2, tolerance=1e-9).converged
