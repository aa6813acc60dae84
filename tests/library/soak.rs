//! Random cases of every problem on randomly configured solvers, from several threads at once.
//!
//! `WAVETILE_SOAK_SEEDS=0..100000` chooses the cases, and `WAVETILE_SOAK_SECONDS` stops drawing them early. A seed
//! and `WAVETILE_TEST_SCALE` settle a case and its solver's options.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{env, thread};

use wavetile::{Backend, Options, Packing, Schedule, Solver, VectorLevel};

use crate::soak_cases::{FURTHER_PROBLEMS, LONG_JOB, STEP_PATTERN};
use crate::support::cases::{Draw, PROBLEMS};
use crate::support::random::Random;
use crate::support::solvers::{BUDGETS, Subject, peer_of, scale};

/// Seeds take them in turn. So each thread mostly has one to itself, but shares it during a slow case.
const SOLVERS: u64 = 64;
const USUAL_SEEDS: Range<u64> = 0..400;

#[test]
fn cpu() {
    soak(Backend::Cpu);
}

#[cfg(feature = "cuda")]
#[test]
fn gpu() {
    soak(Backend::Gpu);
}

struct Soak {
    backend: Backend,
    solvers: Vec<Candidate>,
    seeds: Mutex<Range<u64>>,
    began: Instant,
    time_allowed: Duration,
}

struct Candidate {
    solver: Subject,
    takes_rules: bool,
    most_cells: usize,
}

