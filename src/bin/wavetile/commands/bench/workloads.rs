//! What `wavetile bench` and the criterion benches time: each job, its sizes, and what bounds it on a GPU.

use wavetile::{Backend, Ceilings, Mode};

use super::jobs::{self, Job};
use super::random::{AMINO_ACIDS, BASES};

/// One kind of job, at any size.
pub struct Workload {
    pub name: &'static str,
    /// What the job is, and what its size `n` counts.
    pub about: &'static str,
    /// The usual sizes, rising. The reference solves the first in a fraction of a second.
    pub sizes: &'static [usize],
    /// The largest of them that a laptop's CPU solves in about a second.
    pub largest_on_cpu: usize,
    /// Whether a GPU can run it under the two baseline schedules.
    pub has_schedules: bool,
    /// The sizes at which the usual run compares the schedules.
    pub compared_at: &'static [usize],
    /// The size at which the usual run sweeps the block count.
    pub swept_at: Option<usize>,
    /// `None` where the work for each counted cell depends on the data.
    pub bound: Option<Bound>,
    /// The bytes that go to the card for each cell, if moving them is all that the host does.
    pub uploaded_bytes: Option<f64>,
    pub prepare: fn(usize) -> Job,
}

/// The scarcest thing that a cell needs on a GPU, and how much of it.
#[derive(Clone, Copy)]
pub enum Bound {
    /// Instructions on the integer min/max pipe for each register, which holds two cells where that is faster.
    MinMax(f64),
    /// Instructions of any kind, which issue no faster than additions in f32.
    Issue(f64),
    /// Instructions on the f64 pipe.
    F64(f64),
    /// Bytes read and written.
    Memory(f64),
}

/// E, F and H, and a three-way maximum that tracks the peak of two rows. Sums can go to another pipe.
const LOCAL: Bound = Bound::MinMax(3.5);
/// The same without the peak.
const GLOBAL: Bound = Bound::MinMax(3.0);
/// A second E and F, and a second maximum for H.
const TWO_PIECE: Bound = Bound::MinMax(6.0);
/// A difference, its square, a three-way minimum and a sum.
const DTW_F32: Bound = Bound::Issue(4.0);
/// The same, but the minimum is two comparisons.
const DTW_F64: Bound = Bound::F64(5.0);
/// Two differences, their squares, a sum, a three-way minimum and a maximum.
const FRECHET: Bound = Bound::Issue(7.0);

/// For each channel a difference, its square and a sum, and a three-way minimum.
const fn dtw_of(channels: usize) -> Bound {
    Bound::Issue(3.0 * channels as f64 + 1.0)
}

const LONG: &[usize] = &[1 << 12, 1 << 16, 1 << 20];
const LONG_IN_DETAIL: &[usize] = &[1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20];
/// A search for the best tiles takes a dozen runs or more, which at 2^20 last half a second each.
const LONG_COMPARED: &[usize] = &[1 << 12, 1 << 14, 1 << 16, 1 << 18];
const MATRICES: &[usize] = &[1 << 12, 1 << 13, 1 << 14];
const VOLUMES: &[usize] = &[1 << 5, 1 << 7, 1 << 9];
const STENCILS: &[usize] = &[1 << 8, 1 << 10, 1 << 12];
const PAIRS: &[usize] = &[1000, 10_000, 1_000_000];
const SERIES: &[usize] = &[1 << 4, 1 << 7, 1 << 10];
const MANY_SERIES: &[usize] = &[1 << 4, 1 << 7, 1 << 10, 1 << 12];
const RECORDINGS: &[usize] = &[1 << 13, 1 << 20, 1 << 24];

