//! The solvers under test, and the sizes at which to test them.

use std::fmt;
use std::ops::Deref;

use wavetile::{Backend, Options, Packing, Schedule, Solver, VectorLevel};

use super::random::Random;

/// Memory budgets in bytes, down to one that leaves a solver only its floor.
pub const BUDGETS: [usize; 4] = [1 << 20, 100_000, 5_000, 1];

/// Runs each `fn(Backend)` as the tests `NAME::reference`, `NAME::cpu` and, with CUDA, `NAME::gpu`.
macro_rules! on_every_backend {
    ($($test:ident),+ $(,)?) => {$(
        crate::support::solvers::on_fast_backends!($test {
            #[test]
            fn reference() {
                super::$test(wavetile::Backend::Reference);
            }
        });
    )+};
}
pub(crate) use on_every_backend;

/// The same without the reference, for what it does not do.
macro_rules! on_fast_backends {
    ($($test:ident $({ $more:item })?),+ $(,)?) => {$(
        mod $test {
            $($more)?

            #[test]
            fn cpu() {
                super::$test(wavetile::Backend::Cpu);
            }

            #[cfg(feature = "cuda")]
            #[test]
            fn gpu() {
                super::$test(wavetile::Backend::Gpu);
            }
        }
    )+};
}
pub(crate) use on_fast_backends;

/// A solver that displays its configuration, for the messages of failed assertions.
pub struct Subject {
    name: String,
    solver: Solver,
}

impl Subject {
    /// `detail` names the options. A missing GPU is a failure.
    pub fn new(backend: Backend, detail: &str, options: Options) -> Self {
        let name = format!("{backend:?}{detail}");
        let solver = Solver::with_options(options.backend(backend));
        Self { solver: solver.unwrap_or_else(|error| panic!("{name}: {error}")), name }
    }
}

impl Deref for Subject {
    type Target = Solver;

    fn deref(&self) -> &Solver {
        &self.solver
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A back end with its default options.
pub fn usual_solver(backend: Backend) -> Subject {
    Subject::new(backend, "", Options::default())
}

/// Another back end, to stand in for the oracle where its full tables would be too large.
pub fn peer_of(backend: Backend) -> Subject {
    usual_solver(if backend == Backend::Cpu { Backend::Reference } else { Backend::Cpu })
}

/// Every configuration of a back end.
pub fn solvers(backend: Backend) -> Vec<Subject> {
    solvers_with(backend, "", |options| options)
}

/// The same with further options, which `detail` names.
pub fn solvers_with(backend: Backend, detail: &str, adjust: impl Fn(Options) -> Options) -> Vec<Subject> {
    let start = |(name, options): (String, Options)| Subject::new(backend, &(name + detail), adjust(options));
    configurations(backend).into_iter().map(start).collect()
}

/// Every configuration under each of [`BUDGETS`].
pub fn solvers_on_budgets(backend: Backend) -> Vec<Subject> {
    let within = |bytes| solvers_with(backend, &format!(", {bytes} bytes"), |options| options.memory(bytes));
    BUDGETS.into_iter().flat_map(within).collect()
}

fn configurations(backend: Backend) -> Vec<(String, Options)> {
    let mut all = Vec::new();
    match backend {
        Backend::Cpu => {
            for level in VectorLevel::available() {
                for threads in [1, 2, 7] {
                    let options = Options::default().vector_level(level).threads(threads);
                    all.push((format!(", {level}, {threads} threads"), options));
                }
            }
        }
        Backend::Gpu => {
            for schedule in [Schedule::Chain, Schedule::GridSync, Schedule::Launches] {
                let options = || Options::default().schedule(schedule);
                all.push((format!(", {schedule:?}, all resident blocks"), options()));
                all.extend(
                    [1, 3]
                        .map(|blocks| (format!(", {schedule:?}, {blocks} blocks"), options().blocks(blocks))),
                );
            }
            for (index, packing) in [(2, Packing::Halves), (4, Packing::Halves), (8, Packing::Wide)] {
                all[index] = (format!("{}, {packing}", all[index].0), all[index].1.clone().packing(packing));
            }
        }
        _ => all.push((String::new(), Options::default())),
    }
    all
}

/// `WAVETILE_TEST_SCALE`, by default 1. It multiplies the number of cases, and above 1 it brings in the
/// sizes that only a real GPU can afford.
pub fn scale() -> usize {
    let Ok(text) = std::env::var("WAVETILE_TEST_SCALE") else { return 1 };
    text.parse().ok().filter(|&scale| scale > 0).expect("WAVETILE_TEST_SCALE is a whole number from 1")
}

/// `count` seeded generators for each unit of scale.
pub fn seeds(count: usize) -> impl Iterator<Item = (usize, Random)> {
    (0..count * scale()).map(|seed| (seed, Random::new(seed as u64)))
}

/// A shape with sides from 1 to `longest`, or to four times that at scale. Short sides are the likelier.
pub fn any_shape(random: &mut Random, longest: usize) -> (usize, usize) {
    let mut side = || {
        let bound = (longest * scale().min(4)) >> random.pick(&[0, 0, 1, 3]);
        1 + random.below(bound)
    };
    (side(), side())
}

/// Shapes with each length at or beside the edge of a lane, tile or strip as the rows and as the columns.
/// The other side is a short one of those lengths, except in a few large shapes.
pub fn edge_shapes(random: &mut Random) -> Vec<(usize, usize)> {
    let edges = (0..=11).map(|power| 1 << power).chain([96, 160, 192, 320, 384, 768, 1536]);
    let mut sides: Vec<usize> = edges.flat_map(|edge| [edge - 1, edge, edge + 1]).collect();
    sides.sort_unstable();
    sides.dedup();
    let short = &sides[1..sides.partition_point(|&side| side <= 65 * scale().min(8))];
    let mut shapes = vec![(0, 0), (1, 1), (1, 2049), (2049, 1), (513, 511), (1025, 257), (256, 1024)];
    for _ in 0..scale() {
        shapes
            .extend(sides.iter().flat_map(|&side| [(side, random.pick(short)), (random.pick(short), side)]));
    }
    shapes
}