enum News {
    Began(u64),
    Passed(u64, &'static str),
    Failed(u64),
}

fn soak(backend: Backend) {
    let seeds = env::var("WAVETILE_SOAK_SEEDS").map_or(USUAL_SEEDS, |text| {
        let (first, end) = text.split_once("..").expect("seeds such as 0..1000");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let seconds = env::var("WAVETILE_SOAK_SECONDS").map_or(u64::MAX, |text| text.parse().unwrap());
    let soak = Arc::new(Soak {
        backend,
        solvers: (0..SOLVERS).map(|index| any_solver(backend, index)).collect(),
        seeds: seeds.into(),
        began: Instant::now(),
        time_allowed: Duration::from_secs(seconds),
    });
    // The threads are never joined, so that one which hangs is left behind.
    let (tell, news) = mpsc::channel();
    for tell in vec![tell; thread::available_parallelism().map_or(0, usize::from).max(3)] {
        let soak = Arc::clone(&soak);
        thread::spawn(move || soak.work(&tell));
    }

    // A card's is just above the library's own. The emulator may wait for other tests' compilers.
    let patience = Duration::from_secs(if scale() > 1 { 70 } else { 600 });
    let (mut running, mut passed) = (BTreeMap::new(), BTreeMap::<_, (u64, Duration)>::new());
    let mut slowest = (Duration::ZERO, 0);
    loop {
        match news.recv_timeout(Duration::from_secs(1)) {
            Ok(News::Began(seed)) => drop(running.insert(seed, Instant::now())),
            Ok(News::Passed(seed, problem)) => {
                let took = running.remove(&seed).expect("it began").elapsed();
                let (count, time) = passed.entry(problem).or_default();
                (*count, *time, slowest) = (*count + 1, *time + took, slowest.max((took, seed)));
            }
            Ok(News::Failed(seed)) => panic!("a case failed {}", soak.how_to_repeat(seed)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        if let Some((&seed, _)) = running.iter().find(|(_, began)| began.elapsed() > patience) {
            panic!("a case hangs {}", soak.how_to_repeat(seed));
        }
    }
    let count: u64 = passed.values().map(|(count, _)| count).sum();
    assert!(count > 0, "no case ran");
    println!("{backend}: {count} cases agree in {:.0?}: {passed:.0?}", soak.began.elapsed());
    println!("the slowest took {:.1?} {}", slowest.0, soak.how_to_repeat(slowest.1));
}

impl Soak {
    fn work(&self, tell: &Sender<News>) {
        let peer = peer_of(self.backend);
        let next_seed = || self.seeds.lock().unwrap().next();
        while self.began.elapsed() < self.time_allowed
            && let Some(seed) = next_seed()
            && tell.send(News::Began(seed)).is_ok()
        {
            let outcome = catch_unwind(AssertUnwindSafe(|| self.check(seed, &peer)));
            tell.send(outcome.map_or(News::Failed(seed), |problem| News::Passed(seed, problem))).ok();
        }
    }

    /// Gives the problem's name.
    fn check(&self, seed: u64, peer: &Solver) -> &'static str {
        let index = (seed % SOLVERS) as usize;
        let Candidate { solver, takes_rules, most_cells } = &self.solvers[index];
        let mut random = Random::new(seed);
        let (&typed_rule, usual) = PROBLEMS.split_last().unwrap();
        let (problem, make) = match random.below(100) {
            0..30 if *takes_rules => typed_rule,
            30..40 if *takes_rules => STEP_PATTERN,
            40..44 if *takes_rules && *most_cells >= 1 << 24 => LONG_JOB,
            _ => random.pick(&[usual, &FURTHER_PROBLEMS].concat()),
        };
        let cells = match (random.below(100), scale()) {
            (0..3, 2..) => 1 << 24,
            (0..15, 2..) | (0..5, _) => 1 << 20,
            (..50, _) => 1 << 16,
            _ => 1 << 12,
        };
        let case = make(&mut Draw { random, cells: usize::min(cells, *most_cells), rule: index, peer });
        match case(solver) {
            Ok(()) => problem,
            Err(error) if error.to_string().starts_with("the grid must be held whole") => "above the budget",
            Err(error) => panic!("{problem}: {error}"),
        }
    }

    fn how_to_repeat(&self, seed: u64) -> String {
        let (solver, scale) = (&self.solvers[(seed % SOLVERS) as usize].solver, scale());
        format!(
            "on {solver}\nrepeat it with WAVETILE_SOAK_SEEDS={seed}..{} WAVETILE_TEST_SCALE={scale}",
            seed + 1
        )
    }
}

fn any_solver(backend: Backend, index: u64) -> Candidate {
    let mut random = Random::new(!index);
    let schedule = [Schedule::GridSync, Schedule::Launches].get(random.below(8)).copied().unwrap_or_default();
    let levels = Vec::from_iter(VectorLevel::available());
    let mut options = Options::default().schedule(schedule).vector_level(random.pick(&levels));
    let workers = if backend == Backend::Gpu { random.pick(&[1, 1, 2, 3]) } else { 1 };
    if backend == Backend::Gpu {
        let packing = random.pick(&[Packing::Shorts, Packing::Shorts, Packing::Halves, Packing::Wide]);
        options = options.packing(packing).devices(vec![0; workers]);
    }
    type Setting = fn(Options, usize) -> Options;
    let settings: [(Setting, &[usize]); 4] = [
        (Options::threads, &[1, 2, 5]),
        (Options::blocks, &[1, 2, 3, 7, 33, 1 << 20]),
        (Options::strip_rows, &[32, 128, 256, 512, 1024, 2048, 3072]),
        (Options::span_columns, &[64, 200, 1024]),
    ];
    for (set, values) in settings {
        if random.chance(0.5) {
            options = set(options, random.pick(values));
        }
    }
    let budget = random.chance(0.5).then(|| random.pick(&BUDGETS));
    let options = budget.into_iter().fold(options.backend(backend), Options::memory);
    Candidate {
        solver: Subject::new(backend, &format!(", {options:?}"), options),
        // Compiling takes a while, so only some solvers do.
        takes_rules: (index.is_multiple_of(4) || scale() > 1 && workers > 1)
            && schedule != Schedule::GridSync,
        // A small budget makes a launch of each strip, and on a shared card each launch waits for its turn.
        most_cells: budget.map_or(usize::MAX, |bytes| (16 * bytes).max(1 << 16)),
    }
}