#[rustfmt::skip]
pub const WORKLOADS: &[Workload] = &[
    job("local", "local DNA score, every cell of n x n", |n| jobs::score(Mode::Local, BASES, n))
        .at(LONG_IN_DETAIL, 1 << 16).bound(LOCAL).compared_at(LONG_COMPARED).swept_at(1 << 16),
    job("global", "global DNA score, every cell of n x n", |n| jobs::score(Mode::Global, BASES, n))
        .at(LONG, 1 << 16).bound(GLOBAL).with_schedules(),
    job("two-piece", "the same with gap open 4,24, extend 2,1", jobs::two_piece)
        .at(LONG, 1 << 16).bound(TWO_PIECE).with_schedules(),
    job("protein", "local BLOSUM62 score, every cell of n x n", |n| jobs::score(Mode::Local, AMINO_ACIDS, n))
        .at(LONG, 1 << 16).bound(LOCAL).with_schedules(),
    job("cigar", "local DNA alignment with its CIGAR, every cell of n x n", jobs::cigar)
        .at(LONG, 1 << 16).bound(LOCAL).with_schedules(),
    job("similar", "global CIGAR of n bases, 1% apart", |n| jobs::similar(Mode::Global, 0.01, 1, n))
        .at(&[4000, 100_000, 1_000_000, 10_000_000], 1_000_000),
    job("similar-local", "local CIGAR of n bases, 5% apart", |n| jobs::similar(Mode::Local, 0.05, 1, n))
        .at(&[4000, 100_000, 1_000_000], 100_000),
    job("long-pairs", "global CIGARs of n pairs of 10 kb, 10% apart", |n| jobs::similar(Mode::Global, 0.1, n, 10_000))
        .at(&[1, 100, 2000], 100),
    job("reads", "the best hits of 1000 reads of 150 in n bases", |n| jobs::reads(1000, 150, 0.01, n))
        .at(&[500, 200_000, 2_000_000], 200_000).bound(LOCAL),
    job("read-1", "the same for one read", |n| jobs::reads(1, 150, 0.01, n))
        .at(&[100_000, 50_000_000], 50_000_000).bound(LOCAL),
    job("long-read", "the same for one read of 10 kb, 10% apart", |n| jobs::reads(1, 10_000, 0.1, n))
        .at(&[10_000, 1_000_000, 50_000_000], 1_000_000).bound(LOCAL),
    job("guides", "every site within 3 edits of 1000 guides of 23, on both strands of n bases", jobs::guides)
        .at(&[500, 1_000_000, 100_000_000], 1_000_000),
    job("search", "20 queries of 375 and 1000 letters in n proteins", |n| jobs::search(20, n))
        .at(&[100, 1000, 10_000, 100_000], 10_000).bound(LOCAL),
    job("search-1", "one query of 1000 letters in n proteins", |n| jobs::search(1, n))
        .at(&[100, 10_000, 1_000_000], 10_000).bound(LOCAL),
    job("pairs", "local scores of n DNA pairs, 150 x 150", |n| jobs::pairs(false, n))
        .at(PAIRS, 10_000).bound(LOCAL),
    job("pair-cigars", "the same with CIGARs", |n| jobs::pairs(true, n))
        .at(PAIRS, 10_000).bound(LOCAL),
    job("dtw-f32", "time warping in f32, n x n", |n| jobs::dtw::<f32>(n, None))
        .at(LONG_IN_DETAIL, 1 << 16).bound(DTW_F32).compared_at(LONG_COMPARED),
    job("dtw-f64", "time warping in f64, n x n", |n| jobs::dtw::<f64>(n, None))
        .at(LONG, 1 << 16).bound(DTW_F64).with_schedules(),
    job("dtw-window", "the same in f32, within n / 100 of the diagonal", |n| jobs::dtw::<f32>(n, Some(n / 100)))
        .at(&[1 << 14, 1 << 17, 1 << 20], 1 << 17).bound(DTW_F32),
    job("dtw-3", "time warping of 3 channels in f32, n x n", |n| jobs::dtw_channels(3, n))
        .at(&[1 << 11, 1 << 14, 1 << 16], 1 << 14).bound(dtw_of(3)),
    job("dtw-64", "the same with 64 channels", |n| jobs::dtw_channels(64, n))
        .at(&[1 << 10, 1 << 13, 1 << 16], 1 << 13).bound(dtw_of(64)),
    job("dtw-query", "the best match of 256 samples in n, in f32", |n| jobs::matches(1, n))
        .at(RECORDINGS, 1 << 20).bound(DTW_F32),
    job("dtw-matches", "the same for the 10 best that do not overlap", |n| jobs::matches(10, n))
        .at(RECORDINGS, 1 << 20).bound(DTW_F32),
    job("dtw-pairs-f32", "the distances of n series of 512 samples to n others", |n| jobs::all_pairs::<f32>(n, None))
        .at(MANY_SERIES, 1 << 7).bound(DTW_F32),
    job("dtw-pairs-f64", "the same in f64", |n| jobs::all_pairs::<f64>(n, None))
        .at(SERIES, 1 << 7).bound(DTW_F64),
    job("dtw-pairs-window", "the same in f32, within 25 of the diagonal", |n| jobs::all_pairs::<f32>(n, Some(25)))
        .at(MANY_SERIES, 1 << 7).bound(DTW_F32),
    job("dtw-nearest", "the nearest of n series of 150 steps and 6 channels to each of n others, in f32", jobs::nearest)
        .at(MANY_SERIES, 1 << 7),
    job("dtw-rule", "time warping in f32 as a typed rule, n x n", jobs::dtw_rule)
        .at(&[1 << 11, 1 << 14, 1 << 17], 1 << 14).bound(DTW_F32),
    job("frechet", "Frechet distance of plane curves in f32, n x n", jobs::frechet)
        .at(&[1 << 11, 1 << 14, 1 << 17], 1 << 14).bound(FRECHET).with_schedules(),
    job("path", "the table of a cost matrix in f32, n x n", jobs::path)
        .at(MATRICES, 1 << 13).bound(Bound::Memory(8.0)).compared_at(MATRICES),
    job("path-value", "the same matrix's last cell alone, and the rate of its upload", jobs::path_value)
        .at(MATRICES, 1 << 13).bound(Bound::Memory(4.0)).with_schedules().uploading(4.0),
    // The card reads pixels that the host has widened to 64 bits.
    job("integral", "summed areas of bytes, n x n", jobs::integral)
        .at(&[1 << 11, 1 << 12, 1 << 13], 1 << 12).bound(Bound::Memory(16.0)).with_schedules(),
    // A sweep reads a cell and its load, and writes the cell.
    job("sor", "100 sweeps in f32, n x n", jobs::sor)
        .at(&[1 << 8, 1 << 10, 1 << 13], 1 << 10).bound(Bound::Memory(12.0)),
    job("sor-3d", "the same, n x n x n", jobs::sor_volume).at(VOLUMES, 1 << 7).bound(Bound::Memory(12.0)),
    job("eikonal-3d", "travel times through a smooth model in f32, n x n x n", jobs::eikonal_volume).at(VOLUMES, 1 << 7),
    job("eikonal", "travel times through wavy layers in f64, n x n", jobs::eikonal).at(STENCILS, 1 << 10),
    job("fill", "depression filling in f32, n x n", jobs::fill).at(STENCILS, 1 << 10),
];

const fn job(name: &'static str, about: &'static str, prepare: fn(usize) -> Job) -> Workload {
    Workload {
        name,
        about,
        prepare,
        sizes: &[],
        largest_on_cpu: 0,
        has_schedules: false,
        compared_at: &[],
        swept_at: None,
        bound: None,
        uploaded_bytes: None,
    }
}

impl Workload {
    /// The usual sizes that `backend` can afford.
    pub fn sizes_on(&self, backend: Backend) -> &'static [usize] {
        let largest = match backend {
            Backend::Gpu => usize::MAX,
            Backend::Reference => self.sizes[0],
            _ => self.largest_on_cpu,
        };
        &self.sizes[..self.sizes.partition_point(|&size| size <= largest)]
    }

    const fn at(self, sizes: &'static [usize], largest_on_cpu: usize) -> Self {
        Self { sizes, largest_on_cpu, ..self }
    }

    const fn bound(self, bound: Bound) -> Self {
        Self { bound: Some(bound), ..self }
    }

    const fn with_schedules(self) -> Self {
        Self { has_schedules: true, ..self }
    }

    const fn compared_at(self, sizes: &'static [usize]) -> Self {
        Self { compared_at: sizes, ..self.with_schedules() }
    }

    const fn swept_at(self, size: usize) -> Self {
        Self { swept_at: Some(size), ..self }
    }

    const fn uploading(self, bytes: f64) -> Self {
        Self { uploaded_bytes: Some(bytes), ..self }
    }
}

impl Bound {
    pub fn name(self) -> &'static str {
        match self {
            Self::MinMax(_) => "min/max",
            Self::Issue(_) => "issue",
            Self::F64(_) => "f64",
            Self::Memory(_) => "memory",
        }
    }

    pub fn cells_per_second(self, card: &Ceilings) -> f64 {
        match self {
            Self::MinMax(each) => (2.0 * card.add_max_16x2_per_second).max(card.add_max_32_per_second) / each,
            Self::Issue(each) => card.add_f32_per_second / each,
            Self::F64(each) => card.add_f64_per_second / each,
            Self::Memory(each) => card.copy_bytes_per_second / each,
        }
    }
}
